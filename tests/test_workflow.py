"""The whole DAG on a tiny town, through real Blender, Sionna, BoTorch and RLlib."""

import os
import re
import resource
import shutil
import signal
import subprocess
import sys
import time
import zipfile

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from mobcore.api import Actor, Cube, EpisodeSet, InputError, Results, Search
from mobcore.experiments import FIGURES, TABLES
from mobcore.frames import load_frames, load_masts
from mobcore.scene.place import Place
from mobcore.scene.track import Track
from mobcore.search.evidence import Evidence
from mobcore.shipped_files import ROOT
from mobcore.tracing.store import load_paths
from tests.browser import open_report
from tests.running import MOBCORE, planned, run
from tests.tiny import CONFIG, STREET, write_study

RESULTS = "results/tiny"
CUBE = "cubes/ground/cross-street.zarr"
SEARCH = "searches/ground/rlf-w9/30/turbo-0.npz"
POLICY = "policies/ground/rlf-w9/30/ppo-0.npz"
FIXED = "evaluations/ground/fixed.npz"
SNAKEMAKE = (sys.executable, "-m", "snakemake", "--cores", "2")
PRESENTING = {"plot_fig1", "plot_figure", "plot_tilts", "plot_tradeoff", "write_table", "write_report"}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The finished study, in a folder with a space and a long path."""
    folder = write_study(tmp_path_factory.mktemp("tiny") / ("my study " + "x" * 100))
    run(folder)
    return folder


@pytest.fixture
def copy(study, tmp_path):
    return shutil.copytree(study, tmp_path / "copy")


def test_every_result_is_made_and_a_second_run_does_nothing(study):
    results = study / RESULTS
    for name in ("fig1", "tilts", *FIGURES):
        assert (results / "figures" / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        assert (results / "figures" / f"{name}.pdf").read_bytes().startswith(b"%PDF")
        assert len(pd.read_csv(results / "figures" / f"{name}.csv"))
    for name in TABLES:
        assert len(pd.read_csv(results / "tables" / f"{name}.csv"))
    assert "Nothing to be done" in run(study, "--cores", "1", PYTHONHASHSEED="7")


def test_all_methods_meet_on_the_same_episodes(study):
    kpis = pd.read_csv(study / RESULTS / "kpis.csv")
    assert {"set1", "set5", "never", "uniform", "ban", "random", "turbo", "multitask", "ppo", "tuned", "margin"} <= {
        *kpis.method
    }
    assert (kpis.groupby(["case", "routes", "speed_kmh"]).distance_km.nunique() == 1).all()
    sums = kpis[kpis.case == "ground"].groupby("method")[["handovers", "ping_pongs"]].sum()
    assert sums.handovers.set5 > sums.handovers.set1 > sums.handovers.never == 0
    assert sums.ping_pongs.set5 > sums.ping_pongs.ban == 0


def test_a_user_s_policy_is_in_every_comparison(study):
    for name in ("fig2", "fig3", "fig4", "fig5", "fig6", "fig8", "fig9"):
        assert "margin" in set(pd.read_csv(study / RESULTS / "figures" / f"{name}.csv").method)
    for name in ("table1", "table2", "table4"):
        assert "margin" in set(pd.read_csv(study / RESULTS / "tables" / f"{name}.csv").method)


def test_the_manual_s_examples_run(study, monkeypatch):
    monkeypatch.chdir(study / RESULTS)
    blocks, names = re.findall("```python\n(.*?)```", (ROOT / "docs" / "extending.md").read_text(), re.DOTALL), {}
    exec("\n".join(blocks), names)
    assert names["outcome"].counts.handovers.sum() > 0
    assert len(names["found"].y) == 20
    assert names["rewards"].shape == (64,)


def test_a_cube_opens_in_xarray(study):
    gain_db = xr.open_zarr(study / RESULTS / CUBE).path_gain_db
    assert gain_db.dims == ("position", "cell")
    assert -110 < gain_db.max("cell").min() < gain_db.max() < -40


def test_names_stay_text_in_every_table(study):
    names = set()
    for path in (study / RESULTS).rglob("*.csv"):
        names |= set(pd.read_csv(path, dtype=str, na_filter=False).to_numpy().ravel())
    assert "'=Cross Street" in names
    assert not [name for name in names if name.startswith("=")]


def test_the_report_works_in_a_browser(study, tmp_path):
    seen = open_report(study / RESULTS / "report.html", tmp_path)
    assert seen["errors"] == []
    assert seen["first"] == "verdict"
    assert STREET in seen["text"]
    assert seen["images"] and all(seen["images"])
    assert seen["zoomed_width"] == pytest.approx(seen["width"] / 2)
    assert seen["layers"] == {"best"} | {layer for layer in seen["all_layers"] if layer.startswith("after ")}
    assert "before" in seen["layers_before"]


@pytest.mark.parametrize(
    ("module", "rerun", "kept"),
    [
        ("engine/core.py", {"search_bayesian", "train_ppo", "evaluate", "tune_network"}, {"trace_paths", "build_cube"}),
        ("figures/style.py", PRESENTING, None),
        ("tracing/join.py", {"trace_paths"}, {"build_blend", "export_scene"}),
    ],
)
def test_an_edit_to_the_code_reruns_what_it_touches(study, tmp_path, module, rerun, kept):
    for part in ("mobcore", "workflow", "scripts", "envs", "config"):
        shutil.copytree(ROOT / part, tmp_path / part, ignore=shutil.ignore_patterns("__pycache__"))
    with (tmp_path / "mobcore" / module).open("a") as file:
        file.write("EDITED = True\n")
    rules = planned(study, PYTHONPATH=str(tmp_path))
    assert rules == rerun if kept is None else rules >= rerun and not rules & kept


def test_an_edit_to_the_config_reruns_what_it_touches(copy):
    assert not planned(copy)
    rules = planned(write_study(copy, weights=[[9, 2]]))
    assert {"search_bayesian", "search_baselines", "train_ppo"} <= rules
    assert not {"trace_paths", "build_episodes", "tune_network"} & rules
    assert {"search_bayesian", "train_ppo"} <= planned(write_study(copy, weights=[[1, 9]]))
    rules = planned(write_study(copy, speeds_kmh=[20, 60], antennas={"elements": 4}))
    assert "build_cube" in rules
    assert "trace_paths" not in rules


def test_new_tilts_and_azimuths_retrace_nothing(copy):
    cells = pd.read_csv(copy / RESULTS / "network" / "stand-in.csv")
    cells.to_csv(copy / "cells.csv", index=False)
    run(write_study(copy, cells="cells.csv"), f"{RESULTS}/paths/ground/cross-street")
    assert "tracing 0 of 3 sites" in (copy / RESULTS / "logs/trace_paths/ground/cross-street.log").read_text()
    cells.assign(tilt_deg=2, azimuth_deg=cells.azimuth_deg + 10, power_dbm=40).to_csv(copy / "cells.csv", index=False)
    assert planned(copy, f"{RESULTS}/{CUBE}") == {"build_cube"}


def _numbers(path):
    if path.is_dir():
        return {file.name: _numbers(file) for file in path.glob("*.npz")}
    with np.load(path) as stored:
        return {name: stored[name].tobytes() for name in stored if name != "meta"}


@pytest.mark.parametrize(
    ("output", "progress"),
    [
        ("paths/ground/cross-street", "cache/paths/sites/*/*.npz"),
        (SEARCH, "searches/ground/rlf-w9/30/.turbo*/*/turbo.npz"),
        (POLICY, "policies/ground/rlf-w9/30/.ppo*/*/training.npz"),
    ],
)
def test_a_killed_job_ends_where_an_unbroken_one_does(study, copy, output, progress):
    shutil.rmtree(copy / RESULTS / "cache")
    words = "--force", f"{RESULTS}/{output}"
    job = subprocess.Popen([*MOBCORE, "run", *words], cwd=copy, stderr=subprocess.DEVNULL, start_new_session=True)
    while not any((copy / RESULTS).glob(progress)):
        assert job.poll() is None
        time.sleep(0.005)
    os.killpg(job.pid, signal.SIGKILL)
    assert job.wait() == -signal.SIGKILL
    run(copy, "--unlock")
    run(copy, words[1])
    assert _numbers(copy / RESULTS / output) == _numbers(study / RESULTS / output) != {}


def test_a_full_disk_leaves_no_cube_and_a_rerun_mends_it(study, copy):
    shutil.rmtree(copy / RESULTS / CUBE)
    no_room = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))}
    printed = run(copy, f"{RESULTS}/{CUBE}", fails=True, **no_room)
    assert "error: " in printed
    assert "cross-street.zarr" in printed.partition("error: ")[2].splitlines()[0]
    assert not (copy / RESULTS / CUBE).exists()
    run(copy, f"{RESULTS}/{CUBE}")
    mended, whole = (Cube(folder / RESULTS / CUBE).attributes["checksums"] for folder in (copy, study))
    assert mended == whole


@pytest.mark.parametrize(
    ("pattern", "load"),
    [
        ("scene/place.npz", Place.load),
        ("network/masts.npz", load_masts),
        ("network/tilts.npz", lambda path: load_frames(path, "tilts")),
        ("tracks/ground/*.npz", Track.load),
        ("paths/ground/*/*.npz", load_paths),
        ("episodes/ground/*.npz", EpisodeSet.load),
        (SEARCH, Search.load),
        (POLICY, Actor.load),
        (FIXED, Results.load),
        ("tune/evidence.npz", Evidence.load),
    ],
)
def test_a_stored_file_that_is_cut_short_or_newer_is_refused_by_name(study, tmp_path, pattern, load):
    whole, path = next((study / RESULTS).glob(pattern)), tmp_path / "stored.npz"
    load(whole)
    for size in (0, whole.stat().st_size // 2, whole.stat().st_size - 1):
        path.write_bytes(whole.read_bytes()[:size])
        with pytest.raises(InputError, match=r"stored\.npz is damaged"):
            load(path)
    arrays = dict(np.load(whole))
    np.savez(path, **arrays | {"meta": arrays["meta"].item().replace('"format_version": 1', '"format_version": 2')})
    with pytest.raises(InputError, match=r"stored\.npz has .* format 2"):
        load(path)


@pytest.mark.parametrize(
    ("file", "target"), [("scene/scene.blend", "scene/mitsuba"), ("scene/mitsuba/mesh0.ply", "paths/ground/back-lane")]
)
def test_a_scene_file_that_is_cut_short_is_refused_by_name(copy, file, target):
    path = copy / RESULTS / file
    os.truncate(path, path.stat().st_size // 2)
    printed = run(copy, "--force", f"{RESULTS}/{target}", fails=True)
    assert path.name in printed.partition("error: ")[2].splitlines()[0]


def test_snakemake_s_own_tools_work_from_another_folder(study, tmp_path):
    words = "--snakefile", ROOT / "Snakefile", "--directory", study, "--configfile", study / "config.yaml"
    assert "trace_paths" in run(tmp_path, "fig1", *words, "--dag", command=SNAKEMAKE)
    run(tmp_path, *words, "--report", tmp_path / "report.zip", command=SNAKEMAKE)
    assert any(name.endswith("fig9.png") for name in zipfile.ZipFile(tmp_path / "report.zip").namelist())


def test_the_workflow_serves_as_a_module(tmp_path):
    snakefile = f"module mobcore:\n    snakefile: {str(ROOT / 'workflow' / 'Snakefile')!r}\n    config: {CONFIG!r}\n"
    (write_study(tmp_path) / "Snakefile").write_text(snakefile + "use rule * from mobcore as mobcore_*\n")
    run(tmp_path, "mobcore_check", command=SNAKEMAKE)
    assert (tmp_path / RESULTS / "figures" / "check.png").exists()


@pytest.mark.skipif("SLURM_CONF" not in os.environ, reason="needs tests/with_slurm.sh")
def test_slurm_gives_the_same_numbers(study, tmp_path):
    scores, options = "evaluations/ground/rlf-w9/30", "--slurm-status-command squeue --retries 0"
    options += " --slurm-init-seconds-before-status-checks 1"
    targets = [f"{RESULTS}/{name}" for name in (f"{scores}/searches.npz", f"{scores}/ppo.npz", FIXED)]
    write_study(tmp_path, speeds_kmh=[30], unseen_routes=[])
    assert run(tmp_path, *targets, "--profile", "slurm", *options.split()).count("submitted with SLURM jobid") > 10
    there, here = (Results.load(*(folder / name for name in targets)).counts for folder in (tmp_path, study))
    assert there.equals(here.query("routes == 'tuned' and speed_kmh == 30").reset_index(drop=True))
    for name in (SEARCH, POLICY):
        assert _numbers(tmp_path / RESULTS / name) == _numbers(study / RESULTS / name)
