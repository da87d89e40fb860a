"""The path search."""

from pydantic import Field, PositiveFloat

from mobcore.config.base import Section


class Tracing(Section):
    """The two-ended search. The defaults are converged and need no tuning for a scene."""

    max_depth: int = Field(default=5, ge=1, le=8)
    """Most interactions on a path, of which at most one is a diffraction."""
    diffraction: bool = True
    """Whether to look for diffracted paths."""
    site_rays: int = Field(default=500_000, ge=10_000, le=50_000_000)
    """Rays shot from each site."""
    block_rays: int = Field(default=200_000, ge=10_000, le=50_000_000)
    """Rays shot from each block of route points."""
    block_m: PositiveFloat = 30.0
    """Length of route whose points pool their findings."""
    dropped_share: float = Field(default=0.001, ge=0, lt=1)
    """Estimated share of a link's power that may be left in weak paths, which Sionna never sees."""
