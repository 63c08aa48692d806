"""Subset marginals and their kernels, exponent maps, Bayes factors and independence tests."""
