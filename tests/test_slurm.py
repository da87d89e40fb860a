"""The tiny study on a real Slurm."""

import os

import pytest

from mobcore.api import Results
from tests.running import numbers, run
from tests.tiny import FIXED, POLICY, RESULTS, SEARCH, write_study


@pytest.mark.skipif("SLURM_CONF" not in os.environ, reason="needs tests/with_slurm.sh")
def test_slurm_gives_the_same_numbers(request, tmp_path):
    scores, options = "evaluations/ground/rlf-w9/30", "--slurm-status-command squeue --retries 0"
    options += " --slurm-init-seconds-before-status-checks 1"
    targets = [f"{RESULTS}/{name}" for name in (f"{scores}/searches.npz", f"{scores}/ppo.npz", FIXED)]
    write_study(tmp_path, speeds_kmh=[30], unseen_routes=[])
    assert run(tmp_path, *targets, "--profile", "slurm", *options.split()).count("submitted with SLURM jobid") > 10
    study = request.getfixturevalue("study")
    there, here = (Results.load(*(folder / name for name in targets)).counts for folder in (tmp_path, study))
    assert there.equals(here.query("routes == 'tuned' and speed_kmh == 30").reset_index(drop=True))
    for name in (SEARCH, POLICY):
        assert numbers(tmp_path / RESULTS / name) == numbers(study / RESULTS / name)
