"""Scoring a table with gaps, so that a gap costs its cell and a filled cell is not evidence.

Structural EM (Friedman, 1998) finds a graph under which to fill the gaps, which is right if whether a cell is
missing depends only on cells that are there. The filled table is scored like any other, which keeps every
score a product of subset marginals. Two corrections then remove what the filling made up. The table counts
as only so many rows as its best-observed pair shares. And each other pair is discounted to its own rows.
"""

import math
from collections.abc import Callable
from functools import cache, partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from egviz.bits import members
from egviz.data.covariance import MAX_VARIABLES
from egviz.data.table import Floats, Ints, Table
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.moves.boundary import each_boundary_move
from egviz.scores.design import Design
from egviz.scores.filling import CountFiller, Filler, NormalFiller
from egviz.scores.marginals import Discounts, Marginals
from egviz.scores.subset import SubsetScore, usual_penalty

ROUNDS, WIDE_ROUNDS, WIDE = 6, 2, 300
# A poor graph fills the gaps in its own favour, so up to this many variables one round searches harder.
# Beyond so many edges for each, that would take minutes.
KICKED_ROUND, KICKED_VARIABLES, KICKED_DENSITY = 2, 100, 4
ROUND_STEPS = 3
# A pair with fewer rows is weighed as if these had shown nothing.
FEWEST_ROWS = 10
# The filling graph takes doubtful edges too, since it would hide what evidence there is for them.
LENIENCE = 1.0
# An edge is firm if it survives this much more penalty.
DOUBT = 8.0
# Two categories whose table has more parameters are not filled from one another.
MOST_PARAMETERS, _BAR = 10_000, 1e15
_MOST_REMOVALS = 64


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
        filler = CountFiller(table)
        if len(table.names) > MAX_VARIABLES:
            # Gaps are then filled as if the variables were independent, which makes up no evidence.
            table.derived["counts"] = FilledCounts(filler.restored(), 1 / filler.copies)
        else:
            fill, back = _Fill(filler), np.argsort(filler.order)
            filled, unit = filler.restored(), fill.share / filler.copies
            table.derived["counts"] = FilledCounts(
                filled, unit, Discounts(fill.discounts()[np.ix_(back, back)])
            )
    found: FilledCounts = table.derived["counts"]
    return found


def filled_moments(design: Design) -> FilledMoments:
    table, key = design.table, "indicators" if design.contrasts else "numbers"
    if not table.gaps:
        return FilledMoments(np.zeros(len(design.correlation)), design.correlation, table.rows)
    if key not in table.derived:
        fill = _Fill(filler := NormalFiller(design))
        mean, covariance = filler.mean, filler.covariance
        table.derived[key] = FilledMoments(
            mean, covariance, fill.share * table.rows, Discounts(fill.discounts())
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


class _Fill:
    """Runs a filler under the `graph` that suits it. The table then counts as a `share` of its rows."""

    def __init__(self, filler: Filler) -> None:
        self._filler, table = filler, filler.table
        self._shares = shares = shared_rows(table) / table.rows
        self.share = float(shares[~np.eye(len(shares), dtype=np.bool_)].max(initial=shares.min()))
        parameters = np.outer(filler.widths, filler.widths)
        self._barred = parameters > MOST_PARAMETERS
        # A parameter's cost is half of log n only while there are rows to spare.
        self._parameters = parameters * ((parameters <= table.rows) & ~self._barred)
        self._penalty = max(usual_penalty(table) - LENIENCE, 0.0)
        # Where the graph has no edge, filling shrinks the evidence for one. So the bar is lowered to match.
        bonuses = (1 - shares) * (self._parameters * math.log(table.rows) / 2 + self._penalty)
        self.graph, self._crowded = MixedGraph.build(table.names), False
        for done in range(ROUNDS if len(shares) <= WIDE else WIDE_ROUNDS):
            unjoined = bonuses.copy()
            for a, neighbours in enumerate(self.graph.adj):
                unjoined[a, list(members(neighbours))] = 0.0
            kicks = done == KICKED_ROUND and len(shares) <= KICKED_VARIABLES
            kicks = kicks and len(self.graph.edges) <= KICKED_DENSITY * len(shares)
            before, self.graph = self.graph, self._climb(self._penalty, unjoined, kicks)
            if self._crowded or (self.graph == before and done >= KICKED_ROUND):
                break
            filler.refit(self.graph, ROUND_STEPS)
        filler.settle(self.graph)

    def _climb(self, penalty: float, bonuses: Floats, kicks: bool = False) -> MixedGraph:
        from egviz.families.essential.methods import is_crowded, quick_best

        if self._crowded:
            return self.graph
        score = _AsFilled(self._filler, penalty, bonuses - _BAR * self._barred)
        found = quick_best(score, self.graph, kicks)
        self._crowded = is_crowded(found) and not score.marginals().cheap_rows
        return found

    def discounts(self) -> Floats:
        """What takes each pair from the table's `share` of the rows to its own. This spoils the filling."""
        filler, graph, rows = self._filler, self.graph, self._filler.table.rows
        # With fewer rows, a pair's parameters cost less.
        discounts: Floats = -self._parameters * np.log(self.share / self._shares) / 2
        entropy, edges = cache(filler.entropy), []
        for a, b in ((graph.index(a), graph.index(b)) for a, b, _ in graph.edges):
            information = partial(_information, entropy, a, b)
            removals = islice(each_boundary_move(graph, [(a, b)]), _MOST_REMOVALS)
            given = min((move.statements[0][2] for move in removals), key=information)
            around = 0 if self._crowded else (graph.adj[a] | graph.adj[b]) & ~(1 << a | 1 << b)
            edges.append((a, b, given, information(given), _least(information, around)))
        # Gaps in the variables given, or at one end of a range, cost more than the pair's rows show. That
        # matters for doubtful edges, so it is measured: filling without one leaves the square of its share.
        if (firm := self._climb(self._penalty + DOUBT, np.zeros_like(discounts))) != graph:
            filler.refit(firm, 1)
        for a, b, given, nats, least in edges:
            share = self._shares[a, b]
            if firm.adj[a] >> b & 1:
                # Too large a discount would hand the edge to a neighbour that stands in for a or b.
                made_up = min((self.share - share) * nats, (self.share - share**2 / self.share) * least)
            else:
                left = math.sqrt(_information(filler.entropy, a, b, given) * nats)
                made_up = self.share * nats - min(left, share * nats)
            discounts[a, b] = discounts[b, a] = discounts[a, b] + rows * made_up
        np.fill_diagonal(discounts, 0.0)
        return discounts


def shared_rows(table: Table, of: slice = slice(None)) -> Floats:
    """How many rows each of these variables shares with each variable."""
    shared, sizes = np.zeros((len(table.names[of]), len(table.names))), np.array(table.sizes)[:, None]
    for start in range(0, len(table.weights), step := 20_000):
        present = (table.codes[:, start : start + step] < sizes).astype(np.float64)
        shared += (present[of] * table.weights[start : start + step]) @ present.T
    return shared.clip(min(FEWEST_ROWS, table.rows))


def share_informative(table: Table, variables: Ints, precision: Floats) -> Floats:
    """The share of each pair's information on its partial correlation that gaps in the others leave.

    A row that lacks a third variable loses the part of it that the pair explains, given the rest.

    :param variables: The one that each column of `precision` belongs to.
    """
    root, apart = np.sqrt(precision.diagonal()), variables[:, None] != variables
    r = -precision / np.outer(root, root) * apart
    gaps = np.array([table.gaps.get(table.names[v], 0) for v in variables]) / table.rows
    alone = (r**2 * gaps) @ apart
    lost = (alone + alone.T + 2 * r * ((r * gaps) @ r)) / (1 - r**2).clip(1e-9)
    found: Floats = np.exp(-lost)
    return found


def _information(entropy: Callable[[int], float], a: int, b: int, given: int) -> float:
    with_a, with_b = given | 1 << a, given | 1 << b
    return max(entropy(with_a) + entropy(with_b) - entropy(given) - entropy(with_a | with_b), 0.0)


def _least(information: Callable[[int], float], around: int) -> float:
    """The least that it is given any of these variables, as far as adding them one by one can find."""
    given = 0
    while (better := min([given, *(given | 1 << v for v in members(around))], key=information)) != given:
        given = better
    return information(given)
