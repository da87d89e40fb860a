"""What the whole network says about a setting, since one cell's own events are too few to judge it by."""

import numpy as np

from mobcore.engine.settings import Settings
from mobcore.evaluation.kpis import TOTALS, Totals
from mobcore.search.problem import Scorer

_THRESHOLDS_DB = np.arange(-2.0, 13.0, 2.0)
# This share of the traffic is taken to be on streets that the study lacks, where pair offsets may not apply.
_UNSEEN_SHARE = 0.3


class Prior:
    """Expected counts if every border between two cells behaved as the average one does under its settings."""

    def __init__(self, scorer: Scorer, ttts_ms: np.ndarray, handovers: np.ndarray) -> None:
        """`handovers` is today's, as [handover, (source, target)]. `ttts_ms` are all that may be asked about."""
        self.ttts_ms = np.unique(ttts_ms)
        tried = [
            Settings.uniform(len(scorer.cells), threshold_db, ttt_ms)
            for ttt_ms in self.ttts_ms
            for threshold_db in _THRESHOLDS_DB
        ]
        totals = np.array([list(scorer.totals(settings).values()) for settings in tried])
        self.log_totals = np.log(totals + 0.5).reshape(len(self.ttts_ms), len(_THRESHOLDS_DB), -1)
        pairs, count = np.unique(handovers, axis=0, return_counts=True)
        served = np.unique(pairs)
        self.source, self.target = (np.concatenate([end, served]) for end in pairs.T)
        self.share = np.concatenate(
            [(1 - _UNSEEN_SHARE) * count / count.sum(), np.full(len(served), _UNSEEN_SHARE / len(served))]
        )

    def at(self, threshold_db: np.ndarray, ttt_ms: np.ndarray) -> np.ndarray:
        """[setting, TOTALS], for the whole network on each setting."""
        place = np.interp(threshold_db, _THRESHOLDS_DB, np.arange(len(_THRESHOLDS_DB)))
        below, row = np.minimum(place.astype(int), len(_THRESHOLDS_DB) - 2), np.searchsorted(self.ttts_ms, ttt_ms)
        low, high = self.log_totals[row, below], self.log_totals[row, below + 1]
        return np.exp(low + (place - below)[:, None] * (high - low))

    def totals(self, settings: Settings) -> Totals:
        """Failures follow the threshold for leaving a cell, and returns the mean of both directions' thresholds."""
        own_db, source, target = settings.a3_offset_db + settings.hysteresis_db, self.source, self.target
        out_db, back_db = (
            own_db[source] - settings.cio_db[source, target],
            own_db[target] - settings.cio_db[target, source],
        )
        leaving, returning = (
            dict(zip(TOTALS, self.share @ self.at(threshold_db, settings.ttt_ms[cell]), strict=True))
            for threshold_db, cell in ((out_db, source), ((out_db + back_db) / 2, target))
        )
        return returning | {name: leaving[name] for name in ("hofs", "rlfs", "outage_s")}
