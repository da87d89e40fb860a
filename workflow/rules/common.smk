import sys

from mobcore.config.routes import SPLITS
from mobcore.errors import InputError
from mobcore.fingerprint import fingerprint
from mobcore.plan import Plan
from mobcore.shipped_files import PACKAGE, ROOT

try:
    plan = Plan(config)
except InputError as error:
    sys.exit(f"error: {error}")
study = plan.study
ENV = str(ROOT / "envs" / "llvm.yaml")
SETTINGS = study.model_dump(mode="json")


wildcard_constraints:
    case="ground|uav",
    kind="ground|uav|users",
    route="[a-z0-9-]+",


def script_path(name):
    return str(ROOT / "scripts" / f"{name}.py")


def settings(name, *sections, also=(), **values):
    """A rule's one param: the config that it uses, and a hash of the code behind its script."""
    code = fingerprint(ROOT / "scripts" / f"{name}.py", *(PACKAGE / file for file in also))
    return {"code": code, **{key: SETTINGS[key] for key in sections}, **values}


def growing(amount):
    """A resource that grows with each retry."""
    return lambda wildcards, attempt: amount * attempt


def given(key, otherwise=()):
    """The user's file, or else what stands in for it."""
    return plan.files.get(key, otherwise or [])


DOWNLOADS = not study.map and not study.scene
MAP = given("map", "<resources>/map.osm" if DOWNLOADS else None)
TERRAIN = given("terrain", "<resources>/terrain.tif" if DOWNLOADS else None)
OWN_XML = (study.scene or "").lower().endswith(".xml")
SCENE = plan.scene_files if OWN_XML else ["<results>/scene/mitsuba"]
CELL_TABLE = given("cells", "<results>/network/stand-in.csv" if study.routes else None)
PLACE = "<results>/scene/place.npz"
MASTS = "<results>/network/masts.csv"


def download_settings():
    """No code hash: an upgrade must not fetch a newer map."""
    return {"area": SETTINGS["area"], "margin_m": study.buildings.margin_m, "downloads": SETTINGS["downloads"]}


def track_settings(wildcards):
    lanes = study.corridors if wildcards.case == "uav" else study.lanes
    splits = SPLITS if wildcards.route in plan.slugs("tuned") else ("test",)
    return settings(
        "build_track",
        route=plan.routes[wildcards.route].model_dump(include={"street", "file"}),
        offsets_m=[list(lane) for lane in lanes.offsets_m(splits)],
        height_m=lanes.height_m,
        spacing_m=lanes.spacing_m,
    )


def trace_settings(wildcards):
    changes = {
        "ground": {},
        # From the air the same roofs are in view for far longer.
        "uav": {"block_m": study.tracing.block_m * 5},
        "users": {"block_rays": min(study.tilts.block_rays, study.tracing.block_rays)},
    }
    tracing = SETTINGS["tracing"] | changes[wildcards.kind]
    return settings("trace_paths", tracing=tracing, frequency_ghz=study.radio.frequency_ghz)
