"""Trace one route through a Mitsuba scene into a Zarr cube."""

import argparse
import os


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--scene", required=True, metavar="XML", help="a Mitsuba scene with radio materials")
    parser.add_argument("--cells", required=True, metavar="CSV", help="the cell table")
    parser.add_argument("--route", required=True, metavar="FILE", help="a CSV of positions, or GeoJSON or GPX")
    parser.add_argument("--out", required=True, metavar="ZARR", help="the cube to write")
    parser.add_argument("--config", metavar="YAML", help="settings under radio, tracing and antennas")
    parser.add_argument("--threads", type=int, default=os.cpu_count(), help="by default, one for each core")


def run(args: argparse.Namespace) -> None:
    from mobcore.channel.trace import trace_cube
    from mobcore.config.study import read_study

    statistics = trace_cube(args.scene, args.cells, args.route, args.out, read_study(args.config), max(args.threads, 1))
    print(
        f"{args.out}: {statistics['no_path_share']:.1%} of links have no path; on links that matter, "
        f"dropped paths carry at most {statistics['dropped_share_max']:.2%} of the power"
    )
