"""Make one figure or table from the evaluations."""

from mobcore.evaluation.results import Results
from mobcore.experiments import Experiments
from mobcore.figures import claims, comparisons, curves, distributions, tables
from mobcore.job import job

with job(globals()) as run:
    name = run.wildcards.result
    make = next(
        vars(module)[name] for module in (claims, comparisons, curves, distributions, tables) if name in vars(module)
    )
    result = make(Results.load(*run.input), Experiments(**run.settings["experiments"]))
    result.save(*run.output, note=run.settings["budget_note"])
