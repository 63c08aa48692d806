"""Which statement does this move test?"""

from dataclasses import dataclass
from random import Random
from typing import Self

from egviz.graphs.mixed import MixedGraph
from egviz.graphs.paths import paths_between
from egviz.graphs.separation import Independence
from egviz.moves.boundary import boundary_moves
from egviz.moves.move import Move
from egviz.plots.formulas import cancelled_text
from egviz.scores.comparison import weigh_move
from egviz.teaching.exercises.chance import random_essential
from egviz.teaching.feedback import Feedback, Options
from egviz.teaching.independence import every_statement, holds, path_marks


@dataclass(frozen=True)
class NameTheTest:
    """A deletion from the inclusion boundary, and statements on the same pair to choose from."""

    move: Move
    statements: tuple[Independence, ...]

    @classmethod
    def generate(cls, rng: Random, vertices: int) -> Self:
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
