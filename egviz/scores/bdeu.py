"""The score for counts: equations (15), (20) and (21), known for DAGs as BDeu."""

import math

import numpy as np
from scipy.special import gammaln

from egviz.bits import members
from egviz.checked import Checked, option
from egviz.data.table import Table
from egviz.formats.data import DataLike
from egviz.scores.counting import count_marginals
from egviz.scores.subset import Marginals, SubsetScore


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
    :param edge_penalty: The model prior is proportional to exp(-edge_penalty × edges).

    >>> round(egviz.BDeu("rochdale", ess=2)(egviz.parse_graph("A -- G")), 2)
    -2935.74
    """

    key, title, Settings = "bdeu", "BDeu, for counts", DirichletPrior
    data: Table

    def __init__(self, table: DataLike, ess: float = 1.0, edge_penalty: float = 0.0) -> None:
        super().__init__(table, edge_penalty, ess=ess)
        self.table, self.ess = self.data, self.settings.ess

    def compute(self, subset: int) -> float:
        """Equation (15), with N'_k = ess / q(A) from (21). Empty cells contribute a factor of 1."""
        variables = list(members(subset))
        counts = self.table.occupied_counts(variables)
        # Γ(x) = Γ(x + 1) / x keeps this finite when there are so many cells that N'_k underflows.
        log_cell = math.log(self.ess) - math.log(self.table.cells(variables))
        cell = math.exp(log_cell)
        occupied = float(np.sum(gammaln(counts + cell))) - len(counts) * (math.lgamma(cell + 1) - log_cell)
        return math.lgamma(self.ess) - math.lgamma(self.ess + self.rows) + occupied

    def marginals(self) -> Marginals:
        return count_marginals(self.table, self.ess, self.log_marginal)
