"""Antennas and fading."""

from pydantic import Field, PositiveFloat, PositiveInt

from mobcore.config.base import Section


class Antennas(Section):
    """The `sector` antenna: TR 38.901 elements in a column, steered by the electrical tilt."""

    elements: PositiveInt = 8
    """Elements in the column; eight give 17 dBi."""
    spacing_wavelengths: PositiveFloat = 0.5
    """Distance between elements."""
    dropped_share: float = Field(default=0.004, ge=0, lt=1)
    """Share of a cell's power at a point that may be left out of its fading, in its weakest paths."""
