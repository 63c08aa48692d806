"""Immutable mixed graphs, Theorem 1, equivalence classes and separation."""
