"""Validated settings, one module per stage."""
