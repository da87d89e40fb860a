"""Studies of London's size and of ten times that, through Snakemake on one core."""

from argparse import Namespace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import MOBCORE, command, show
from benchmarks.inputs import write_city, write_log
from benchmarks.rules import usage_by_rule

# Ten times the cells on ten times the routes is a hundred times the links, so both sizes get a small budget a link.
LIGHT = {
    "speeds_kmh": [30],
    "tracing": {"max_depth": 3, "site_rays": 100_000, "block_rays": 20_000, "block_m": 100},
    "lanes": {"spacing_m": 10, "search": [[-1, 0]], "test": [[1, 0]]},
    "episodes": {"passes": {"search": 4, "selection": 3, "test": 3}, "fast_factor": 1},
    "tune": {"assumed": [1, 160]},
}


def _write_drive_test(folder: Path, size: int) -> Path:
    folder.mkdir()
    write_log(folder / "log.csv", 500_000 * size, 30 * size, np.random.default_rng(size))
    (folder / "config.yaml").write_text("logs: log.csv\ntune: {assumed: [1, 160]}\n")
    return folder


def _compare(title: str, folders: list[Path]) -> None:
    tables = []
    for size, folder in zip(("1x", "10x"), folders, strict=True):
        usage = command(*MOBCORE, "run", "--cores", "1", cwd=folder)
        table = usage_by_rule(folder / "results" / "study")[["all (s)", "peak (MB)"]]
        table.loc["the whole study"] = usage.wall_s, usage.peak_mb
        tables.append(table.add_prefix(f"{size}: "))
    show(title, pd.concat(tables, axis=1).reset_index().to_dict("records"))


def main(scratch: Path, args: Namespace) -> None:
    logs = [_write_drive_test(scratch / f"log{size}", size) for size in (1, 10)]
    _compare("A log of 0.5 million rows and 30 cells, and one of 5 million and 300", logs)
    cities = [write_city(scratch / f"city{size}", size, **LIGHT) for size in (1, 10)]
    _compare("A city of 30 cells and 4.2 km of routes, and one of 300 cells and 42 km", cities)
