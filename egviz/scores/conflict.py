"""When a Bayes factor and a classical test point opposite ways: why, and which score would do better."""

from collections.abc import Sequence
from typing import NamedTuple

from egviz.bits import mask_of
from egviz.data.table import Table
from egviz.errors import EgvizError, counted, listing
from egviz.graphs.separation import Independence
from egviz.scores.bdeu import BDeu
from egviz.scores.default import usual_score
from egviz.scores.exponents import statement_exponents
from egviz.scores.gaps import FEWEST_ROWS
from egviz.scores.independence import ClassicalTest
from egviz.scores.mixed import MixedScore
from egviz.scores.partial import Partial, additive_test
from egviz.scores.subset import SubsetScore

REJECTS, SEES_NOTHING = 0.01, 0.1
POSITIVE, CLEAR_CURVE = 1.0, 5.0
FEW_PARAMETERS = 3


class Conflict(NamedTuple):
    """`why` the Bayes factor cannot be taken at its word, and the key of any `better` score for this table.

    :param headline: What to say in place of "the evidence conflicts", if that is not the trouble.

    >>> given = "qsmk -> wt82_71; exercise -> wt82_71; wt71 -> wt82_71"
    >>> egviz.compare(given, given + "; age -> wt82_71", egviz.BDeu("nhefs")).conflict.better
    'mixed'
    """

    why: str
    better: str | None = None
    headline: str | None = None


def conflict(
    score: SubsetScore, statements: Sequence[Independence], for_dependence: float, test: ClassicalTest
) -> Conflict | None:
    """The test rejects at 1% what the Bayes factor favours, or sees nothing where that sees an edge.

    Before those come a pair that is not observed together, and a curve that the score cannot see.
    """
    if table := score.records:
        if found := _apart(table, statements):
            return found
        if for_dependence < POSITIVE and (found := _curved(score, table, statements)):
            return found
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


def _apart(table: Table, statements: Sequence[Independence]) -> Conflict | None:
    for s in statements if table.gaps else ():
        rows = int(table.weights @ table.present([table.index(s.a), table.index(s.b)]))
        if rows < min(FEWEST_ROWS, table.rows / 2):
            seen = f"observed together in only {counted(rows, 'row')}" if rows else "never observed together"
            why = (
                "The Bayes factor rests on how each is related to other columns, and on the graph that fills "
            )
            why += "their gaps. The data cannot show whether they are related in any other way."
            return Conflict(why, None, f"{s.a} and {s.b} are {seen}, so the evidence is indirect")
    return None


def _curved(score: SubsetScore, table: Table, statements: Sequence[Independence]) -> Conflict | None:
    for s in statements if score.measurements or isinstance(score, MixedScore) else ():
        if not (sides := [side for side, name in enumerate((s.a, s.b)) if table.quantitative(name)]):
            continue
        rows = table.complete([s.a, s.b, *sorted(s.given)])
        if rows.rows < FEWEST_ROWS:
            continue
        partial = Partial(rows, s)
        evidence, side = max((partial.bend(side), side) for side in sides)
        if evidence > CLEAR_CURVE:
            along, other = rows.names[side], rows.names[1 - side]
            remedy = f"Cut {along} into bins" if along in table.measurements else f"Make {along} a category"
            return Conflict(
                f"{other} clearly follows a curve in {along}, such as a U, and this score sees only straight "
                f"lines. {remedy} to let the score see that.",
                BDeu.key if _agrees(BDeu, rows, [s], True) else None,
            )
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
    return kind.key if _agrees(kind, table.complete(names), statements, dependent) else None


def _agrees(
    kind: type[SubsetScore], rows: Table, statements: Sequence[Independence], dependent: bool
) -> bool:
    try:
        other = kind(rows)
    except EgvizError:
        return False
    numbered = [(*other.numbered([s.a, s.b]), mask_of(other.numbered(sorted(s.given)))) for s in statements]
    exponents = statement_exponents((a, b, given) for a, b, given in numbered)
    return (other.log_product(exponents) < 0) == dependent
