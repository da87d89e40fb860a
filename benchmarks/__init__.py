"""Timings and accuracy against peers."""
