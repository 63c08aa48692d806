"""Independence statements: reading them from a graph, and weighing them against data as it grows."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from egviz.data.simulate import dependent_network
from egviz.families.search import compare
from egviz.graphs.conditions import violations
from egviz.graphs.essential import completion
from egviz.graphs.figure1 import FIGURE_1
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.separation import Independence, Path, d_separated, implications, paths_between
from egviz.plots.marks import PLAIN, Marks
from egviz.scores.bdeu import BDeu
from egviz.scores.comparison import BANDS
from egviz.scores.subset import SubsetScore
from egviz.teaching.feedback import Feedback, Options, signed

STRONG = next(floor for floor, name in BANDS if name == "strong")
SIZES = (10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 20_000, 50_000, 100_000)
STEPS = {name: compare(FIGURE_1["G"], graph) for name, graph in FIGURE_1.items() if name != "G"}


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
    return Tested(statement, -score.dependence(statement))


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


@lru_cache(maxsize=64)
def evidence_curves(truth: str, seed: int = 0) -> dict[str, dict[int, float]]:
    """The log Bayes factor of G1, G2 and G3 against G, on the first rows of one long sample from `truth`."""
    network = dependent_network(FIGURE_1[truth], seed)
    scores = {rows: BDeu(network.sample(rows, seed)) for rows in SIZES}
    return {
        name: {rows: score(step.h) - score(step.g) for rows, score in scores.items()}
        for name, step in STEPS.items()
    }


def statement_options(wanted: str) -> Options:
    """Which of the three graphs tests the statement that `wanted` tests?"""
    options = {}
    for name, step in STEPS.items():
        (test,) = step.tests
        colliders = [v for v in "ad" if v not in test.given]
        options[name] = Feedback(
            test == STEPS[wanted].tests[0],
            f"{name} tests {test}. Its arrows meet head to head at {' and '.join(colliders)}, and "
            "conditioning on a collider would open a path from b to c.",
        )
    return options


def forecast_options(truth: str, seed: int, now: int, later: int) -> Options:
    """From the evidence for a true statement on `now` rows, what will it be on `later` rows?"""
    curve, factor = evidence_curves(truth, seed)[truth], later // now
    # Each free parameter that the statement saves is worth half the logarithm of the sample size.
    saved = 2 ** len(STEPS[truth].tests[0].given)
    guesses = {
        "About the same": curve[now],
        "A few units more": curve[now] + saved / 2 * math.log(factor),
        f"About {factor} times as much": curve[now] * factor,
    }
    nearest = min(guesses, key=lambda guess: abs(guesses[guess] - curve[later]))
    reason = (
        f"It goes from {signed(curve[now])} to {signed(curve[later])}. The simpler model wins only by the "
        f"{saved} parameters it saves, each worth about ½ log N."
    )
    return {guess: Feedback(guess == nearest, reason) for guess in guesses}
