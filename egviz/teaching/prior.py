"""What the size of the prior does: to one cell's probability, by equation (22), and to a verdict."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import betaln

from egviz.data.table import Floats
from egviz.graphs.separation import Independence
from egviz.scores.bdeu import BDeu
from egviz.teaching.feedback import Feedback, signed
from egviz.teaching.independence import weigh


@dataclass(frozen=True)
class CellPrior:
    """The Beta prior of θ for a cell that has `count` of the prior's `size` imaginary observations."""

    count: float
    size: float
    observed: float
    """The cell's share of the real ones."""

    @classmethod
    def of_first_cell(cls, score: BDeu, names: tuple[str, ...]) -> Self:
        counts = score.table.contingency([score.table.index(name) for name in names])
        return cls(score.ess / counts.size, score.ess, float(counts.flat[0] / counts.sum()))

    @property
    def variance(self) -> float:
        """Equation (22)."""
        return self.count * (self.size - self.count) / (self.size**2 * (self.size + 1))

    def density(self, points: int = 200) -> tuple[Floats, Floats]:
        theta, rest = (np.arange(points) + 0.5) / points, self.size - self.count
        log_kernel = (self.count - 1) * np.log(theta) + (rest - 1) * np.log1p(-theta)
        return theta, np.exp(log_kernel - betaln(self.count, rest))


def check_overturned(statement: Independence, score: BDeu) -> Feedback:
    """Whether the score's prior reverses the verdict that the paper's prior gives on a statement."""
    usual, now = (weigh(statement, s).log_bayes_factor for s in (score.changed(ess=1.0), score))
    if usual * now >= 0:
        return Feedback(
            False,
            f"At size {score.ess:g} the log Bayes factor for {statement} is {signed(now)}, on the same side "
            "as under the paper's prior. Look for where the curve crosses zero.",
        )
    return Feedback(
        True,
        f"The log Bayes factor for {statement} goes from {signed(usual)} at size 1 to {signed(now)} at size "
        f"{score.ess:g}, on the same data. Trust a verdict only if it survives a change of prior.",
    )
