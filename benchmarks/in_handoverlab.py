"""Runs in HandoverLab's environment: replay traces under many A3 settings, and print the CPU seconds as JSON."""

import json
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from handoverlab.config import Scenario
from handoverlab.mapfile import map_from_raster
from handoverlab.simulate import run_world
from handoverlab.world import build_world

stored = np.load(sys.argv[1])
gain_db, folder = stored["gain_db"], Path(sys.argv[1]).parent
ues, steps, cells = gain_db.shape
sites = np.column_stack([np.linspace(-steps / 3, steps / 3, cells), np.zeros(cells)])
# A radio map whose x is the time step and whose y is the UE.
map_from_raster(str(folder / "map.npz"), -(steps // 2), -(ues // 2), 1, gain_db, sites)
base = Scenario()
scenario = replace(
    base,
    layout=replace(base.layout, kind="open_area", sites=tuple(map(tuple, sites)), area_m=(steps - 2, ues - 2)),
    radio=replace(
        base.radio,
        map_file=str(folder / "map.npz"),
        bandwidth_mhz=10,
        tx_power_dbm=46,
        bs_gain_db=0,
        noise_figure_db=0,
        isolation=1,
        time_var_db=0,
        l1_error_db=1.22,
    ),
    protocol=replace(base.protocol, step_s=0.04, l1_period_s=0.2, report_interval_s=0.2, qin_window_s=0.08),
    mobility=replace(base.mobility, users=ues),
    run=replace(base.run, duration_s=steps * 0.04, warmup_s=0, backend=sys.argv[2]),
)
world = build_world(scenario, 0)
world.x, world.y = (
    grid + 0.01 for grid in np.meshgrid(np.arange(steps) - steps // 2, np.arange(ues) - ues // 2, indexing="ij")
)
rules = [
    {"rule": "a3", "name": f"{offset_db} {ttt_ms}", "off_db": offset_db, "ttt_s": ttt_ms / 1000}
    for offset_db, ttt_ms in stored["settings"].tolist()
]
run_world(world, rules[:2])  # compiles, if anything does
started_s = time.process_time()
results = run_world(world, rules)
cpu_s, radio_s = time.process_time() - started_s, results[0].timing["radio_s"]
handovers = sum(result.metrics["attempts_pm"] * result.metrics["ue_minutes"] for result in results)
print(json.dumps({"replay_s": cpu_s - radio_s, "radio_s": radio_s, "handovers": round(handovers)}))
