"""The propagation paths from one site to a run of points."""

from typing import NamedTuple

import numpy as np


class Paths(NamedTuple):
    """Paths grouped by point. Points run lane by lane: point = lane * positions + position."""

    start: np.ndarray
    """[point + 1]: point i owns paths start[i] to start[i + 1]."""
    coefficient: np.ndarray
    """[path, 2]: Sionna's `a` for an isotropic site antenna polarised along theta and along phi, into an
    isotropic, vertically polarised UE. It lacks the phase exp(-2j pi f delay)."""
    delay_s: np.ndarray
    """[path]"""
    departure: np.ndarray
    """[path, xyz]: unit vector along which the path leaves the site."""
    arrival: np.ndarray
    """[path, xyz]: unit vector from the UE back along the path."""
    focus: np.ndarray
    """[path, xyz]: a diffracted wavefront's extra curvature. A move d adds (focus . d)^2 / 2 to the length."""
    dropped_gain: np.ndarray
    """[point]: estimated gain of the paths that were found but too weak to solve."""

    @property
    def point(self) -> np.ndarray:
        """[path]"""
        return np.repeat(np.arange(len(self.start) - 1), np.diff(self.start))
