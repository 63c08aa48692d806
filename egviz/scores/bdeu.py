"""The score for counts: equations (15), (20) and (21), known for DAGs as BDeu."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

import numpy as np
from scipy.special import gammaln

from egviz.bits import members
from egviz.data.table import Table
from egviz.errors import EgvizError
from egviz.formats.data import as_table
from egviz.graphs.separation import Independence
from egviz.scores.independence import ClassicalTest, g_squared_test
from egviz.scores.subset import SubsetScore

if TYPE_CHECKING:
    import pandas as pd

ESS_RANGE = (1e-6, 1e6)


class BDeu(SubsetScore):
    """The hyper Dirichlet marginal likelihood. The prior spreads `ess` observations evenly over the cells."""

    def __init__(self, table: Table | pd.DataFrame, ess: float = 1.0, edge_penalty: float = 0.0) -> None:
        if not ESS_RANGE[0] <= ess <= ESS_RANGE[1]:
            raise EgvizError(
                f"The equivalent sample size must lie between 0.000001 and 1,000,000, not {ess:g}."
            )
        table = as_table(table)
        super().__init__(table.names, table.rows, ess, edge_penalty)
        self.table = table
        self.ess = ess

    def compute(self, subset: int) -> float:
        """Equation (15), with N'_k = ess / q(A) from (21). Empty cells contribute a factor of 1."""
        variables = list(members(subset))
        counts = self.table.occupied_counts(variables)
        # Γ(x) = Γ(x + 1) / x keeps this finite when there are so many cells that N'_k underflows.
        log_cell = math.log(self.ess) - math.log(self.table.cells(variables))
        cell = math.exp(log_cell)
        occupied = float(np.sum(gammaln(counts + cell))) - len(counts) * (math.lgamma(cell + 1) - log_cell)
        return math.lgamma(self.ess) - math.lgamma(self.ess + self.rows) + occupied

    def with_prior_size(self, size: float) -> Self:
        return type(self)(self.table, size, self.edge_penalty)

    def prior_sizes(self) -> Sequence[float]:
        return sorted({0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, self.ess})

    def classical_test(self, statements: Sequence[Independence]) -> ClassicalTest:
        return g_squared_test(self.table, statements)
