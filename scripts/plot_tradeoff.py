"""Draw the trade-off curve."""

from mobcore.figures.tuning import tradeoff
from mobcore.job import job
from mobcore.search.evidence import Evidence

with job(globals()) as run:
    tradeoff(Evidence.load(run.input[0])).save(*run.output, note=run.settings["budget_note"])
