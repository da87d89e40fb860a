"""What Snakemake recorded of a finished study's costly rules."""

from argparse import Namespace
from pathlib import Path

import pandas as pd

from benchmarks.common import show


def usage_by_rule(results: Path) -> pd.DataFrame:
    folder = results / "benchmarks"
    jobs = pd.concat(
        pd.read_csv(path, sep="\t").assign(rule=path.relative_to(folder).parts[0].removesuffix(".tsv"))
        for path in folder.rglob("*.tsv")
    )
    columns = {"jobs": ("s", "size"), "all (s)": ("s", "sum"), "longest (s)": ("s", "max")}
    return jobs.groupby("rule").agg(**columns, **{"peak (MB)": ("max_rss", "max")})


def main(scratch: Path, args: Namespace) -> None:
    table = usage_by_rule(args.study).sort_values("all (s)", ascending=False)
    show(f"The rules of {args.study.name}", table.reset_index().to_dict("records"))
