"""The score that suits the data."""

from __future__ import annotations

from typing import TYPE_CHECKING

from egviz.data.covariance import Covariance
from egviz.data.table import Table
from egviz.formats.data import as_table
from egviz.scores.bdeu import BDeu
from egviz.scores.wishart import Wishart

if TYPE_CHECKING:
    import pandas as pd


def default_score(
    data: Table | Covariance | pd.DataFrame,
    ess: float = 1.0,
    delta: float = 3.0,
    edge_penalty: float = 0.0,
    standardise: bool = True,
) -> BDeu | Wishart:
    """The Wishart score if every variable is a measurement, and otherwise BDeu, which bins measurements."""
    if not isinstance(data, Covariance) and not (data := as_table(data)).continuous:
        return BDeu(data, ess, edge_penalty)
    return Wishart(data, delta, edge_penalty, standardise)
