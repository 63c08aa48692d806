"""A graph's implications against the data, and the edit that would mend one that fails."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from egviz.errors import EgvizError, counted, number
from egviz.families.essential.family import ESSENTIAL
from egviz.families.search import Target, space_of
from egviz.graphs.conditions import is_essential
from egviz.graphs.knowledge import Knowledge
from egviz.graphs.mixed import Edge, MixedGraph
from egviz.graphs.moves.boundary import boundary_moves_at
from egviz.graphs.separation import Independence, implications
from egviz.graphs.text import as_graph
from egviz.graphs.theory import carried, class_if_any, equivalence_class
from egviz.lazy import pd
from egviz.questions.retesting import retested
from egviz.scores.comparison import BANDS
from egviz.scores.estimate import Estimate
from egviz.scores.independence import ClassicalTest
from egviz.scores.subset import SubsetScore

LEVEL, MAX_TESTS = 0.05, 20_000


class LocalTest(NamedTuple):
    """`bayes_factor` is for the dependence, and so against the graph."""

    statement: Independence
    effect: float
    bayes_factor: Estimate
    test: ClassicalTest
    p_holm: float = 1.0

    @property
    def figures(self) -> tuple[str, str, str]:
        """The effect size, the log Bayes factor and the corrected p-value, as they are shown."""
        size = "untested" if math.isnan(self.effect) else number(self.effect)
        p = "under 0.0001" if self.p_holm < 1e-4 else f"{self.p_holm:.2g}"
        return size, "≈ " * (not self.bayes_factor.exact) + number(self.bayes_factor.value, signed=True), p

    @property
    def refuted(self) -> bool:
        # A Monte Carlo p-value has a floor, which a correction for many tests may lift above the level.
        at_floor = self.test.draws and self.test.p_value <= 1 / (self.test.draws + 1)
        return self.p_holm < LEVEL or bool(at_floor and self.bayes_factor.value > BANDS[-1][0])


class Check(NamedTuple):
    """The `tests` made so far, worst first, out of a `total`."""

    tests: tuple[LocalTest, ...]
    total: int

    @property
    def refuted(self) -> list[LocalTest]:
        return [each for each in self.tests if each.refuted]

    @property
    def headline(self) -> str:
        implied, made = counted(self.total, "implication"), sum(each.test.df > 0 for each in self.tests)
        if not self.total:
            return "The graph implies no independence, so no data could refute it."
        if len(self.tests) < self.total:
            return f"Still testing: {len(self.tests):,} of its {implied} so far."
        untested = f" There are too few rows to test {self.total - made:,}." * (made < self.total)
        if refuted := self.refuted:
            return f"The data refute {len(refuted):,} of the graph's {implied}.{untested}"
        return f"The data refute none of the graph's {implied}.{untested}"

    def to_pandas(self) -> pd.DataFrame:
        rows = [
            (s.a, s.b, tuple(sorted(s.given)), effect, weight.value, test.p_value, holm)
            for s, effect, weight, test, holm in self.tests
        ]
        return pd.DataFrame(
            rows, columns=["a", "b", "given", "effect", "log_bayes_factor", "p_value", "p_holm"]
        )


def local_tests(graph: MixedGraph | str, data: Target, **settings: Any) -> pd.DataFrame:
    """Each implication a ⫫ b | given of a `graph` against the `data`, worst first.

    `effect` is a partial correlation or, for a category, the unsigned one with as much information.
    `log_bayes_factor` is for the dependence, and `p_holm` is `p_value` corrected for the number of tests.

    :param data, settings: Data with any settings of its score, or a score, as for `search`.

    >>> egviz.local_tests("A -> C <- B", "czech").round(3).to_numpy().tolist()
    [['A', 'B', (), 0.069, 0.532, 0.002, 0.002]]
    """
    return check(as_graph(graph), score_of(data, **settings)).to_pandas()


def score_of(data: Target, **settings: Any) -> SubsetScore:
    space, rest = space_of(data, **settings)
    if rest or space.family != ESSENTIAL.key or space.subsets is None:
        raise EgvizError(
            f"This takes a score of essential graphs{f', which has no setting {min(rest)}' if rest else ''}."
        )
    return space.subsets


def check(graph: MixedGraph, score: SubsetScore) -> Check:
    return [each for each in checks(graph, score) if each][-1]


def checks(graph: MixedGraph, score: SubsetScore) -> Iterator[Check | None]:
    """Ever fuller checks. None comes between them, as a chance to stop."""
    score.numbered((essential := equivalence_class(graph)).nodes)
    if (missing := math.comb(len(essential.nodes), 2) - len(essential.edges)) > MAX_TESTS:
        raise EgvizError(f"The graph has {missing:,} implications, and at most {MAX_TESTS:,} are tested.")
    statements, done = implications(graph), list[LocalTest]()
    for statement in statements:
        test, weight = score.classical_test([statement]), score.estimate(score.dependence(statement))
        if test.p_value < LEVEL and test.name != "G²" and score.records:
            test, weight = retested(score.records, statement, test) or (test, weight)
        done.append(LocalTest(statement, _size(test, test.rows or score.rows), weight, test))
        yield _corrected(done, len(statements)) if len(done) % 250 == 0 else None
    yield _corrected(done, len(statements))


def _size(test: ClassicalTest, rows: int) -> float:
    """Linfoot's (1957) correlation, from the information beyond what chance would give."""
    if not test.df:
        return math.nan
    if test.name == "t":
        return test.statistic / math.hypot(test.statistic, math.sqrt(test.df))
    if test.name == "F":
        excess = max(test.statistic - 1, 0) * test.df
        return math.sqrt(excess / (excess + rows))
    return math.sqrt(-math.expm1(-max(test.statistic - test.df, 0) / rows))


def _corrected(tests: list[LocalTest], total: int) -> Check:
    """By Holm's (1979) method."""
    ordered = sorted(tests, key=lambda each: (each.test.p_value, -each.bayes_factor.value))
    raised = np.array([each.test.p_value for each in ordered]) * (total - np.arange(len(ordered)))
    holm = np.maximum.accumulate(raised).clip(max=1.0).tolist()
    found = [each._replace(p_holm=p) for each, p in zip(ordered, holm, strict=True)]
    return Check(tuple(sorted(found, key=lambda each: not each.refuted)), total)


class Repair(NamedTuple):
    """An `edge` to add, the `graph` that results, and its Bayes factor against the graph before."""

    edge: Edge
    graph: MixedGraph
    bayes_factor: Estimate

    def __str__(self) -> str:
        return f"Add {self.edge}"


def repairs(
    graph: MixedGraph,
    statement: Independence,
    score: SubsetScore,
    knowledge: Knowledge | None = None,
    own: bool = False,
) -> list[Repair]:
    """The best edge between the ends of a statement, and its reverse. The user's `own` arrows stay."""
    a, b, before = statement.a, statement.b, equivalence_class(graph)
    results = [] if before.edge(a, b) else [move.result for move in boundary_moves_at(before, a, b)]
    edits = [result.with_roles(graph.roles) for result in results]
    if own or not graph.lines or graph.roles.unobserved or not is_essential(graph):
        edits = [edit for result in results if (edit := carried(graph, before, result))]
        edits += [graph.with_edge(Edge(*ends, True)) for ends in ((a, b), (b, a))]
    found = [
        Repair(edge, edit, score.bayes_factor(before, after))
        for edit in edits
        if (after := class_if_any(edit)) and (edge := edit.edge(a, b))
        if not (knowledge and knowledge.objection_to(edit))
    ]
    found.sort(key=lambda each: -round(each.bayes_factor.value, 7))
    turned = [
        each for each in found if (each.edge.b, each.edge.a) in found[0].graph.arrows and each.edge.directed
    ]
    return found[:1] + turned[:1]
