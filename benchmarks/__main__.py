"""Run the benchmarks, and print their tables as Markdown."""

import argparse
import importlib
import os
import tempfile
from pathlib import Path

NAMES = ("replay", "tracing", "turbo", "ppo", "features", "scale")

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)}; by default all")
parser.add_argument("--data", type=Path, default=Path("../shared"), help="the folder that holds reference/channel")
args = parser.parse_args()
if unknown := set(args.names) - set(NAMES):
    parser.error(f"there is no benchmark {unknown.pop()}")
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
for name in args.names or NAMES:
    with tempfile.TemporaryDirectory() as scratch:
        importlib.import_module(f"benchmarks.{name}").main(Path(scratch), args.data.resolve())
