import fcntl
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from tests.running import run
from tests.tiny import write_study

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """Slurm mostly waits, and much waits for the study, so those two start first and the study's other users last."""
    first = {"test_slurm.py": -2, "test_faults.py": -1}
    items.sort(key=lambda item: first.get(item.path.name, "study" in item.fixturenames))


@pytest.fixture(scope="session")
def shared():
    """Other people's data, which lies beside the checkout and is never committed."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("../shared is absent")
    return folder


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """The finished tiny study, in a folder with a space and a long path. Workers share it."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    folder = base / ("my study " + "x" * 100)
    with (base / "study.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "finished").exists():
            run(write_study(folder))
            (folder / "finished").touch()
    return folder


@pytest.fixture
def copy(study, tmp_path):
    return shutil.copytree(study, tmp_path / "copy")
