"""Compare the model with the logs."""

from mobcore.channel.cube import Cube
from mobcore.config.radio import Radio
from mobcore.evaluation.calibration import calibrate
from mobcore.inputs.tables import read_own_table, write_table
from mobcore.job import job

with job(globals()) as run:
    measured_dbm = read_own_table(run.input.measured).pivot(index="spot", columns="cell", values="rsrp_dbm")
    write_table(calibrate(measured_dbm, Cube(run.input.cube), run.section(Radio)), run.output[0])
