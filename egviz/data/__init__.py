"""Coded tables, counting and simulation."""
