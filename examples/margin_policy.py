"""A handover policy of your own. In a study's config: `policies: {margin: margin_policy.py:Margin}`."""

import numpy as np

from mobcore.api import Batch, Settings


class Margin:
    """Leave a poor link at once, a good one only for a clear gain, and never go straight back."""

    def __init__(self, batch: Batch, settings: Settings) -> None:
        self.batch = batch

    def choose(self) -> np.ndarray:
        batch = self.batch
        margin_db = np.interp(batch.sinr_db, [-8, 0], [0, 6])
        is_better = batch.candidate_dbm > batch.serving_dbm + margin_db
        is_ping_pong = (batch.candidate == batch.previous) & (batch.stay_ms < 1000)
        return np.where(is_better & ~is_ping_pong, batch.candidate, -1)
