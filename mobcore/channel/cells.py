"""The network as the channel needs it: each cell's position and antenna."""

import pandas as pd

from mobcore.inputs import cells
from mobcore.storage import PathLike


def read_network(table: PathLike, masts: PathLike | None = None, tilts: PathLike | None = None) -> pd.DataFrame:
    """A cell table's antennas and positions. Tables of masts and of tilts replace those columns."""
    antennas = cells.antennas(cells.read_cell_table(table))
    if tilts:
        chosen = cells.read_cell_table(tilts)
        antennas["tilt_deg"] = antennas.cell.map(chosen.numbers("tilt_deg").set_axis(chosen.strings("cell")))
    return antennas.merge(cells.read_positions(masts or table), on="cell", validate="1:1")


def is_stand_in(table: PathLike) -> bool:
    """Whether the table says, in its `origin` column, that it is no operator's network."""
    return bool((cells.read_cell_table(table).strings("origin", required=False) == "stand-in").any())
