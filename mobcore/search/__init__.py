"""Searches for tilts and handover settings."""
