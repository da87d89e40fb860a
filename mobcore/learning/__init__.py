"""The Gymnasium environment and PPO."""
