"""What an effect compares, and what it is measured in."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from egviz.data.covariance import Data
from egviz.data.distribution import amount_of, level_of
from egviz.data.table import Table
from egviz.errors import EgvizError, decimals

_BASELINE = re.compile(
    r"no|false|none|absent|0|never|control|placebo|sham|usual care"
    r"|un(treat|expos|vaccinat|affect)ed|no[nt][ _-].*",
    re.I,
)


class Contrast(NamedTuple):
    """Two `levels` or values of the exposure, or else a step of one unit; and any `level` of the outcome."""

    exposure: str
    outcome: str
    levels: tuple[str, str] | None = None
    level: str | None = None

    @property
    def cause(self) -> str:
        if self.levels:
            return f"setting {self.exposure} to {self.levels[1]} in place of {self.levels[0]}"
        return f"raising {self.exposure} by 1"

    @property
    def measure(self) -> str:
        return self.outcome if self.level is None else f"the probability that {self.outcome} is {self.level}"


def contrast_of(
    data: Data, x: str, y: str, levels: Sequence[object] | None = None, level: object = None
) -> Contrast:
    """By default, a category's last level stands against its first, or against one such as no or placebo."""

    def ends(name: str, chosen: Sequence[object] | None) -> tuple[str, ...] | None:
        v = data.index(name)
        if not isinstance(data, Table) or name in data.measurements:
            if chosen and name == y:
                raise EgvizError(f"{name} is a measurement, so it has no levels to choose from.")
            return tuple(f"{amount_of(name, value):.10g}" for value in chosen) if chosen else None
        own = data.levels[v]
        if chosen:
            return tuple(own[level_of(name, own, value)] for value in chosen)
        if len(seen := [each for each, rows in zip(own, data.contingency([v]), strict=True) if rows]) < 2:
            raise EgvizError(f"{name} never varies, so the data say nothing of an effect.")
        if name in data.ordered and len(own) > 2:
            return None
        first = next(filter(_BASELINE.fullmatch, seen), seen[0])
        return first, [each for each in seen if each != first][-1]

    pair, last = ends(x, levels), ends(y, None if level is None else [level])
    if pair and (len(pair) != 2 or pair[0] == pair[1]):
        raise EgvizError(f"Choose two different levels of {x} to compare.")
    return Contrast(x, y, (pair[0], pair[1]) if pair else None, last[-1] if last else None)


def between_quartiles(table: Table, contrast: Contrast) -> Contrast:
    """For an effect that follows a curve, and so has no one slope."""
    name = contrast.exposure
    seen = table.complete([name])
    values = seen.measurements.get(name, seen.codes[0])
    for share in 0.25, 0.1, 0.02, 0.0:
        ends = np.quantile(values, [share, 1 - share], weights=seen.weights, method="inverted_cdf")
        if ends[0] < ends[1]:
            break
    if name not in table.measurements:
        return contrast._replace(levels=(seen.levels[0][int(ends[0])], seen.levels[0][int(ends[1])]))
    low, high = np.round(ends, decimals(ends[1] - ends[0]) + 1).clip(values.min(), values.max())
    return contrast._replace(levels=(f"{low:.10g}", f"{high:.10g}"))
