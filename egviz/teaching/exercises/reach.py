"""Reach the target in the fewest moves."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Self

from egviz.graphs.mixed import MixedGraph
from egviz.moves.move import Move
from egviz.teaching.exercises.chance import random_essential
from egviz.teaching.feedback import Feedback
from egviz.teaching.routes import shortest_route


@dataclass(frozen=True)
class Reach:
    """`solution` is one shortest path of Perlman's moves."""

    solution: tuple[Move, ...]

    @classmethod
    def generate(cls, rng: Random, vertices: int) -> Self:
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
