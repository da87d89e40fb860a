"""Polylines."""

import numpy as np


def along(line_m: np.ndarray) -> np.ndarray:
    """[point]: the distance along a line given as [point, axis]."""
    return np.concatenate([[0.0], np.cumsum(np.linalg.norm(np.diff(line_m, axis=0), axis=1))])
