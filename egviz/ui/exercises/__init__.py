"""Seeded exercises that a link reproduces."""
