"""A regression's marginal likelihood is a ratio of two subset marginals: f(y | A) = f(y and A) / f(A)."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property

from egviz.bits import mask_of
from egviz.data.table import Floats
from egviz.errors import unknown_variables
from egviz.scores.subset import SubsetScore


class RegressionScore(ABC):
    """log f(y | A) for one response y. Variables are numbered as in `names`."""

    candidates: tuple[int, ...]
    """The variables that can be predictors, in increasing order."""

    def __init__(self, subsets: SubsetScore, response: str) -> None:
        self.subsets = subsets
        self.names = subsets.names
        self.response = response
        (self.y,) = self.numbered([response])

    @abstractmethod
    def extensions(self, base: Sequence[int]) -> Floats:
        """log f(y | base and v) for each variable v. Only candidates outside `base` are meaningful."""

    def log_marginal(self, predictors: Iterable[int]) -> float:
        # The subset cache would hold 3 kB of bits for each regression on a genome-wide table.
        given, f = mask_of(predictors), self.subsets.compute
        return f(given | 1 << self.y) - (f(given) if given else 0.0)

    def numbered(self, names: Sequence[str]) -> list[int]:
        if unknown := [name for name in names if name not in self._index]:
            raise unknown_variables(unknown, self.names)
        return [self._index[name] for name in names]

    @cached_property
    def _index(self) -> dict[str, int]:
        return {name: v for v, name in enumerate(self.names)}
