"""Is this graph essential?"""

from dataclasses import dataclass
from random import Random
from typing import Self

from egviz.graphs.conditions import violations
from egviz.graphs.mixed import Edge, MixedGraph
from egviz.teaching.exercises.chance import random_essential
from egviz.teaching.feedback import Options
from egviz.teaching.validity import condition_options


@dataclass(frozen=True)
class Recognise:
    graph: MixedGraph

    @classmethod
    def generate(cls, rng: Random, vertices: int) -> Self:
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
