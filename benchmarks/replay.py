"""The engine against HandoverLab: 81 settings on the same 30-cell traces, one core each."""

import itertools
import json
import subprocess
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

from benchmarks.common import cpu_s, show
from mobcore.config.engine import Measurement
from mobcore.config.radio import Radio
from mobcore.config.searches import Box
from mobcore.engine.settings import Settings
from mobcore.engine.simulate import Simulator
from mobcore.engine.state import Rules
from mobcore.episodes.signals import EpisodeSet, measure
from mobcore.legal import within
from mobcore.provision import provide_environment

CELLS = 30


def traces_db(ues: int, steps: int, rng: np.random.Generator, cells: int = CELLS) -> np.ndarray:
    """[ue, step, cell] at 30 km/h and 40 ms: cells 250 m apart, with 6 dB of shadowing over 20 m and 2 dB of fading."""
    side = int(np.ceil(cells**0.5))
    sites_m = 250 * (np.column_stack(np.divmod(np.arange(cells), side)) + rng.uniform(0.2, 0.8, (cells, 2)))
    heading = rng.uniform(0, 2 * np.pi, (ues, 1))
    moves_m = np.arange(steps)[:, None] / 3 * np.stack([np.cos(heading), np.sin(heading)], -1)
    size_m = sites_m.max(0)
    ues_m = abs((rng.random((ues, 1, 2)) * size_m + moves_m) % (2 * size_m) - size_m)
    distance_m = np.hypot(np.hypot(*np.moveaxis(ues_m[:, :, None] - sites_m, -1, 0)), 25)
    memory = np.exp(-1 / 60)
    shadowing_db = lfilter([6 * (1 - memory**2) ** 0.5], [1, -memory], rng.standard_normal(distance_m.shape), axis=1)
    return -15.3 - 37.6 * np.log10(distance_m) + shadowing_db + rng.normal(0, 2, distance_m.shape)


def episodes_of(gain_db: np.ndarray, rng: np.random.Generator) -> EpisodeSet:
    radio, measurement, parts = Radio(), Measurement(error_db=1.22), []
    for trace_db in gain_db:
        mw = 10 ** ((trace_db + 46) / 10)
        rsrp_mw, power = mw * 10 ** (radio.element_share_db / 10), mw * 10 ** (-radio.noise_dbm / 10)
        signals = measure(rsrp_mw, power, 40, measurement, 1, rng)
        row = {"route": "", "speed_kmh": 30.0, "distance_km": len(mw) / 3000, "start_s": 0.0, "first_cell": -1}
        parts.append((signals, np.zeros((len(signals.total), 2)), row))
    return EpisodeSet.join([f"C{cell}" for cell in range(gain_db.shape[2])], parts)


def compare(ues: int, seconds: int, scratch: Path) -> dict[str, float]:
    rng, box = np.random.default_rng(ues), Box()
    gain_db = traces_db(ues, seconds * 25, rng)
    settings = list(itertools.product(within("a3_offset_db", box.a3_offset_db), within("ttt_ms", box.ttt_ms)))
    Simulator(episodes_of(gain_db[:1], rng), Rules.of()).run(Settings.uniform(CELLS, 0, 0))
    filter_s, episodes = cpu_s(lambda: episodes_of(gain_db, rng))
    simulator = Simulator(episodes, Rules.of())
    replay_s, results = cpu_s(lambda: [simulator.run(Settings.uniform(CELLS, *setting)) for setting in settings])
    np.savez(scratch / "traces.npz", gain_db=gain_db, settings=settings)
    script = Path(__file__).with_name("in_handoverlab.py")
    run = [provide_environment("handoverlab"), script, scratch / "traces.npz"]
    backends = [json.loads(subprocess.check_output([*run, backend])) for backend in ("numpy", "numba")]
    theirs = min(backends, key=lambda result: result["replay_s"])
    ue_s = ues * seconds * len(settings)
    return {
        "UEs": ues,
        "seconds": seconds,
        "HandoverLab (UE-s per CPU s)": ue_s / theirs["replay_s"],
        "mobcore (UE-s per CPU s)": ue_s / replay_s,
        "ratio": theirs["replay_s"] / replay_s,
        "HandoverLab's radio (s)": theirs["radio_s"],
        "mobcore's filtering (s)": filter_s,
        "ratio with both": (theirs["replay_s"] + theirs["radio_s"]) / (replay_s + filter_s),
        "HandoverLab's handovers": theirs["handovers"],
        "mobcore's handovers": sum(result["handovers"].sum() for result in results),
    }


def main(scratch: Path, data: Path) -> None:
    show(
        "Replay, against the faster of HandoverLab's two backends",
        [compare(ues, seconds, scratch) for ues, seconds in ((20, 60), (100, 120))],
    )
