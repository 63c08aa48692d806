"""The Bayes factor of one graph against another, and the tests inside it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from egviz.errors import EgvizError
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.moves.chain import statements_between
from egviz.graphs.moves.move import Move
from egviz.graphs.separation import Independence
from egviz.scores.conflict import Conflict, conflict
from egviz.scores.estimate import Estimate
from egviz.scores.exponents import graph_exponents, ratio, statement_exponents
from egviz.scores.independence import ClassicalTest
from egviz.scores.scoring import Scoring
from egviz.scores.subset import SubsetScore

# Their bands are 0, 2, 6 and 10 on twice the natural logarithm.
BANDS = ((0.0, "weak"), (1.0, "positive"), (3.0, "strong"), (5.0, "very strong"))
MOST_FACTORS = 12


def strength(log_bayes_factor: float) -> str:
    """The band's name, whichever way the evidence points."""
    return next(name for floor, name in reversed(BANDS) if abs(log_bayes_factor) >= floor)


def odds(log_bayes_factor: float) -> str:
    """How many times likelier the data are under the favoured model, to three figures."""
    size = abs(log_bayes_factor) / math.log(10)
    if size < 6:
        return f"{float(f'{10**size:.3g}'):,g}"
    mantissa, carry = f"{10 ** (size % 1):.1e}".split("e")
    return f"{mantissa} × 10" + str(int(size) + int(carry)).translate(
        str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
    )


@dataclass(frozen=True, eq=False)
class Comparison:
    """One model against another: the Bayes factor, and the independence tests inside it.

    :param g, h: The two graphs, on the same vertices. Positive logarithms favour h.
    :param score: What weighs the tests. Without one, only the symbolic part is known.
    :param move: The move from g to h, if there is one.
    :param estimate: The log Bayes factor with its accuracy, if there is data.
    :param log_prior_odds: What the model prior adds to it.
    :param factorised: Whether it is a product of subset marginals. If not, there are no `tests`.
    :param scored_as: The `scoring`, where a family gives its own.

    >>> step = egviz.compare(egviz.parse_graph("B; C"), egviz.parse_graph("B -- C"), egviz.BDeu("czech"))
    >>> print(step.estimate, *step.tests)
    338.9165 (exact) B ⫫ C
    """

    g: MixedGraph
    h: MixedGraph
    score: SubsetScore | None = None
    move: Move | None = None
    estimate: Estimate | None = None
    log_prior_odds: float = 0.0
    factorised: bool = True
    scored_as: Scoring | None = None

    @classmethod
    def of(cls, g: MixedGraph, h: MixedGraph, score: SubsetScore | None, move: Move | None = None) -> Self:
        if score is None:
            return cls(g, h, None, move)
        return cls(g, h, score, move, score.bayes_factor(g, h), score.log_prior(h) - score.log_prior(g))

    @property
    def log_bayes_factor(self) -> float | None:
        """log f(D|h) - log f(D|g)."""
        return None if self.estimate is None else self.estimate.value

    @cached_property
    def scoring(self) -> Scoring | None:
        """The score and what it did to each column, if there is data."""
        return self.scored_as or (Scoring.of(self.score) if self.score else None)

    @cached_property
    def exponents(self) -> dict[frozenset[str], int]:
        """The power of each subset marginal in f(D|h) / f(D|g), after cancelling."""
        powers = ratio(graph_exponents(self.h), graph_exponents(self.g)) if self.factorised else {}
        return {frozenset(self.g.names(subset)): power for subset, power in powers.items()}

    @cached_property
    def tests(self) -> tuple[Independence, ...]:
        """Elementary statements whose Bayes factors multiply to this one."""
        if self.move:
            return self.move.tests
        return statements_between(self.g, self.h) if self.factorised else ()

    def part(self, test: Independence) -> float:
        """One test's part of the log Bayes factor."""
        statement = self.g.index(test.a), self.g.index(test.b), self.g.mask(test.given)
        value = self._scored().log_product(statement_exponents([statement]), self.g.nodes)
        return value if test.asserted else -value

    @property
    def nested(self) -> bool:
        """Whether one model is the other with further independences."""
        return len({test.asserted for test in self.tests}) == 1

    @cached_property
    def classical_test(self) -> ClassicalTest | None:
        """The test of the smaller model within the larger, if the two are nested and there is data."""
        return self.score.classical_test(self.tests) if self.score and self.nested else None

    @property
    def test_disagrees(self) -> bool:
        """Whether there is a `conflict`."""
        return self.conflict is not None

    @cached_property
    def conflict(self) -> Conflict | None:
        """Why the classical test or the data themselves belie the Bayes factor, if they do.

        Graphs that are far apart have too many tests for one to be quick.
        """
        near = len(self.exponents) <= MOST_FACTORS
        if not (near and self.score and self.estimate and (test := self.classical_test)):
            return None
        for_dependence = -self.estimate.value if self.tests[0].asserted else self.estimate.value
        return conflict(self.score, self.tests, for_dependence, test)

    def by_prior_size(self) -> dict[float, float]:
        """The log Bayes factor under priors of several sizes."""
        score, found = self._scored(), {}
        if prior := score.prior:
            for size in sorted({*prior.prior_sizes, getattr(score.settings, prior.name)}):
                found[size] = score.changed(None, **{prior.name: size}).bayes_factor(self.g, self.h).value
        return found

    def _repr_html_(self) -> str:
        from egviz.panels.evidence import comparison_html

        return comparison_html(self)

    def _scored(self) -> SubsetScore:
        if self.score is None:
            raise EgvizError("This needs two essential graphs and a score of them.")
        return self.score


def weigh_move(move: Move, score: SubsetScore | None = None) -> Comparison:
    """`compare` for a `move`, under a `score` if there is one, with the move's own chain of statements.

    >>> print(*egviz.weigh_move(egviz.boundary_moves_at(egviz.FIGURE_1["G"], "b", "c")[0]).tests)
    b ⫫ c | a
    """
    return Comparison.of(move.source, move.result, score, move)
