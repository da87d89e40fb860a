"""Turn the logs into episodes."""

import json
from pathlib import Path

import numpy as np

from mobcore.config.engine import Measurement
from mobcore.config.logs import LogReading
from mobcore.config.radio import Radio
from mobcore.episodes.recorded import Recording, held_out, replayable
from mobcore.inputs.logs import read_log
from mobcore.job import job

with job(globals()) as run:
    reading, measurement = run.section(LogReading, "log_reading"), run.section(Measurement)
    recording, rng = Recording([*map(read_log, run.input)], reading), np.random.default_rng(run.settings["seed"])
    parts = [*held_out(recording, reading.block_s, len(run.output.splits)), recording.stretches]
    for stretches, path in zip(parts, [*run.output.splits, run.output.whole], strict=True):
        replayable(recording, measurement, run.section(Radio), rng, stretches).save(path)
    notes = recording.notes(measurement, run.settings["handover"]["ping_pong_ms"])
    facts = {"notes": notes, "origin": recording.origin, "observed": recording.observed_changes().to_dict("list")}
    Path(run.output.recording).write_text(json.dumps(facts))
