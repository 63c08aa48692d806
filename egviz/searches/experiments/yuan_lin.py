"""The slides' simulation after Yuan and Lin (2007): MOSS against the lassos and SIN on eight models."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from egviz.data.table import Floats
from egviz.errors import EgvizError
from egviz.searches.experiments.estimators import ESTIMATORS
from egviz.searches.experiments.models import draw_records, yuan_lin_models

if TYPE_CHECKING:
    import pandas as pd

MEASURES = {
    "loss": "Kullback-Leibler loss",
    "extra": "False positive edges",
    "missed": "False negative edges",
}


class Trial(NamedTuple):
    size: int
    model: str
    method: str
    loss: float
    extra: int
    missed: int


class YuanLin(NamedTuple):
    stage: str
    fraction: float
    trials: tuple[Trial, ...]

    def table(self) -> pd.DataFrame:
        """By size, model and method: the mean of each of `MEASURES`, and its standard error (`sem`)."""
        import pandas as pd

        return pd.DataFrame(self.trials).groupby(["size", "model", "method"], sort=False).agg(["mean", "sem"])

    def wins(self) -> dict[str, int]:
        """In how many of the settings each method has the lowest mean loss, most first."""
        winners = self.table()["loss", "mean"].unstack().idxmin(axis="columns")
        return {str(method): int(count) for method, count in winners.value_counts().items()}


def kullback_leibler(estimate: Floats, truth: Floats) -> float:
    """tr(K̂Σ) − log det(K̂Σ) − p, for an estimated and a true precision matrix."""
    ratio = np.linalg.solve(truth, estimate)
    return float(np.trace(ratio) - np.linalg.slogdet(ratio)[1] - len(truth))


def yuan_lin(
    replicates: int = 3, sizes: Sequence[int] = (5, 10), rows: int = 25, seed: int = 0
) -> Iterator[YuanLin]:
    """Every method sees the same samples. The settings take turns, so a run cut short is still balanced."""
    if not all(4 <= size <= min(rows - 2, 25) for size in sizes):
        raise EgvizError("These models need 4 to 25 variables, and at least two more rows than variables.")
    settings = [(size, *model) for size in sizes for model in yuan_lin_models(size).items()]
    trials: list[Trial] = []
    for done, (replicate, (k, (size, model, truth))) in enumerate(
        product(range(replicates), enumerate(settings)), 1
    ):
        records = draw_records(truth, rows, np.random.default_rng([seed, replicate, k]))
        pairs = np.triu_indices(size, 1)
        real = truth[pairs] != 0
        for method, estimator in ESTIMATORS.items():
            precision, joined = estimator(records)
            extra, missed = int(np.sum(joined[pairs] & ~real)), int(np.sum(real & ~joined[pairs]))
            trials.append(Trial(size, model, method, kullback_leibler(precision, truth), extra, missed))
        stage = f"Replicate {replicate + 1} of {replicates}: {model}, p = {size}"
        yield YuanLin(stage, done / (replicates * len(settings)), tuple(trials))
