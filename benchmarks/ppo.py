"""The vectorised environment alone, and training against RLlib's default sampling on the single environment."""

from argparse import Namespace
from pathlib import Path

import gymnasium as gym
import numpy as np

from benchmarks.common import cpu_s, show
from mobcore.api import ENV_ID, Agent, EpisodeSet, PortableAgent, Training
from mobcore.learning.offline_ray import local_cluster
from mobcore.learning.rllib import build, paper_config

AGENTS = {"paper": Agent(), "signals": Agent(observation="signals"), "signals, skipping": PortableAgent()}


def _stepping(episodes: EpisodeSet, name: str, envs: int) -> dict[str, object]:
    env = gym.make_vec(ENV_ID, envs, episodes=episodes, agent=AGENTS[name], random_start=True)
    actions = (np.random.default_rng(0).random((2_000_000 // envs, envs)) < 0.05).astype(int)
    env.reset(seed=0)
    env.step(actions[0])
    time_s = cpu_s(lambda: [env.step(row)[1] for row in actions])[0]
    return {"observation": name, "copies": envs, "steps per CPU s": actions.size / time_s}


def _training(path: Path, period_s: float) -> list[dict[str, object]]:
    """All arms learn from batches of one size, in the same minibatches and epochs, after an iteration to warm up."""
    training, rates = Training(), {}
    with local_cluster(0):
        stock = paper_config(Agent(), training, {"episodes": path}, 0)
        stock = stock.reporting(min_time_s_per_iteration=0).build_algo()
        stock.training_step()
        time_s = cpu_s(lambda: [stock.training_step() for _ in range(2)])[0]
        rates["RLlib's sampling, paper"] = 2 * training.envs * training.steps * period_s / time_s
        for name in ("paper", "signals, skipping"):
            ours = build(AGENTS[name], training, {"episodes": path, "agent": AGENTS[name]}, 0)
            ours.learn([0])
            time_s, ue_s = cpu_s(lambda ours=ours: sum(ours.learn([step])["ue_s"] for step in range(1, 11)))
            rates[f"mobcore, {name}"] = ue_s / time_s
    slowest = next(iter(rates.values()))
    return [{"training": name, "UE-s per CPU s": rate, "ratio": rate / slowest} for name, rate in rates.items()]


def main(scratch: Path, args: Namespace) -> None:
    path = args.study.resolve() / "episodes" / "ground" / "tuned-search-30.npz"
    episodes = EpisodeSet.load(path)
    show("The environment alone", [_stepping(episodes, name, envs) for name in AGENTS for envs in (128, 1024)])
    show("Sampling and learning", _training(path, episodes.period_ms / 1000))
