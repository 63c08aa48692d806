"""When a Bayes factor and a classical test point opposite ways: why, and which score would do better."""

from collections.abc import Sequence
from typing import NamedTuple

from egviz.bits import mask_of
from egviz.data.table import Table
from egviz.errors import EgvizError, listing
from egviz.graphs.separation import Independence
from egviz.scores.bdeu import BDeu
from egviz.scores.default import usual_score
from egviz.scores.exponents import statement_exponents
from egviz.scores.independence import ClassicalTest
from egviz.scores.mixed import MixedScore
from egviz.scores.partial import additive_test
from egviz.scores.subset import SubsetScore

REJECTS, SEES_NOTHING = 0.01, 0.1
POSITIVE = 1.0
FEW_PARAMETERS = 3


class Conflict(NamedTuple):
    """`why` the Bayes factor and the test disagree, and the key of any `better` score for this table.

    >>> given = "qsmk -> wt82_71; exercise -> wt82_71; wt71 -> wt82_71"
    >>> egviz.compare(given, given + "; age -> wt82_71", egviz.BDeu("nhefs")).conflict.better
    'mixed'
    """

    why: str
    better: str | None = None


def conflict(
    score: SubsetScore, statements: Sequence[Independence], for_dependence: float, test: ClassicalTest
) -> Conflict | None:
    """The test rejects at 1% what the Bayes factor favours, or sees nothing where that sees an edge."""
    names = sorted({name for s in statements for name in (s.a, s.b, *s.given)})
    if test.p_value < REJECTS and for_dependence < 0:
        better, why = _better(score, names, statements, True), _missed(score, names, statements, test)
        return Conflict(
            f"The test finds a dependence, and the Bayes factor does not. {why}",
            better,
        )
    if test.df and test.p_value > SEES_NOTHING and for_dependence > POSITIVE:
        if test.rows is not None:
            why = f"The test has only the {test.rows:,} rows without a gap here, and the score uses them all."
        elif isinstance(score, MixedScore):
            why = "The score takes categories' effects to be linear, and the test does not."
        else:
            why = "There are few rows for each parameter, so the prior decides."
        better = _better(score, names, statements, False)
        return Conflict(f"The Bayes factor finds a dependence, and the test does not. {why}", better)
    return None


def _missed(
    score: SubsetScore, names: Sequence[str], statements: Sequence[Independence], test: ClassicalTest
) -> str:
    table, parameters = score.records, 1 if test.name == "t" else test.df
    in_cells = isinstance(score, MixedScore) and test.name == "G²"
    if table and in_cells and additive_test(table.complete(names), statements).p_value > REJECTS:
        return "The mixed score sees only effects that add up, and the test sees interactions too."
    if parameters <= FEW_PARAMETERS:
        return f"For {score.rows:,} rows the effect is small, and the prior expects a larger one or none."
    cost = f"the Bayes factor pays for {parameters:,} parameters, however few the effect needs"
    if table and isinstance(score, BDeu) and (numbers := list(filter(table.quantitative, names))):
        return f"With {listing(numbers, 4)} as unordered levels, {cost}."
    return f"{cost[0].upper()}{cost[1:]}."


def _better(
    score: SubsetScore, names: Sequence[str], statements: Sequence[Independence], dependent: bool
) -> str | None:
    """The table's usual score, or BDeu where it needs no bins, if that agrees with the test."""
    if not isinstance(table := score.records, Table):
        return None
    kind = usual_score(table)
    if type(score) is kind:
        if kind is not MixedScore or table.measurements:
            return None
        kind = BDeu
    rows = table.complete(names)
    try:
        other = kind(rows)
    except EgvizError:
        return None
    numbered = [(*other.numbered([s.a, s.b]), mask_of(other.numbered(sorted(s.given)))) for s in statements]
    exponents = statement_exponents((a, b, given) for a, b, given in numbered)
    return kind.key if (other.log_product(exponents) < 0) == dependent else None
