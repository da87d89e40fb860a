"""Each feature through the command line, the API and Snakemake, on a small input and a large one, caches warm."""

import itertools
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import MOBCORE, command, cpu_s, show
from benchmarks.inputs import episodes_of, traces_db, write_city, write_log
from mobcore import api
from mobcore.shipped_files import ROOT
from tests.scenes import boxes_scene, line, town_blocks

Case = tuple[str, str, Callable[[], object] | tuple]
"""A feature, its input, and a call of the API or the words of a command."""


def _replays(scratch: Path, rng: np.random.Generator) -> Iterator[Case]:
    case = ROOT / "tests" / "data" / "ns3-per-cell"
    options = "--cells", case / "cells.csv", "--config", case / "config.yaml", "--events", scratch / "events.csv"
    yield "replay", "an ns-3 case", ("replay", case / "log.csv", *options)
    for rows in (20_000, 1_000_000):
        log = write_log(scratch / "log.csv", rows, 30, rng)
        yield "replay", f"{rows:,} rows", ("replay", log)
        yield "replay", f"{rows:,} rows", partial(api.replay, log)


def _traces(scratch: Path) -> Iterator[Case]:
    scene, cells, route = boxes_scene(scratch / "town", town_blocks(6)), scratch / "cells.csv", scratch / "route.csv"
    for sites, points in ((1, 20), (6, 600)):
        line((-270, -210, 30), (270, 210, 30), sites).assign(cell=range(sites)).to_csv(cells, index=False)
        line((-points / 2, 0, 1.5), (points / 2, 0, 1.5), points).to_csv(route, index=False)
        size, out = f"{sites * points:,} links", scratch / "cube.zarr"
        options = "--scene", scene, "--cells", cells, "--route", route, "--out", out
        yield "trace", size, ("trace", *options, "--threads", "1")
        yield "trace", size, partial(api.trace_cube, scene, cells, route, out, api.Study(), 1)


def _suggestions(scratch: Path, rng: np.random.Generator) -> Iterator[Case]:
    for cells, trials in ((6, 3), (300, 60)):
        trial, cell = np.indices((trials, cells)).reshape(2, -1)
        table = pd.DataFrame({"trial": trial, "cell": cell, "a3_offset_db": rng.integers(6, size=len(cell))})
        counters = {"handovers": 500, "ping_pongs": rng.poisson(30 - 4 * table.a3_offset_db), "hofs": 1, "rlfs": 2}
        table.assign(ttt_ms=160, **counters).to_csv(path := scratch / "trials.csv", index=False)
        size = f"{trials} trials of {cells} cells"
        yield "suggest", size, ("suggest", path)
        yield "suggest", size, partial(api.suggest, api.read_trials(path), api.Tune(), (9, 1), 1, rng)


def _simulations(rng: np.random.Generator) -> Iterator[Case]:
    rules, today = api.Rules.of(), api.Settings.uniform(30, 1, 160)
    for ues in (10, 200):
        sets, size = [episodes_of(traces_db(ues, 2500, rng, 30), rng) for _ in range(2)], f"{ues} UEs for 100 s"
        yield "simulate A3", size, partial(api.simulate, sets[0], rules, today)
        for name, source in (("conditional", "conditional"), ("Python", f"{ROOT}/examples/margin_policy.py:Margin")):
            policy = api.load_policy(source)
            yield f"simulate a {name} policy", size, partial(api.simulate, sets[0], rules, today, policy)
        tuner = api.Tuner(*(api.Scorer([one], rules) for one in sets), today, api.Tune())
        yield "tune", size, partial(tuner.propose, rng)


def _workflows(scratch: Path) -> Iterator[Case]:
    yield "--help", "", ("--help",)
    yield "run --dry-run", "London", ("run", "-n", "-d", scratch, "--configfile", ROOT / "config" / "london.yaml")
    for size in (1, 10):
        city = write_city(scratch / f"city{size}", size)
        yield "run check", f"a city of {30 * size} cells", ("run", "check", "--forceall", "-c1", "-d", city)


def main(scratch: Path, args: Namespace) -> None:
    rng, rows, warm = np.random.default_rng(7), [], set()
    files = _workflows(scratch), _replays(scratch, rng), _traces(scratch), _suggestions(scratch, rng)
    for feature, size, action in itertools.chain(*files, _simulations(rng)):
        name = feature if callable(action) else f"mobcore {feature}"
        for _ in range(1 + (name not in warm)):
            usage = (cpu_s(action)[0],) if callable(action) else command(*MOBCORE, *action)[::2]
        warm.add(name)
        rows.append({"feature": name, "input": size, **dict(zip(("time (s)", "peak (MB)"), usage, strict=False))})
    show("Features: wall time for commands, CPU time for the API", rows)
