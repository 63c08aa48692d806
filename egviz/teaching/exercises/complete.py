"""Draw this DAG's essential graph."""

from dataclasses import dataclass
from random import Random
from typing import Self

from egviz.graphs.classes import class_size
from egviz.graphs.essential import essential_graph
from egviz.graphs.mixed import MixedGraph
from egviz.plots.marks import PLAIN
from egviz.teaching.equivalence import immoralities, why_directed
from egviz.teaching.exercises.chance import random_dag
from egviz.teaching.feedback import Feedback


@dataclass(frozen=True)
class Complete:
    dag: MixedGraph

    @classmethod
    def generate(cls, rng: Random, vertices: int) -> Self:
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
