"""The carrier."""

import math

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from mobcore.config.base import Section


class Radio(Section):
    """The one carrier that all cells share."""

    frequency_ghz: PositiveFloat = 2.0
    """Carrier frequency."""
    prbs: PositiveInt = 50
    """Resource blocks that carry the cell's power, over which SINR is averaged."""
    rsrp_prbs: PositiveInt = 6
    """Central resource blocks over which RSRP is averaged."""
    prb_khz: PositiveFloat = 180.0
    """Width of a resource block of 12 subcarriers."""
    bandwidth_mhz: PositiveFloat = 10.0
    """Bandwidth of the noise in Eq. 1."""
    noise_dbm_per_hz: float = -174.0
    """Thermal noise density."""
    noise_figure_db: NonNegativeFloat = 0.0
    """The UE's noise figure. The paper has none."""
    load: float = Field(default=1.0, ge=0, le=1)
    """Share of their power that other cells send. Eq. 1 is full load."""

    @property
    def noise_dbm(self) -> float:
        """Noise over the whole carrier."""
        return self.noise_dbm_per_hz + 10 * math.log10(self.bandwidth_mhz * 1e6) + self.noise_figure_db

    @property
    def element_noise_dbm(self) -> float:
        """Noise in one resource element."""
        return self.noise_dbm_per_hz + 10 * math.log10(self.prb_khz * 1e3 / 12) + self.noise_figure_db

    @property
    def element_share_db(self) -> float:
        """One resource element's share of the cell's power: RSRP is power + gain + this."""
        return -10 * math.log10(12 * self.prbs)
