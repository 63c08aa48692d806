"""Subset marginals, exponent maps, Bayes factors and independence tests."""
