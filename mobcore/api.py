"""The Python interface, described in docs/extending.md. Importing it loads neither Sionna, Torch nor Ray."""

from mobcore.channel.cube import Cube
from mobcore.channel.trace import trace_cube
from mobcore.config.ppo import Agent, PortableAgent, Training
from mobcore.config.study import Study, read_study
from mobcore.config.turbo import Turbo
from mobcore.engine.batch import Batch, Decision
from mobcore.engine.policies import A3
from mobcore.engine.settings import Settings
from mobcore.engine.simulate import Outcome, simulate
from mobcore.engine.state import Rules
from mobcore.episodes.drives import drive
from mobcore.episodes.signals import EpisodeSet
from mobcore.errors import InputError
from mobcore.evaluation.replay import replay
from mobcore.evaluation.results import Results, summarise
from mobcore.learning.actor import Actor, load_policy
from mobcore.learning.env import ENV_ID
from mobcore.learning.training import train
from mobcore.optim.space import Space
from mobcore.search.handovers import Problem
from mobcore.search.record import Search
from mobcore.search.suggest import read_trials, suggest
from mobcore.search.tune import Tuner, changes

__all__ = [
    "A3",
    "ENV_ID",
    "Actor",
    "Agent",
    "Batch",
    "Cube",
    "Decision",
    "EpisodeSet",
    "InputError",
    "Outcome",
    "PortableAgent",
    "Problem",
    "Results",
    "Rules",
    "Search",
    "Settings",
    "Space",
    "Study",
    "Training",
    "Tuner",
    "Turbo",
    "changes",
    "drive",
    "load_policy",
    "read_study",
    "read_trials",
    "replay",
    "simulate",
    "suggest",
    "summarise",
    "trace_cube",
    "train",
]
