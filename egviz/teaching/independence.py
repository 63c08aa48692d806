"""Independence statements: reading them from a graph, and weighing them against data."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from egviz.graphs.conditions import violations
from egviz.graphs.essential import completion
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.separation import Independence, Path, d_separated, implications, paths_between
from egviz.plots.marks import PLAIN, Marks
from egviz.scores.comparison import BANDS
from egviz.scores.exponents import statement_exponents
from egviz.scores.subset import SubsetScore
from egviz.teaching.feedback import Feedback, signed

STRONG = next(floor for floor, name in BANDS if name == "strong")


class Tested(NamedTuple):
    statement: Independence
    log_bayes_factor: float

    @property
    def refuted(self) -> bool:
        return self.log_bayes_factor <= -STRONG

    @property
    def verdict(self) -> str:
        return "refuted" if self.refuted else "supported" if self.log_bayes_factor > 0 else "doubtful"


def every_statement(names: Sequence[str]) -> Iterator[Independence]:
    """Each a ⫫ b | S on a few variables, small S first."""
    for size in range(len(names) - 1):
        for a, b in combinations(names, 2):
            for given in combinations([name for name in names if name not in (a, b)], size):
                yield Independence(a, b, frozenset(given))


def holds(graph: MixedGraph, statement: Independence) -> bool:
    return d_separated(graph, statement.a, statement.b, statement.given)


def only_in(graph: MixedGraph, other: MixedGraph) -> list[Independence]:
    """The statements that `graph` implies and `other` does not."""
    return [s for s in every_statement(graph.nodes) if holds(graph, s) and not holds(other, s)]


def weigh(statement: Independence, score: SubsetScore) -> Tested:
    """The log Bayes factor for a statement, against the saturated model of its variables."""
    names = (statement.a, statement.b, *sorted(statement.given))
    return Tested(statement, score.log_product(statement_exponents([(0, 1, (1 << len(names)) - 4)]), names))


def weigh_implications(graph: MixedGraph, score: SubsetScore) -> list[Tested]:
    """A graph's implications, the one that the data like least first."""
    return sorted((weigh(s, score) for s in implications(graph)), key=lambda tested: tested.log_bayes_factor)


def path_marks(paths: Iterable[Path], statement: Independence) -> Marks:
    """Open paths thick, and the edges that lie only on blocked ones dashed."""
    marks = Marks(shaded=tuple((name,) for name in sorted(statement.given)))
    for path in sorted(paths, key=lambda path: path.open):
        marks = marks.plus("added" if path.open else "removed", edges=path.edges)
    return marks.plus("support", statement.given).plus("selected", (statement.a, statement.b))


def check_separated(graph: MixedGraph, tried: Independence, goal: Independence) -> Feedback:
    """Whether `tried` separates the goal's two vertices, keeping all that the goal gives."""
    if {tried.a, tried.b} != {goal.a, goal.b}:
        return Feedback(False, f"The task is about {goal.a} and {goal.b}: choose those two.")
    if missing := sorted(goal.given - tried.given):
        return Feedback(False, f"{missing[0]} is known, so it has to stay in the conditioning set.")
    paths = paths_between(graph, tried.a, tried.b, tried.given)
    if paths and paths[0].open:
        return Feedback(False, f"{paths[0]} is still open: {paths[0].reason}.")
    stops = " and ".join(f"one at {path.blockers[0]}" for path in paths)
    return Feedback(True, f"Every path is blocked, {stops}. So {tried.in_words()}.")


def why_no_class(graph: MixedGraph) -> str:
    """Why a drawing that `completion` refuses stands for no DAG."""
    return f"No DAG fits this drawing. {violations(graph)[0]}"


def check_unrefuted(graph: MixedGraph, score: SubsetScore, most_edges: int) -> Feedback:
    """Whether a small enough graph implies nothing that the data speak strongly against."""
    if completion(graph) is None:
        return Feedback(False, why_no_class(graph))
    if len(graph.edges) > most_edges:
        return Feedback(
            False,
            f"That takes {len(graph.edges)} edges, and {most_edges} are enough. "
            "A graph with every edge is never refuted, because it claims nothing.",
        )
    tested = weigh_implications(graph, score)
    worst, weight = tested[0].statement, signed(tested[0].log_bayes_factor)
    if tested[0].refuted:
        return Feedback(
            False,
            f"The graph implies {worst}, and the data refute it: log Bayes factor {weight}.",
            PLAIN.plus("witness", (worst.a, worst.b)),
        )
    return Feedback(True, f"All {len(tested)} implications survive. The shakiest is {worst}, at {weight}.")
