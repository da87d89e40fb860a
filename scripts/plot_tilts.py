"""Draw the tilts."""

from mobcore.figures.maps import tilts
from mobcore.frames import load_frames
from mobcore.job import job

with job(globals()) as run:
    tilts(*load_frames(run.input[0], "tilts").values()).save(*run.output, note=run.settings["budget_note"])
