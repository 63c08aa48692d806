"""The kinds of exercise, each able to check an answer, and the three values that reproduce one."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from random import Random
from typing import Self

from egviz.data.simulate import simulate
from egviz.errors import EgvizError
from egviz.graphs.adjustment import some_minimal_sets
from egviz.graphs.classes import class_size
from egviz.graphs.conditions import violations
from egviz.graphs.essential import completion, essential_graph
from egviz.graphs.mixed import Edge, MixedGraph
from egviz.graphs.moves.boundary import boundary_moves
from egviz.graphs.moves.move import Move
from egviz.graphs.separation import Independence, paths_between
from egviz.plots.formulas import cancelled_text
from egviz.plots.marks import PLAIN
from egviz.scores.bdeu import BDeu
from egviz.scores.comparison import weigh_move
from egviz.teaching.atlas import shortest_route
from egviz.teaching.causes import back_door, check_adjustment
from egviz.teaching.exercises.draws import Draws
from egviz.teaching.feedback import Feedback, Options, signed
from egviz.teaching.independence import every_statement, holds, only_in, path_marks, weigh, why_no_class
from egviz.teaching.validity import condition_options, immoralities, why_directed

ROWS = 5000
VERTICES = (4, 5)
MAX_SEED = 999_999


def random_dag(rng: Draws, vertices: int) -> MixedGraph:
    """A DAG on a, b, c, ... with about as many arrows as vertices, and no isolated vertex."""
    names = "abcdefgh"[:vertices]
    while True:
        pairs = list(combinations(rng.sample(names, vertices), 2))
        dag = MixedGraph.build(names, rng.sample(pairs, vertices + rng.choice((-1, 0, 1))))
        if all(dag.adj):
            return dag


def random_essential(rng: Draws, vertices: int) -> MixedGraph:
    return essential_graph(random_dag(rng, vertices))


@dataclass(frozen=True)
class Recognise:
    graph: MixedGraph

    @classmethod
    def generate(cls, rng: Draws, vertices: int) -> Self:
        """An essential graph, or a near miss. The fault is drawn first, so that rare ones come up too."""
        fault = rng.choice((0, 0, 1, 2, 3, 4))
        while True:
            graph = random_essential(rng, vertices)
            if not fault:
                return cls(graph)
            for _ in range(2):
                a, b = rng.sample(graph.nodes, 2)
                graph = graph.with_edge(Edge(a, b, rng.random() < 0.5))
                broken = {violation.condition for violation in violations(graph)}
                # A semi-directed cycle seldom comes alone.
                if fault in broken and len(broken) <= 1 + (fault == 1):
                    return cls(graph)

    @property
    def options(self) -> Options:
        return condition_options(self.graph)


@dataclass(frozen=True)
class Complete:
    dag: MixedGraph

    @classmethod
    def generate(cls, rng: Draws, vertices: int) -> Self:
        """A DAG of which some arrows stay and some do not."""
        while True:
            exercise = cls(random_dag(rng, vertices))
            if exercise.solution.arrows and exercise.solution.lines:
                return exercise

    @property
    def solution(self) -> MixedGraph:
        return essential_graph(self.dag)

    def check(self, answer: MixedGraph) -> Feedback:
        solution, answer = self.solution, answer.over(self.dag.nodes)
        wrong = sorted({tuple(sorted(edge[:2])) for edge in set(solution.edges) ^ set(answer.edges)})
        if not wrong:
            meetings = " and ".join(f"{a} → {c} ← {b}" for a, c, b in immoralities(self.dag))
            return Feedback(
                True,
                f"Every equivalent DAG has {meetings}, and whatever that forces. The lines can go either "
                f"way, which makes {class_size(solution)} DAGs.",
            )
        a, b = wrong[0]
        if solution.edge(a, b) and answer.edge(a, b):
            reason = why_directed(solution, a, b)[0]
        else:
            state = "adjacent" if solution.edge(a, b) else "not adjacent"
            reason = f"{a} and {b} are {state} in the DAG, and equivalent DAGs share one skeleton."
        more = f" ({len(wrong) - 1} more to fix.)" if len(wrong) > 1 else ""
        return Feedback(False, reason + more, PLAIN.plus("witness", (a, b), [(a, b)]))


@dataclass(frozen=True)
class NameTheTest:
    """A deletion from the inclusion boundary, and statements on the same pair to choose from."""

    move: Move
    statements: tuple[Independence, ...]

    @classmethod
    def generate(cls, rng: Draws, vertices: int) -> Self:
        """The wrong statements are all false after the move, so that only one answer can be defended."""
        while True:
            graph = random_essential(rng, vertices)
            move = rng.choice([move for move in boundary_moves(graph) if move.removes])
            (test,) = move.tests
            rivals = [s for s in every_statement(graph.nodes) if (s.a, s.b) == (test.a, test.b)]
            false = [s for s in rivals if not holds(move.result, s)]
            if len(false) >= 2:
                offered = {test, *rng.sample(false, min(len(false), 3))}
                return cls(move, tuple(s for s in rivals if s in offered))

    @property
    def graph(self) -> MixedGraph:
        return self.move.result

    @property
    def options(self) -> Options:
        return {str(statement): self._verdict(statement) for statement in self.statements}

    def _verdict(self, statement: Independence) -> Feedback:
        paths = paths_between(self.graph, statement.a, statement.b, statement.given)
        if paths and paths[0].open:
            member = " in one of its DAGs," if self.graph.lines else ""
            reason = f"The new graph does not imply it:{member} {paths[0]} is open, as {paths[0].reason}."
            return Feedback(False, reason, path_marks(paths[:1], statement))
        reason = (
            f"Every path from {statement.a} to {statement.b} is now blocked, and the Bayes factor "
            f"cancels to {cancelled_text(weigh_move(self.move))}."
        )
        return Feedback(True, reason, path_marks((), statement))


@dataclass(frozen=True)
class Reach:
    """`solution` is one shortest path of Perlman's moves."""

    solution: tuple[Move, ...]

    @classmethod
    def generate(cls, rng: Draws, vertices: int) -> Self:
        """The end of a shortest path, itself a shortest path, that both removes and adds edges."""
        while True:
            route = shortest_route(random_essential(rng, vertices), random_essential(rng, vertices))
            last = route[1 - vertices :]
            if len(last) >= 3 and len({move.removes for move in last}) == 2:
                return cls(tuple(last))

    @property
    def start(self) -> MixedGraph:
        return self.solution[0].source

    @property
    def target(self) -> MixedGraph:
        return self.solution[-1].result

    def check(self, moves: Sequence[Move]) -> Feedback | None:
        """The verdict on the moves made so far, or None while there are moves to spare."""
        fewest = len(self.solution)
        if len(moves) < fewest:
            return None
        arrived = moves[-1].result == self.target
        if arrived and len(moves) == fewest:
            kinds = ", ".join(move.kind for move in moves)
            return Feedback(True, f"{kinds}: a search of all routes finds none shorter than these {fewest}.")
        lefts = (len(shortest_route(move.result, self.target)) for move in moves)
        k, left = next((k, left) for k, left in enumerate(lefts, 1) if k + left > fewest)
        opening = f"You arrived in {len(moves)}, but" if arrived else "You are not there yet, and"
        return Feedback(
            False,
            f"{opening} {fewest} moves are enough. The detour began with move {k} ({moves[k - 1]}), "
            f"after which the target was still {left} away.",
        )


@dataclass(frozen=True)
class Hidden:
    """`score` is that of `simulate(solution, ROWS, seed)`."""

    solution: MixedGraph
    seed: int
    score: BDeu

    @classmethod
    def generate(cls, rng: Draws, vertices: int) -> Self:
        """Only a fair sample is set: every test's Bayes factor points the way that the graph says."""
        while True:
            graph, seed = random_essential(rng, vertices), rng.randrange(10**6)
            if not graph.arrows:
                continue
            score = BDeu(simulate(graph, ROWS, seed))
            tests = (weigh(statement, score) for statement in every_statement(graph.nodes))
            if all((weight > 0) == holds(graph, statement) for statement, weight in tests):
                return cls(graph, seed, score)

    def check(self, answer: MixedGraph) -> Feedback:
        """Any DAG of the hidden class is right too, since no data can tell them apart."""
        graph = completion(answer.over(self.solution.nodes))
        if graph is None:
            return Feedback(False, why_no_class(answer))
        if graph == self.solution:
            reason = "It implies exactly the independences that the data support."
            if answer != graph:
                reason += f" Your drawing belongs to the class of {graph}, which is all that data can reveal."
            return Feedback(True, reason)
        false = only_in(graph, self.solution)
        statement, weight = weigh((false or only_in(self.solution, graph))[0], self.score)
        claim = "implies {}, but the data reject it" if false else "misses {}, which the data support"
        return Feedback(
            False,
            f"Your graph {claim.format(statement)}: log Bayes factor {signed(weight)}.",
            PLAIN.plus("support", statement.given).plus("witness", (statement.a, statement.b)),
        )


@dataclass(frozen=True)
class Adjust:
    """A DAG with an exposure and an outcome."""

    graph: MixedGraph

    @classmethod
    def generate(cls, rng: Draws, vertices: int) -> Self:
        """Neither nothing nor everything will do."""
        while True:
            dag = random_dag(rng, vertices)
            x, y = rng.sample(dag.nodes, 2)
            door = back_door(graph := dag.marked(x, "exposure").marked(y, "outcome"))
            if door.causal and not door.blocks(0) and not door.blocks(dag.everything & ~dag.mask([x, y])):
                return cls(graph)

    @property
    def solution(self) -> tuple[str, ...]:
        return some_minimal_sets(self.graph, None, None)[0]

    def check(self, given: frozenset[str]) -> Feedback:
        return check_adjustment(self.graph, given)


@dataclass(frozen=True)
class Choice:
    """A lecturer's own multiple-choice question."""

    options: Options


Exercise = Recognise | Complete | NameTheTest | Reach | Hidden | Adjust
Posed = Exercise | Choice

KINDS: dict[str, type[Exercise]] = {
    "essential": Recognise,
    "complete": Complete,
    "statement": NameTheTest,
    "reach": Reach,
    "hidden": Hidden,
    "adjust": Adjust,
}


@dataclass(frozen=True)
class Assignment:
    """Equal assignments give the same exercise, for everyone."""

    kind: str = "essential"
    vertices: int = 4
    seed: int = 1

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise EgvizError(f"There is no exercise named {self.kind[:40]}. They are {', '.join(KINDS)}.")
        if self.vertices not in VERTICES:
            raise EgvizError(f"An exercise has 4 or 5 vertices, not {self.vertices}.")
        if not 0 <= self.seed <= MAX_SEED:
            raise EgvizError(f"The seed must lie between 0 and {MAX_SEED:,}, not {self.seed}.")

    @classmethod
    def from_query(cls, query: Mapping[str, str]) -> Self:
        """From a link's parameters. One that is left out takes its default."""
        numbers = {name: query[name].strip() for name in ("vertices", "seed") if name in query}
        for name, text in numbers.items():
            if not re.fullmatch(r"-?[0-9]{1,18}", text):
                raise EgvizError(f'The link gives "{text[:40]}" for {name}, which must be a whole number.')
        kind = query.get("kind", cls.kind).strip().lower()
        return cls(kind, **{name: int(text) for name, text in numbers.items()})

    @property
    def query(self) -> dict[str, str]:
        return {"kind": self.kind, "vertices": str(self.vertices), "seed": str(self.seed)}

    @property
    def exercise(self) -> Exercise:
        return _generated(self)


@lru_cache(maxsize=64)
def _generated(assignment: Assignment) -> Exercise:
    rng = Random(" ".join(assignment.query.values()))
    return KINDS[assignment.kind].generate(rng, assignment.vertices)
