"""Write kpis.csv."""

from mobcore.evaluation.results import Results
from mobcore.inputs.tables import write_table
from mobcore.job import job

with job(globals()) as run:
    write_table(Results.load(*run.input).kpis(), run.output[0])
