"""Write the report."""

from mobcore.evaluation.jobs import rules_of, tests_of
from mobcore.job import job
from mobcore.report.jobs import context_of
from mobcore.report.page import write_report
from mobcore.search.evidence import Evidence

with job(globals()) as run:
    tests = [episodes for _, episodes in tests_of(run)]
    write_report(Evidence.load(run.input.evidence), tests, rules_of(run), context_of(run), *run.output)
