"""PPO."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from mobcore.config.base import Section


class Agent(Section):
    """What an agent sees, when it is asked, and how it learns. The defaults are the paper's."""

    observation: Literal["paper", "signals"] = "paper"
    """The paper's state, with street and cell ids; or signal differences, trends and link quality."""
    history: NonNegativeInt = 3
    """Earlier serving cells in the paper's state."""
    skip_db: NonNegativeFloat | None = None
    """The UE stays, unasked, while it is busy or its candidate is this much weaker than its cell."""
    outage_cost: NonNegativeFloat = 0.0
    """Added to Eq. 10 in training: failures that a second of outage is worth."""
    handover_cost: NonNegativeFloat = 0.0
    """Added likewise: failures that a handover is worth."""
    actor: list[PositiveInt] = Field(default=[256, 128, 256], min_length=1)
    """Widths of the actor's hidden layers."""
    critic: list[PositiveInt] = Field(default=[64, 64, 64], min_length=1)
    """Widths of the critic's."""
    learning_rate: NonNegativeFloat = 1e-4
    """Adam's step size."""
    discount: float = Field(default=0.95, gt=0, le=1)
    """For each step."""
    clip: PositiveFloat = 0.2
    """The clip of Eq. 11."""
    entropy_bonus: NonNegativeFloat = 0.002
    """Weight of the entropy in Eq. 12."""


class PortableAgent(Agent):
    """The agent that moves to streets and cities it never saw."""

    observation: Literal["paper", "signals"] = "signals"
    """Signal differences, trends and link quality; or the paper's state, with street and cell ids."""
    skip_db: NonNegativeFloat | None = 3.0
    """Most outputs have nothing to decide, so the UE is asked only about a candidate within this of its cell."""
    outage_cost: NonNegativeFloat = 1.0
    """Failures that a second of outage is worth in training, since Eq. 10 alone rewards dropped calls."""
    handover_cost: NonNegativeFloat = 0.02
    """Failures that a handover is worth in training, since Eq. 10 alone makes them free."""


class Training(Section):
    """The budget of one training run."""

    iterations: PositiveInt = 40
    """Each samples a batch and learns from it."""
    envs: PositiveInt = 128
    """UEs stepped together."""
    steps: int = Field(default=64, ge=2)
    """Steps of each UE in a batch."""
    epochs: PositiveInt = 2
    """Passes over each batch."""
    minibatch: PositiveInt = 512
    """Steps in each gradient update."""
    gae_lambda: float = Field(default=0.8, ge=0, le=1)
    """Of the advantage estimate."""
    check_every: PositiveInt = 4
    """Iterations between checkpoints, each scored on selection episodes; the best is kept."""


class Ppo(Section):
    """The two arms of section IV."""

    seeds: list[NonNegativeInt] = Field(default=[0, 1, 2], min_length=1)
    """Each training runs once for each."""
    training: Training = Training()
    """The budget of one run."""
    agent: PortableAgent = PortableAgent()
    """The method `ppo`."""
    paper_agent: Agent | None = Agent()
    """The method `ppo_paper`; null leaves it out."""
