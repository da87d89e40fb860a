"""PPO."""

from mobcore.config.base import Section


class Ppo(Section):
    """Training."""
