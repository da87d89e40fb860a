"""A scene as planes that reflect and wedges that diffract."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mobcore.tracing.grid import Grid, build_grid

# Columns of Geometry.planes.
NORMAL, OFFSET, PERMITTIVITY, LOW, HIGH = 0, 3, 4, 5, 8
# Columns of Geometry.wedges. FACE lies in the first face, and OPENING is the outer angle over pi.
ORIGIN, AXIS, FACE, FACE_NORMAL, OTHER_NORMAL, LENGTH, OPENING, WEDGE_PERMITTIVITY = (
    0,
    3,
    6,
    9,
    12,
    15,
    16,
    17,
)

_FLATTEST_WEDGE_DEG = 1.0


class Sides(NamedTuple):
    """Sionna's wedge at each side of each triangle, as [3 * triangle + side, ...]."""

    neighbour: np.ndarray
    """The triangle across the side, or the triangle itself."""
    origin_m: np.ndarray
    axis: np.ndarray
    length_m: np.ndarray
    normal: np.ndarray
    other_normal: np.ndarray


class Geometry(NamedTuple):
    grid: Grid
    planes: np.ndarray
    """[plane, column]: normal, offset, relative permittivity and bounding box."""
    plane_of: np.ndarray
    """[triangle]"""
    wedges: np.ndarray
    """[wedge, column]"""
    wedge_faces: np.ndarray
    """[wedge, 2]: its two triangles."""
    wedges_of: np.ndarray
    """[triangle, 12]: the wedges at its sides and at those of its coplanar neighbours, with gaps of -1."""


def _planes(corners_m: np.ndarray, permittivity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    normal = np.cross(corners_m[:, 1] - corners_m[:, 0], corners_m[:, 2] - corners_m[:, 0])
    area = np.linalg.norm(normal, axis=1)
    normal /= np.maximum(area, 1e-30)[:, None]
    # Winding must not split a plane; no wall is likely to be square to this direction.
    normal *= np.where(normal @ [0.31, 0.57, 0.76] < 0, -1, 1)[:, None]
    offset_m = np.einsum("ij,ij->i", normal, corners_m[:, 0])
    keys = pd.DataFrame(np.rint(np.column_stack([normal * 1e4, offset_m * 200])).astype(np.int64))
    plane_of = keys.groupby(list(keys), sort=False).ngroup().to_numpy(np.int32)
    order = np.lexsort((-area, plane_of))
    first = np.flatnonzero(np.diff(plane_of[order], prepend=-1))
    low = np.minimum.reduceat(corners_m.min(1)[order], first)
    high = np.maximum.reduceat(corners_m.max(1)[order], first)
    largest = order[first]
    return np.column_stack([normal[largest], offset_m[largest], permittivity[largest], low, high]), plane_of


def build_geometry(corners_m: np.ndarray, permittivity: np.ndarray, sides: Sides) -> Geometry:
    """Group triangles, given as [triangle, corner, xyz], and list the wedges between them."""
    planes, plane_of = _planes(corners_m, permittivity)
    own = np.arange(len(sides.neighbour)) // 3
    bend = np.arccos(np.clip(np.einsum("ij,ij->i", sides.normal, sides.other_normal), -1, 1))
    kept = np.flatnonzero((own < sides.neighbour) & (bend > np.radians(_FLATTEST_WEDGE_DEG)) & (sides.length_m > 0))
    faces = np.column_stack([own[kept], sides.neighbour[kept]]).astype(np.int32)
    wedges_of = np.full((len(corners_m), 3), -1, np.int32)
    wedges_of.flat[kept] = np.arange(len(kept))
    far_side = np.argmax(sides.neighbour.reshape(-1, 3)[faces[:, 1]] == faces[:, :1], axis=1)
    wedges_of[faces[:, 1], far_side] = np.arange(len(kept))
    # A wall is two triangles, and a ray that hits either has found the wall.
    neighbour = sides.neighbour.reshape(-1, 3)
    flush = (plane_of[neighbour] == plane_of[:, None]) & (neighbour != own.reshape(-1, 3))
    wedges_of = np.hstack([wedges_of, np.where(flush[..., None], wedges_of[neighbour], -1).reshape(-1, 9)])
    wedges = np.column_stack(
        [
            sides.origin_m[kept],
            sides.axis[kept],
            np.cross(sides.normal[kept], sides.axis[kept]),
            sides.normal[kept],
            sides.other_normal[kept],
            sides.length_m[kept],
            1 + bend[kept] / np.pi,
            permittivity[faces[:, 0]],
        ]
    ).astype(np.float64)
    return Geometry(build_grid(corners_m, plane_of), planes, plane_of, wedges, faces, wedges_of)
