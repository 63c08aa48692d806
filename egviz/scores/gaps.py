"""Scoring a table with gaps, so that a gap costs its cell and a filled cell is not evidence.

Structural EM (Friedman, 1998) finds a graph under which to fill the gaps, which is right if whether a cell is
missing depends only on cells that are there. The filled table is scored like any other, which keeps every
score a product of subset marginals. Two corrections then remove what the filling made up. The table counts
as only so many rows as its best-observed pair shares. And each other pair is discounted to its own rows.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from egviz.bits import members
from egviz.data.table import Floats, Table
from egviz.graphs.mixed import MixedGraph
from egviz.scores.design import Design
from egviz.scores.filling import CountFiller, Filler, NormalFiller
from egviz.scores.marginals import Discounts, Marginals
from egviz.scores.subset import SubsetScore, usual_penalty

MAX_VARIABLES = 2_000
"""Beyond this, gaps are filled as if the variables were independent, which makes up no evidence."""
ROUNDS, WIDE_ROUNDS, WIDE = 4, 2, 300
ROUND_STEPS, MOST_STEPS = 3, 30
# A pair with fewer rows is weighed as if these had shown nothing.
FEWEST_ROWS = 10
# The filling graph takes doubtful edges too, since it would hide what evidence there is for them.
LENIENCE = 1.0


class FilledCounts(NamedTuple):
    """A table without gaps, in which a weight of 1 is `unit` rows."""

    table: Table
    unit: float = 1.0
    discounts: Discounts | None = None


class FilledMoments(NamedTuple):
    """The moments of a design's columns, and the number of rows that they count as."""

    mean: Floats
    covariance: Floats
    rows: float
    discounts: Discounts | None = None


def filled_counts(table: Table) -> FilledCounts:
    if not table.gaps:
        return FilledCounts(table)
    if "counts" not in table.derived:
        filler, share, discounts = CountFiller(table), 1.0, None
        if len(table.names) <= MAX_VARIABLES:
            share, matrix = _fill(filler)
            back = np.argsort(filler.order)
            discounts = Discounts(matrix[np.ix_(back, back)])
        table.derived["counts"] = FilledCounts(filler.restored(), share / filler.copies, discounts)
    found: FilledCounts = table.derived["counts"]
    return found


def filled_moments(design: Design) -> FilledMoments:
    table, key = design.table, "indicators" if design.contrasts else "numbers"
    if not table.gaps:
        return FilledMoments(np.zeros(len(design.correlation)), design.correlation, table.rows)
    if key not in table.derived:
        share, matrix = _fill(filler := NormalFiller(design))
        table.derived[key] = FilledMoments(
            filler.mean, filler.covariance, share * table.rows, Discounts(matrix)
        )
    found: FilledMoments = table.derived[key]
    return found


class _AsFilled(SubsetScore):
    """The filled table's score, by which the next graph to fill it under is chosen."""

    bears_gaps = True

    def __init__(self, filler: Filler, penalty: float, bonuses: Floats) -> None:
        super().__init__(filler.table, penalty)
        self._marginals, self._discounts = filler.marginals(), Discounts(-bonuses)

    @property
    def discounts(self) -> Discounts:
        return self._discounts

    def compute(self, subset: int) -> float:
        return self._marginals.single(subset)

    def marginals(self) -> Marginals:
        return self._marginals


def _fill(filler: Filler) -> tuple[float, Floats]:
    """Fill the gaps. Gives the share of the rows that the table counts as, and the pairs' discounts."""
    from egviz.families.essential.methods import quick_best

    table, count = filler.table, len(filler.table.names)
    shares, parameters = _shared_rows(table) / table.rows, np.outer(filler.widths, filler.widths)
    penalty = max(usual_penalty(table) - LENIENCE, 0.0)
    # Where the graph has no edge, filling shrinks the evidence for one. So the bar is lowered to match.
    bonuses = (1 - shares) * (parameters * math.log(table.rows) / 2 + penalty)
    graph = MixedGraph.build(table.names)
    for _ in range(ROUNDS if count <= WIDE else WIDE_ROUNDS):
        unjoined = bonuses.copy()
        for a, neighbours in enumerate(graph.adj):
            unjoined[a, list(members(neighbours))] = 0.0
        before, graph = graph, quick_best(_AsFilled(filler, penalty, unjoined), graph)
        if graph == before:
            break
        filler.refit(graph, ROUND_STEPS)
    # Each step of EM leaves a part of the error, about as large as the part of the rows that is missing.
    worst = 1 - shares.min()
    filler.refit(graph, min(math.ceil(math.log(0.01) / math.log(max(worst, 0.1))), MOST_STEPS))

    np.fill_diagonal(shares, 0.0)
    best = float(shares.max()) or 1.0
    np.fill_diagonal(shares, best)
    # With fewer rows, a pair's parameters cost less.
    discounts: Floats = -parameters * np.log(best / shares) / 2
    entropy = cache(filler.entropy)
    for edge in graph.edges:
        a, b = graph.index(edge.a), graph.index(edge.b)
        if made_up := (best - shares[a, b]) * table.rows:
            discounts[a, b] += made_up * _least_information(entropy, a, b, graph.adj[a] | graph.adj[b])
            discounts[b, a] = discounts[a, b]
    return best, discounts


def _shared_rows(table: Table) -> Floats:
    """How many rows have each pair of variables."""
    shared, sizes = np.zeros((len(table.names),) * 2), np.array(table.sizes)[:, None]
    for start in range(0, len(table.weights), step := 20_000):
        present = (table.codes[:, start : start + step] < sizes).astype(np.float64)
        shared += (present * table.weights[start : start + step]) @ present.T
    return shared.clip(min(FEWEST_ROWS, table.rows))


def _least_information(entropy: Callable[[int], float], a: int, b: int, around: int) -> float:
    """What a tells of b that their neighbours cannot. The rest is known from other rows, and not made up."""

    def information(given: int) -> float:
        return (
            entropy(given | 1 << a)
            + entropy(given | 1 << b)
            - entropy(given)
            - entropy(given | 1 << a | 1 << b)
        )

    given, around = 0, around & ~(1 << a | 1 << b)
    while (better := min((given | 1 << v for v in members(around)), key=information, default=given)) != given:
        if information(better) >= information(given):
            break
        given = better
    return max(information(given), 0.0)
