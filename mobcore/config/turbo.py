"""The optimiser."""

from typing import Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from mobcore.config.base import Section


class Turbo(Section):
    """TuRBO, with the paper's constants."""

    evaluations: PositiveInt = 300
    """The whole budget, initial points included."""
    initial_points: int = Field(default=60, ge=2)
    """Space-filling points at the start, shared among the regions."""
    batch: PositiveInt = 4
    """Points evaluated in each step."""
    candidates: PositiveInt = 500
    """Points of each region among which Thompson sampling chooses."""
    regions: PositiveInt = 1
    """Trust regions, each with its own data and model."""
    length: PositiveFloat = 0.8
    """A new region's side."""
    min_length: PositiveFloat = 2**-7
    """Under this a region restarts."""
    max_length: PositiveFloat = 1.6
    """A side never grows past this."""
    successes: PositiveInt = 3
    """Successes in a row that double the side."""
    failures: PositiveInt = 15
    """Failures in a row that halve it."""
    moved: PositiveFloat = 6.0
    """Variables in which a candidate differs from the centre, on average."""
    refit_every: PositiveInt = 2
    """Steps between fits of the model's hyperparameters. Each step still conditions on all data."""
    warm_start: bool = True
    """Whether a fit goes on from the last for a few iterations, or runs from scratch to convergence."""
    finalists: PositiveInt = 8
    """Best points that are scored again, on selection episodes, to choose the result."""

    @model_validator(mode="after")
    def _fits_the_budget(self) -> Self:
        if not 2 * self.regions <= self.initial_points <= self.evaluations:
            raise ValueError("initial_points must be at least two for each region, and at most evaluations")
        return self
