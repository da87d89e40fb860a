"""Clocks and printing for all benchmarks."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

MOBCORE = [sys.executable, "-m", "mobcore"]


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
    started_s = time.perf_counter()
    process = subprocess.Popen(words, cwd=cwd, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    errors = process.stderr.read() if process.stderr else ""
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{words} failed:\n{errors[-2000:]}")
    return Usage(time.perf_counter() - started_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def _text(value: Any) -> str:
    if isinstance(value, str) or pd.isna(value):
        return value if isinstance(value, str) else ""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def show(title: str, rows: list[dict[str, Any]]) -> None:
    print(
        f"\n## {title}\n\n{pd.DataFrame(rows).map(_text).to_markdown(index=False, disable_numparse=True)}", flush=True
    )
