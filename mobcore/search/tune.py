"""Fewer ping-pongs on a real network, with failures, outage and handovers no worse than today's."""

import itertools
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mobcore.config.searches import Tune
from mobcore.engine.settings import Settings
from mobcore.engine.state import RLF
from mobcore.evaluation.kpis import TOTALS, Totals, ratio
from mobcore.legal import within
from mobcore.search.descent import Cost, Descent, Knob
from mobcore.search.problem import Scorer

GUARDS = {"failures": ("hofs", "rlfs"), "outage": ("outage_s",), "handovers": ("handovers",)}
_PARAMETERS = ("a3_offset_db", "ttt_ms", "cio_db")
# What failures and outage cost against ping-pongs, each as a share of today's: one point of the curve apiece.
_PRICES = (8.0, 4.0, 2.0, 1.0, 0.5, 0.25)
# A change must gain this much, which keeps the list short and stops a fit to single events.
_PRICE_OF_A_CHANGE = 0.002
_LEAST_PAIR_EVENTS = 5


def changes(old: Settings, new: Settings, cells: list[str]) -> pd.DataFrame:
    rows = [
        (cells[at[0]], cells[at[1]] if len(at) > 1 else "", name, getattr(old, name)[at], getattr(new, name)[at])
        for name in _PARAMETERS
        for at in map(tuple, np.argwhere(getattr(old, name) != getattr(new, name)))
    ]
    table = pd.DataFrame(rows, columns=["cell", "neighbour", "parameter", "old", "new"])
    return table.sort_values("cell", kind="stable", ignore_index=True)


def total(totals: Totals, counters: tuple[str, ...]) -> float:
    return sum(totals[name] for name in counters)


@dataclass(frozen=True)
class Proposal:
    settings: Settings
    uniform: Settings
    """The best setting that is the same in every cell that may change, under the same constraints."""
    path: list[Settings]
    """The trade-off, from the safest to the fewest ping-pongs."""


class Tuner:
    """Searches on one set of episodes and chooses on another. `target` is the counter to minimise."""

    def __init__(
        self, search: Scorer, selection: Scorer, today: Settings, bounds: Tune, frozen: np.ndarray, target: str
    ) -> None:
        self.search, self.selection, self.today, self.bounds, self.target = search, selection, today, bounds, target
        descent = Descent(search, today)
        self.base, self.free = descent.totals, descent.serves.any(0) & ~frozen
        self.today_counts = [descent.counts, selection.counts(today)]
        self.cap = bounds.max_changes or np.inf

    def _changed(self, settings: Settings) -> int:
        return int(
            np.sum([np.count_nonzero(getattr(settings, name) != getattr(self.today, name)) for name in _PARAMETERS])
        )

    def _share(self, totals: Totals, *counters: str) -> float:
        """As a share of today's; a count of none today is taken as one."""
        return total(totals, counters) / max(total(self.base, counters), 1.0)

    def _cost(self, price: float, change_price: float) -> Cost:
        def cost(totals: Totals, settings: Settings) -> float:
            failures, outage, handovers = (self._share(totals, *counters) for counters in GUARDS.values())
            # Returns within 2 s are commoner than ping-pongs and come from the same places, so they steady the search.
            aim = 0.8 * self._share(totals, self.target) + 0.2 * self._share(totals, "returns_2s")
            harm = (failures + outage) / 2 + 3 * max(handovers - 0.9 - self.bounds.allowance, 0)
            changed = self._changed(settings)
            return aim + price * harm + change_price * (1 + price) * changed if changed <= self.cap else np.inf

        return cost

    def _knobs(self, descent: Descent) -> list[Knob]:
        def knob(name: str, at: tuple[int, ...], bounds: tuple[float, float]) -> Knob:
            return Knob(name, at, sorted({*within(name, bounds), getattr(self.today, name)[at]}))

        knobs = [
            knob(name, (cell,), getattr(self.bounds, name))
            for cell in np.flatnonzero(self.free).tolist()
            for name in _PARAMETERS[:2]
        ]
        if self.bounds.cio_db:
            events = np.concatenate([events for *_, events in descent.events(np.arange(len(descent.counts)))])
            neighbour = np.where(events["kind"] == RLF, events["strongest"], events["target"])
            pairs, counts = np.unique(np.column_stack([events["source"], neighbour]), axis=0, return_counts=True)
            wanted = (counts >= _LEAST_PAIR_EVENTS) & self.free[pairs[:, 0]] & (pairs[:, 0] != pairs[:, 1])
            wanted = {
                *map(tuple, pairs[wanted]),
                *map(tuple, np.argwhere(descent.settings.cio_db != self.today.cio_db)),
            }
            knobs += [knob("cio_db", pair, (-self.bounds.cio_db, self.bounds.cio_db)) for pair in sorted(wanted)]
        return knobs

    def _uniform_settings(self) -> list[Settings]:
        return [
            self.today._replace(
                a3_offset_db=np.where(self.free, float(offset_db), self.today.a3_offset_db),
                ttt_ms=np.where(self.free, float(ttt_ms), self.today.ttt_ms),
            )
            for offset_db, ttt_ms in itertools.product(
                *(within(name, getattr(self.bounds, name)) for name in _PARAMETERS[:2])
            )
        ]

    def _merit(self, settings: Settings) -> tuple[float, float]:
        """The target and then the harm on selection episodes, or infinity if it may be worse than today's.

        Each guard must hold on the search episodes, and by a standard error on the selection episodes.
        """
        for scorer, today, errors in zip((self.search, self.selection), self.today_counts, (0, 1), strict=True):
            counts = scorer.counts(settings)
            new, old = (dict(zip(TOTALS, (scorer.weight[:, None] * part).T, strict=True)) for part in (counts, today))
            for counters in GUARDS.values():
                excess = np.asarray(total(new, counters) - (1 + self.bounds.allowance) * total(old, counters))
                if excess.sum() + errors * excess.std() * len(excess) ** 0.5 > 1e-9:
                    return np.inf, np.inf
        harm = sum(
            np.nan_to_num(ratio(np.sum(total(new, names)), np.sum(total(old, names)))) for names in GUARDS.values()
        )
        return float(new[self.target].sum()), float(harm)

    def propose(self, rng: np.random.Generator) -> Proposal:
        uniform = self._uniform_settings()
        best_uniform = min([self.today, *uniform], key=self._merit)
        if not self.base[self.target]:
            return Proposal(self.today, self.today, [])
        starts = [(settings, self.search.totals(settings)) for settings in (self.today, *uniform)]
        path: list[Settings] = []
        for price in _PRICES:
            cost = self._cost(price, _PRICE_OF_A_CHANGE)
            descent = Descent(self.search, min(starts, key=lambda start: cost(start[1], start[0]))[0])
            # Under a cap the largest gains must get in first.
            for change_price in [0.05, 0.01] * (self.cap < np.inf) + [_PRICE_OF_A_CHANGE] * 2:
                descent.sweep(self._knobs(descent), self._cost(price, change_price), rng)
            path.append(descent.settings)
            starts.append((descent.settings, descent.totals))
        allowed = [settings for settings in (self.today, best_uniform, *path) if self._changed(settings) <= self.cap]
        return Proposal(min(allowed, key=self._merit), best_uniform, path)
