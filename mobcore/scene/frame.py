"""Scene coordinates: metres east and north of an origin, with Z up."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyproj
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Frame:
    """A transverse Mercator projection on the origin, so that north is north and a metre is a metre."""

    lat: float
    lon: float

    @cached_property
    def _projection(self) -> pyproj.Proj:
        return pyproj.Proj(proj="tmerc", lat_0=self.lat, lon_0=self.lon, ellps="WGS84")

    def to_scene(self, lon_lat: ArrayLike) -> np.ndarray:
        """[..., (x, y)] from [..., (lon, lat)]."""
        return np.stack(self._projection(*np.moveaxis(np.asarray(lon_lat, float), -1, 0)), axis=-1)

    def to_degrees(self, xy_m: ArrayLike) -> np.ndarray:
        """[..., (lon, lat)] from [..., (x, y)]."""
        x_m, y_m = np.moveaxis(np.asarray(xy_m, float), -1, 0)
        return np.stack(self._projection(x_m, y_m, inverse=True), axis=-1)
