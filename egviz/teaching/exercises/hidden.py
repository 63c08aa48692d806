"""Find the hidden graph from its data."""

from dataclasses import dataclass
from random import Random
from typing import Self

from egviz.data.simulate import simulate
from egviz.graphs.essential import completion
from egviz.graphs.mixed import MixedGraph
from egviz.plots.marks import PLAIN
from egviz.scores.bdeu import BDeu
from egviz.teaching.exercises.chance import random_essential
from egviz.teaching.feedback import Feedback, signed
from egviz.teaching.independence import every_statement, holds, only_in, weigh, why_no_class

ROWS = 5000


@dataclass(frozen=True)
class Hidden:
    """`score` is that of `simulate(solution, ROWS, seed)`."""

    solution: MixedGraph
    seed: int
    score: BDeu

    @classmethod
    def generate(cls, rng: Random, vertices: int) -> Self:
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
