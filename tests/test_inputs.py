import json

import numpy as np
import pandas as pd
import pytest

from mobcore.cli import main
from mobcore.config.logs import LogReading
from mobcore.config.study import validate
from mobcore.episodes.recorded import Recording, held_out
from mobcore.errors import InputError
from mobcore.evaluation.replay import replay
from mobcore.inputs import cells
from mobcore.inputs.logs import read_log
from mobcore.inputs.routes import read_route
from mobcore.inputs.tables import write_table
from tests.signals import long_log, road_dbm

CLEAN = (
    ""
    "cell,lat,lon,height_m,azimuth_deg,a3_offset_db,ttt_ms\nNA,51.5125,-0.14,25.5,30,-0.5,480\n007,51.52,-0.135,31,150,3,1280\n"
)
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "semicolons and decimal commas": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "other headings": CLEAN.replace("cell,lat,lon,height_m", "CELL,Latitude,Longitude,Height (m)").replace(
        "ttt_ms", "TTT"
    ),
    "title": "Cells of the north, 2026\n\n" + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n,,,,,,\n"),
    "trailer": CLEAN + "\nExported\nC:\\cells.csv\n",
    "trailer at once": CLEAN + "Total: 2 cells\n",
    "extra columns": "".join(f"x{row},{line},\n" for row, line in enumerate(CLEAN.splitlines())),
    "spaces and units": CLEAN.replace(",", " , ").replace("480", "480 ms").replace("-0.5", "\u22120.5"),
    "repeated header": CLEAN.replace("007", CLEAN.splitlines()[0] + "\n007"),
}


def read_all(path):
    table = cells.read_cell_table(path)
    parts = (
        cells.positions(table),
        cells.antennas(table).drop(columns="cell"),
        cells.settings(table).drop(columns="cell"),
    )
    return pd.concat(parts, axis=1).reset_index(drop=True)


def saved(tmp_path, text, name="table.csv"):
    (tmp_path / name).write_bytes(text.encode())
    return tmp_path / name


@pytest.mark.parametrize("form", SAVED)
def test_a_table_as_people_save_it_reads_like_a_clean_one(tmp_path, form):
    clean = read_all(saved(tmp_path, CLEAN))
    assert clean[["cell", "lat", "a3_offset_db", "ttt_ms"]].to_numpy().tolist() == [
        ["NA", 51.5125, -0.5, 480],
        ["007", 51.52, 3, 1280],
    ]
    pd.testing.assert_frame_equal(read_all(saved(tmp_path, SAVED[form])), clean)


def test_a_workbook_reads_like_a_csv(tmp_path):
    with pd.ExcelWriter(tmp_path / "cells.xlsx") as book:
        pd.DataFrame([["About this file"]]).to_excel(book, sheet_name="Notes")
        table = pd.read_csv(saved(tmp_path, CLEAN), dtype={"cell": str}, keep_default_na=False)
        table.to_excel(book, sheet_name="Cells", startrow=2, startcol=1, index=False)
    pd.testing.assert_frame_equal(read_all(tmp_path / "cells.xlsx"), read_all(tmp_path / "table.csv"))
    table.assign(mechanical_tilt_deg=[2, "#DIV/0!"]).to_excel(tmp_path / "cells.xlsx", index=False)
    with pytest.raises(InputError, match="row 3, column mechanical_tilt_deg: '#ERROR!' is not a number"):
        read_all(tmp_path / "cells.xlsx")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("480", "500", "row 2, column ttt_ms: 500 is not a legal ttt_ms; the nearest are 480 and 512"),
        ("007", "na", "row 3, column cell: 'na' is listed twice"),
        ("25.5", "high", "row 2, column height_m: 'high' is not a number"),
        ("25.5", "", "row 2, column height_m: the value is missing"),
        ("25.5", "25,5", "row 2: more values than the 7 headings"),
        ("1280", '"1,280"', "row 3, column ttt_ms: '1,280' may have a decimal comma or a thousands comma"),
        ("51.5125", "151.2", "row 2, column lat: .* swapped"),
        ("azimuth_deg", "earfcn", "row 2, column earfcn: '30' is another carrier than '150'"),
        ("ttt_ms", "power_dbm", "row 2, column power_dbm: '480' is no power in dBm"),
        ("height_m", "heigth_m", "no column height_m; did you mean 'heigth_m'"),
        ("1280\n", "1280\nC9\n", "row 4, column lat: the value is missing"),
    ],
)
def test_a_bad_table_names_file_row_and_column(tmp_path, old, new, message):
    with pytest.raises(InputError, match=f"table.csv.*{message}"):
        read_all(saved(tmp_path, CLEAN.replace(old, new)))


def test_names_like_formulas_are_written_as_text_and_read_back(tmp_path):
    names = ["=1+1", "@x", "-cmd", "+A1", "-5", "<b>"]
    write_table(pd.DataFrame({"cell": names, "z_m": -1.5}), tmp_path / "out.csv")
    assert list(pd.read_csv(tmp_path / "out.csv").cell) == ["'=1+1", "'@x", "'-cmd", "'+A1", "-5", "<b>"]
    assert list(cells.read_cell_table(tmp_path / "out.csv").strings("cell")) == names


def test_pair_offsets(tmp_path):
    assert cells.read_pairs(saved(tmp_path, "cell,neighbour,cio_db\no\u0308,a,1\n"), ["a", "ö"])[1, 0] == 1
    assert cells.read_pairs(saved(tmp_path, "cell,neighbor,CIO\nb,a,-8\n"), ["a", "b"]).tolist() == [[0, 0], [-8, 0]]
    for row, message in (
        ("b,a,7", "not a legal cio_db"),
        ("b,c,1", "not in the cell table"),
        ("b,b,1", "the cell itself"),
    ):
        with pytest.raises(InputError, match=message):
            cells.read_pairs(saved(tmp_path, f"cell,neighbour,cio_db\n{row}\n"), ["a", "b"])


def test_every_route_format_gives_the_same_points(tmp_path):
    points = [[11.0, 48.0], [11.001, 48.0], [11.001, 48.002]]
    trkpts = "".join(f'<trkpt lat="{lat}" lon="{lon}"/>' for lon, lat in points)
    files = {
        "a.csv": "Latitude,Longitude\n,\n" + "\n".join(f"{lat},{lon}" for lon, lat in points),
        "a.geojson": json.dumps(
            {"type": "Feature", "properties": {}, "geometry": {"type": "LineString", "coordinates": points}}
        ),
        "a.gpx": f'<?xml version="1.0"?><gpx version="1.1"><trk><trkseg>{trkpts}</trkseg></trk></gpx>',
    }
    for name, text in files.items():
        assert read_route(saved(tmp_path, text, name))[["lon", "lat"]].to_numpy().tolist() == points
    with pytest.raises(InputError, match="point 3 is no longitude and latitude"):
        read_route(saved(tmp_path, files["a.geojson"].replace("48.002", "5300000"), "a.geojson"))


@pytest.fixture(scope="module")
def log():
    return long_log(road_dbm(np.random.default_rng(0), 300, 3))


def as_export(log):
    wide = log.pivot(index="time_s", columns="cell", values="rsrp_dbm")
    export = pd.DataFrame(
        {
            "Time": (pd.Timestamp("2026-01-01 23:59:30") + pd.to_timedelta(wide.index, "s").round("ms")).strftime(
                "%H:%M:%S.%f"
            )
        }
    )
    for suffix, cell in zip(("(LTE pcell)", "(LTE detected) - 1", "(LTE detected) - 2"), wide, strict=True):
        export[f"Physical cell identity {suffix}"], export[f"RSRP {suffix}"] = cell, wide[cell].to_numpy()
    return export


def stamped(log, pattern):
    stamps = pd.Timestamp("2026-02-01 23:59:30") + pd.to_timedelta(log.time_s, "s").dt.round("ms")
    return log.assign(time_s=stamps.dt.strftime(pattern))


LOG_FORMS = {
    "wide": lambda log: log.pivot(index="time_s", columns="cell", values="rsrp_dbm").reset_index().assign(speed=3),
    "wide with headings": lambda log: (
        log.pivot(index="time_s", columns="cell", values="rsrp_dbm").add_prefix("RSRP_").reset_index()
    ),
    "export across midnight": as_export,
    "shuffled": lambda log: log.sample(frac=1, random_state=0),
    "milliseconds": lambda log: log.assign(time_ms=log.time_s * 1000).drop(columns="time_s"),
    "spreadsheet days": lambda log: log.assign(time_s=46_085.9997 + log.time_s / 86_400),
    "Unix milliseconds": lambda log: log.assign(time_s=1_772_000_000_000 + (log.time_s * 1000).round().astype(int)),
    "ISO times": lambda log: stamped(log, "%Y-%m-%dT%H:%M:%S.%fZ"),
    "day first": lambda log: stamped(log, "%d/%m/%Y %H:%M:%S.%f"),
    "month first": lambda log: stamped(log, "%m/%d/%Y %H:%M:%S.%f"),
}


@pytest.mark.parametrize("form", LOG_FORMS)
def test_every_form_of_a_log_gives_the_same_events(tmp_path, log, form):
    log.to_csv(tmp_path / "long.csv", index=False)
    LOG_FORMS[form](log).to_csv(tmp_path / "other.csv", index=False)
    expected = replay(tmp_path / "long.csv").events
    assert len(expected) >= 2
    pd.testing.assert_frame_equal(replay(tmp_path / "other.csv").events, expected)


def test_a_cell_has_one_name_as_a_heading_and_as_a_value(tmp_path):
    wide = read_log(saved(tmp_path, "time_s,o\u0308,a\n0,-80,-90\n1,-81,-91\n"))
    assert set(wide.readings.cell) == {"ö", "a"}


def test_gaps_and_missing_neighbours_are_handled_and_reported(tmp_path, log):
    absent = (log.cell == "C1") & log.time_s.between(5, 5.9) | (log.cell == "C2") & (log.time_s < 20)
    log[~absent & ~log.time_s.between(30, 40) & (log.time_s != 10)].to_csv(tmp_path / "log.csv", index=False)
    result = replay(tmp_path / "log.csv")
    assert (result.recording.sample_ms, result.recording.gaps, result.recording.bridged) == (200, 1, 5 + 2)
    assert "cannot tell apart TTTs of 0 to 160 ms, or of 256 to 320 ms, or of 480 to 512 ms" in " ".join(result.notes)
    assert result.kpis.rlfs == 0
    blocks = held_out(result.recording, 5, 3)
    times_s = [np.concatenate([block.time_s for block in split]).round(3) for split in blocks]
    assert len(np.unique(np.concatenate(times_s))) == sum(map(len, times_s)) == 300 - 51


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda log: log.assign(rsrp_dbm=10 ** (log.rsrp_dbm / 10)), "row 2, column rsrp_dbm: .* linear"),
        (lambda log: log[log.cell == "C0"].assign(NRxRSRP=-100), r"neighbours \(NRxRSRP\) have no cell id"),
        (
            lambda log: log.assign(earfcn=np.where(log.cell == "C1", 6300, 1850)),
            "row 3, column earfcn: '6300' is another carrier",
        ),
        (lambda log: log.drop(columns="time_s"), "no column time_s"),
    ],
)
def test_logs_that_cannot_be_replayed(tmp_path, log, change, message):
    change(log).to_csv(tmp_path / "log.csv", index=False)
    with pytest.raises(InputError, match=message):
        read_log(tmp_path / "log.csv")


def test_real_exports(shared):
    flight = Recording([read_log(shared / "samples" / "uav-flight.csv")], LogReading())
    assert flight.sample_ms == pytest.approx(1300, abs=50)
    assert flight.cells[flight.stretches[0].serving[0]] == "110"
    with pytest.raises(InputError, match="no cell id"):
        read_log(shared / "samples" / "gnettrack-drive.csv")
    assert len(read_route(shared / "samples" / "gnettrack-drive.csv")) > 1900


def test_the_command_says_one_line_and_writes_nothing(tmp_path, log):
    log.to_csv(tmp_path / "log.csv", index=False)
    table = saved(tmp_path, "cell,a3_offset_db,ttt_ms\nC0,3,480\nC1,3,480\n")
    for arguments, message in (
        ([tmp_path / "absent.csv"], "absent.csv does not exist"),
        ([tmp_path / "log.csv", "--cells", table], "table.csv lacks cell 'C2'"),
        (
            [tmp_path / "log.csv", "--config", saved(tmp_path, "link: {q_out: 1}", "c.yaml")],
            "unknown key link.q_out; did you mean 'q_out_db'",
        ),
    ):
        with pytest.raises(SystemExit, match=f"^error: .*{message}.*$"):
            main(["replay", *map(str, arguments), "--events", str(tmp_path / "events.csv")])
    assert not (tmp_path / "events.csv").exists()


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"box": {"ttt_ms": [40, 500]}}, "box: 500 is not a legal ttt_ms"),
        ({"routes": [{"stret": "A"}]}, "unknown key routes.0.stret; did you mean 'street'"),
        ({"routes": ["A Road"], "unseen_routes": ["a road"]}, "routes has a-road twice"),
        ({"lanes": {"test": [[0.5, 0]]}}, "under 1 m apart"),
        ({"area": {"south": 50, "north": 51, "west": 0, "east": 1}}, "the limit is 20 km"),
        ({"name": "../up"}, "name: String should match"),
    ],
)
def test_bad_configs(config, message):
    with pytest.raises(InputError, match=message):
        validate(config)
