"""Tune the network."""

from mobcore.job import job
from mobcore.search.tuning_job import tune

with job(globals()) as run:
    tune(run)
