"""Draw the tilts."""

from mobcore.figures.maps import tilts
from mobcore.inputs.tables import read_own_table
from mobcore.job import job

with job(globals()) as run:
    tilts(*map(read_own_table, run.input)).save(*run.output, note=run.settings["budget_note"])
