"""Draw the tilts."""

import pandas as pd

from mobcore.figures.maps import tilts
from mobcore.job import job

with job(globals()) as run:
    chosen = pd.read_csv(run.input.tilts, converters={"cell": lambda name: name.removeprefix("'")})
    tilts(chosen, pd.read_csv(run.input.rates)).save(*run.output, note=run.settings["budget_note"])
