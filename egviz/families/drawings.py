"""Which family's model a drawing is, for work that does not record its family."""

from collections.abc import Sequence
from typing import NamedTuple

from egviz.families.essential.family import ESSENTIAL
from egviz.families.family import Family
from egviz.families.gaussian.family import GAUSSIAN
from egviz.families.loglinear.family import GRAPHICAL, HIERARCHICAL
from egviz.families.loglinear.model import LogLinearModel
from egviz.graphs.conditions import is_essential
from egviz.graphs.essential import completion
from egviz.graphs.mixed import MixedGraph


class Drawn(NamedTuple):
    """A model as a family and its text. `essential` is its class, where it has one."""

    family: Family
    text: str
    essential: MixedGraph | None = None


def drawn_model(
    graph: MixedGraph, generators: Sequence[Sequence[str]] | None, undirected: bool, measurements: bool
) -> Drawn | None:
    """Lines that are no essential graph are a model only if they were drawn as `undirected`."""
    if generators is not None:
        return Drawn(HIERARCHICAL, str(LogLinearModel.build(graph.nodes, generators)))
    # A DAG has the score of its class.
    if essential := graph if is_essential(graph) else None if graph.lines else completion(graph):
        return Drawn(ESSENTIAL, str(essential), essential)
    if graph.arrows or not undirected:
        return None
    return Drawn(GAUSSIAN if measurements else GRAPHICAL, str(graph))


def common_family(before: Drawn, after: Drawn) -> Family | None:
    """A family that holds both models, in which what they share cancels."""
    if before.family is after.family:
        return after.family
    if any(model.essential and model.essential.arrows for model in (before, after)):
        return None
    return next(family for family in (HIERARCHICAL, GRAPHICAL, GAUSSIAN) if family in (before[0], after[0]))
