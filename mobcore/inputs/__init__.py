"""Readers of users' tables, routes and logs."""
