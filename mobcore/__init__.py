"""Tune cellular handovers for a real place. The Python interface is `mobcore.api`."""
