"""The tilt search."""

from pydantic import Field, PositiveInt

from mobcore.config.base import Section


class Tilts(Section):
    """The tilt search for ground users and UAVs."""

    tilt_deg: tuple[int, int] = (-30, 15)
    """Whole degrees to choose among; down is positive."""
    users: PositiveInt = 240
    """Ground users along streets all over the area."""
    block_rays: int = Field(default=30_000, ge=10_000)
    """Rays for each group of ground users, who need a lower budget than the routes."""
    uav_weight: float = Field(default=0.5, ge=0, le=1)
    """The UAVs' share of the objective, and of the users."""
