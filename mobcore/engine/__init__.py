"""The handover simulator and its policies."""
