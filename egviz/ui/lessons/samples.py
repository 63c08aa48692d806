"""The bundled data that lessons use, under the paper's prior and shared by all visitors."""

from functools import cache

from egviz.data.table import Table
from egviz.scores.bdeu import BDeu
from egviz.workspace.dataset import Bundled, Source, load


def sample_score(key: str, columns: str = "") -> BDeu:
    """The score of a sample, or of some of its one-letter columns."""
    return source_score(Bundled(key), columns)


@cache
def source_score(source: Source, columns: str = "") -> BDeu:
    table = load(source).data
    assert isinstance(table, Table)
    return BDeu(table.select(columns) if columns else table)
