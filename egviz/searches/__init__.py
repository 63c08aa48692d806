"""Spaces of models, the methods that search them, and the posterior. Nothing here knows a family."""

from egviz.searches.method import METHODS
from egviz.searches.methods import exact, local, mc3, moss

METHODS.update(
    (method.key, method())
    for method in (exact.Auto, exact.Exact, local.Greedy, moss.Moss, local.Sss, mc3.Mc3)
)
