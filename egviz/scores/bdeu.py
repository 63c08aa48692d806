"""The score for counts: equations (15), (20) and (21), known for DAGs as BDeu."""

from egviz.checked import Checked, option
from egviz.data.table import Table
from egviz.formats.data import DataLike
from egviz.scores.counting import count_marginals, log_dirichlet
from egviz.scores.gaps import FilledCounts, filled_counts
from egviz.scores.marginals import Discounts, Marginals
from egviz.scores.subset import SubsetScore


class DirichletPrior(Checked):
    ess: float = option(
        1.0,
        "Equivalent sample size",
        "The prior's size for counts: it spreads this many imaginary observations evenly over the cells.",
        ge=1e-6,
        le=1e6,
        prior_sizes=(0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0),
    )


class BDeu(SubsetScore):
    """The hyper Dirichlet marginal likelihood of counts. Measurements count by their bins.

    :param table: Anything that `read_table` takes, or its result.
    :param ess: The prior spreads this many observations evenly over the cells.
    :param edge_penalty: As for `SubsetScore`.

    >>> round(egviz.BDeu("rochdale", ess=2)(egviz.parse_graph("A -- G")), 2)
    -2935.74
    """

    key, title, Settings, bears_gaps = "bdeu", "BDeu, for counts", DirichletPrior, True
    data: Table

    def __init__(self, table: DataLike, ess: float = 1.0, edge_penalty: float | None = None) -> None:
        super().__init__(table, edge_penalty, ess=ess)
        self.table, self.ess = self.data, self.settings.ess

    @property
    def counts(self) -> FilledCounts:
        """What is counted: the table itself, unless it has gaps."""
        return filled_counts(self.table)

    @property
    def discounts(self) -> Discounts | None:
        return self.counts.discounts

    def compute(self, subset: int) -> float:
        table, unit, _ = self.counts
        return log_dirichlet(table, self.ess, unit, subset)

    def marginals(self) -> Marginals:
        return count_marginals(self.counts.table, self.ess, self.counts.unit)
