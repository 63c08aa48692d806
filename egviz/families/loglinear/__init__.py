"""Hierarchical log-linear models under the generalised hyper Dirichlet prior."""
