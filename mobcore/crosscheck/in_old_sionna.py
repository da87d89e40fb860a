"""Runs in the sionna019 environment: PLAN.npz names a scene, sites and points, and GAINS.npy takes their gains."""

import sys

import numpy as np
from sionna import rt

plan = np.load(sys.argv[1])
scene = rt.load_scene(str(plan["scene"]))
scene.frequency = float(plan["frequency_hz"])
scene.tx_array = scene.rx_array = rt.PlanarArray(1, 1, 0.5, 0.5, "iso", "V")
for index, point_m in enumerate(plan["points_m"]):
    scene.add(rt.Receiver(f"point{index}", point_m))
gains = []
for site_m in plan["sites_m"]:
    scene.add(rt.Transmitter("site", site_m))
    paths = scene.compute_paths(max_depth=int(plan["max_depth"]), num_samples=int(plan["rays"]), ris=False)
    gains.append((abs(paths.a.numpy()) ** 2).reshape(len(plan["points_m"]), -1).sum(1))
    scene.remove("site")
np.save(sys.argv[2], np.transpose(gains))
