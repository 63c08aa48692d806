"""The verdict on an answer, and the wording that verdicts share."""

from collections.abc import Iterable
from dataclasses import dataclass

from egviz.graphs.mixed import MixedGraph
from egviz.plots.marks import PLAIN, Marks

ROMAN = {1: "(i)", 2: "(ii)", 3: "(iii)", 4: "(iv)"}


@dataclass(frozen=True)
class Feedback:
    """Whether an answer is right, why, and what to light up in the picture."""

    right: bool
    reason: str
    marks: Marks = PLAIN


Options = dict[str, Feedback]
"""The answers to a multiple-choice question, each with its verdict."""


def edge_list(graph: MixedGraph) -> str:
    return ", ".join(map(str, graph.edges)) or "no edges"


def braces(names: Iterable[str]) -> str:
    return "{" + ", ".join(names) + "}"


def signed(value: float) -> str:
    return f"{value:+z,.2f}".replace("-", "−")


def percent(probability: float) -> str:
    """Rounding never turns a possibility into 0% or 100%."""
    if probability in (0, 1):
        return f"{probability:.0%}"
    if probability < 0.001:
        return "under 0.1%"
    return "over 99.9%" if probability > 0.999 else f"{probability:.1%}"
