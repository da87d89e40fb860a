"""Run one Bayesian search."""

from mobcore.job import job
from mobcore.resume import resumable
from mobcore.search.jobs import problem_of
from mobcore.search.record import Search

with job(globals()) as run:
    source = Search.load(run.input.source) if run.input.source else None
    with resumable(run) as folder:
        search = problem_of(run).bayesian(run.wildcards.method, int(run.wildcards.seed), source, folder / "turbo.npz")
        search.save(run.output[0])
