"""Clocks and printing for all benchmarks."""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

MOBCORE = [sys.executable, "-m", "mobcore"]
# A child's peak memory starts at its parent's, so a small process stands between.
_METER = """
import os, sys, time
started_s = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - started_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(bool(status))
"""


class Usage(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


def cpu_s(action: Callable[[], Any]) -> tuple[float, Any]:
    started_s = time.process_time()
    result = action()
    return time.process_time() - started_s, result


def command(*words: str | Path, cwd: Path | None = None) -> Usage:
    """Run a command quietly, and measure it with its children."""
    done = subprocess.run([sys.executable, "-S", "-c", _METER, *words], cwd=cwd, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{words} failed:\n{done.stderr[-2000:]}")
    return Usage(*map(float, done.stdout.splitlines()[-1].split()))


def _text(value: Any) -> str:
    if isinstance(value, str) or pd.isna(value):
        return value if isinstance(value, str) else ""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def show(title: str, rows: list[dict[str, Any]]) -> None:
    print(
        f"\n## {title}\n\n{pd.DataFrame(rows).map(_text).to_markdown(index=False, disable_numparse=True)}", flush=True
    )
