"""TuRBO on 60 variables, against the same loop with a fresh fit at every step, and against random search."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from botorch.test_functions import Ackley, Levy

from benchmarks.common import cpu_s, show
from mobcore.api import Box, EpisodeSet, Grid, Problem, Rules, Scorer, Turbo, objective
from mobcore.optim.space import Space
from mobcore.optim.turbo import Optimiser

SEEDS = range(5)
STOCK = Turbo(refit_every=1, warm_start=False)


def _on_function(function: Callable, noise: float, settings: Turbo | None, seed: int) -> float:
    """The true value at the point that the search would report. Without settings, the search is random."""

    def true(x: np.ndarray) -> float:
        return float(function(torch.tensor(15 * x - 5)))

    rng, noises = np.random.default_rng(seed).spawn(2)
    if not settings:
        return true(min(rng.random((Turbo().evaluations, 60)), key=lambda x: true(x) + noises.normal(0, noise)))
    optimiser = Optimiser(Space(np.zeros(60, int)), settings, rng)
    optimiser.minimise(lambda x: true(x) + noises.normal(0, noise))
    return true(optimiser.x[optimiser.ranked()[0]])


def _on_study(problem: Problem, settings: Turbo | None, seed: int) -> float:
    """The objective on the selection episodes."""
    found = replace(problem, budget=settings).bayesian("turbo", seed) if settings else problem.random(seed)
    return found.curve.objective.iloc[-1]


def main(scratch: Path, args: Namespace) -> None:
    torch.set_num_threads(1)
    search, selection = (
        Scorer([EpisodeSet.load(args.study / "episodes" / "ground" / f"tuned-{split}-30.npz")], Rules.of())
        for split in ("search", "selection")
    )
    problem = Problem(search, selection, Grid(len(search.cells), Box()), objective("rlf", 9, 1), Turbo())
    ours, stock, random = {"TuRBO": Turbo()}, {"TuRBO, fresh fits": STOCK}, {"random search": None}
    cases = {
        f"{args.study.name}, Eq. 3 at 9:1, 30 km/h": (partial(_on_study, problem), ours | stock | random),
        "Ackley, noise 0.1": (partial(_on_function, Ackley(60), 0.1), ours | random),
        "Levy, noise 10": (partial(_on_function, Levy(60), 10), ours | random),
    }
    _on_study(problem, Turbo(evaluations=64), 0)
    rows = []
    for name, (run, methods) in cases.items():
        for method, settings in methods.items():
            times_s, values = np.transpose([cpu_s(partial(run, settings, seed)) for seed in SEEDS])
            spread = {"final value": values.mean(), "standard error": values.std(ddof=1) / len(SEEDS) ** 0.5}
            rows.append({"problem": name, "method": method, "CPU s a run": times_s.mean()} | spread)
    show(f"300 evaluations in batches of 4, over {len(SEEDS)} seeds; lower is better", rows)
