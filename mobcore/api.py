"""The Python interface, described in docs/extending.md. Importing it loads neither Sionna, Torch nor Ray."""

from mobcore.channel.cube import Cube
from mobcore.channel.trace import trace_cube
from mobcore.config.ppo import Agent, PortableAgent, Training
from mobcore.config.searches import Box, Tune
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
from mobcore.evaluation.kpis import objective
from mobcore.evaluation.replay import replay
from mobcore.evaluation.results import Results, summarise
from mobcore.learning.actor import Actor, load_policy
from mobcore.learning.env import ENV_ID
from mobcore.learning.training import train
from mobcore.search.handovers import Problem
from mobcore.search.problem import Grid, Scorer
from mobcore.search.record import Search
from mobcore.search.suggest import read_trials, suggest
from mobcore.search.tune import Tuner, changes

__all__ = [
    "A3",
    "ENV_ID",
    "Actor",
    "Agent",
    "Batch",
    "Box",
    "Cube",
    "Decision",
    "EpisodeSet",
    "Grid",
    "InputError",
    "Outcome",
    "PortableAgent",
    "Problem",
    "Results",
    "Rules",
    "Scorer",
    "Search",
    "Settings",
    "Study",
    "Training",
    "Tune",
    "Tuner",
    "Turbo",
    "changes",
    "drive",
    "load_policy",
    "objective",
    "read_study",
    "read_trials",
    "replay",
    "simulate",
    "suggest",
    "summarise",
    "trace_cube",
    "train",
]
