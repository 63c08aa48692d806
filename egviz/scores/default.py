"""The scores by key, and the one that suits some data."""

from egviz.data.covariance import Data
from egviz.data.table import Table
from egviz.formats.data import DataLike, as_data
from egviz.scores.bdeu import BDeu
from egviz.scores.mixed import MixedScore
from egviz.scores.subset import SubsetScore
from egviz.scores.wishart import Wishart

SCORES: dict[str, type[SubsetScore]] = {score.key: score for score in (BDeu, Wishart, MixedScore)}
"""Every score of essential graphs, by the key that `score=` takes.

>>> egviz.SCORES["bdeu"].title
'BDeu, for counts'
"""
SCORE_TITLES = {key: score.title for key, score in SCORES.items()}


def default_score(
    data: DataLike,
    ess: float = 1.0,
    delta: float = 3.0,
    edge_penalty: float | None = None,
    standardise: bool = True,
) -> SubsetScore:
    """`BDeu` if `data` is all unordered categories, `Wishart` if all measurements, else `MixedScore`.

    Each takes what it reads of `ess`, `delta`, `edge_penalty` and `standardise`.

    >>> egviz.default_score("marks").key
    'wishart'
    """
    kind = usual_score(data := as_data(data))
    offered = {"ess": ess, "delta": delta, "standardise": standardise}
    return kind(data, edge_penalty=edge_penalty, **{name: offered[name] for name in kind.Settings.declared()})


def usual_score(data: Data) -> type[SubsetScore]:
    if not isinstance(data, Table) or data.continuous:
        return Wishart
    return BDeu if data.categorical else MixedScore
