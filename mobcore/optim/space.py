"""The unit cube, in which a variable is continuous or takes evenly spaced levels."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Space:
    levels: np.ndarray
    """[variable]: how many values it takes, or 0 if it is continuous."""

    @property
    def step(self) -> np.ndarray:
        """The distance between levels, or 0."""
        return np.where(self.levels > 1, 1 / np.maximum(self.levels - 1, 1), 0.0)

    def index(self, x: np.ndarray) -> np.ndarray:
        """The nearest level of each variable."""
        return np.rint(x * (self.levels - 1)).astype(int)

    def snap(self, x: np.ndarray) -> np.ndarray:
        return np.where(self.levels > 0, self.index(x) * self.step, x)

    def spread(self, uniform: np.ndarray) -> np.ndarray:
        """Points from uniform numbers, with every level equally likely."""
        return np.where(self.levels > 0, np.floor(uniform * self.levels) * self.step, uniform)

    def latin(self, count: int, rng: np.random.Generator) -> np.ndarray:
        strata = rng.permuted(np.tile(np.arange(count), (len(self.levels), 1)), axis=1).T
        return self.spread((strata + rng.random(strata.shape)) / count)
