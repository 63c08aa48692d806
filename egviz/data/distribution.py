"""The distribution of one variable, as the answer to a query."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from egviz.data.table import Floats
from egviz.errors import EgvizError, decimals, listing, number
from egviz.lazy import pd

Values = Mapping[str, object]
"""A level or a number for each of some variables."""
GRID = np.arange(1, 400) / 400
"""The probabilities at which a measurement's quantiles are kept."""


@dataclass(frozen=True, eq=False)
class Distribution:
    """That of the variable `name`, `given` some values and with others set by `do`.

    :param levels, probabilities: Those of a category.
    :param mean, sd, quantiles: Those of a measurement, the last in steps of a quarter of a percent.
    :param standard_error: 0 if it is exact for the fitted parameters. Otherwise it was simulated, and this is
        the error of the mean, or the largest of a probability.
    :param leeway: How far a probability could move with the parameters that no row of the data speaks of.

    >>> print(egviz.SAMPLES["asia"].network().distribution("lung", {"xray": "yes"}))
    lung given xray = yes: yes 0.4887, no 0.5113 (exact)
    """

    name: str
    given: Values
    do: Values
    levels: tuple[str, ...] = ()
    probabilities: Floats = field(default_factory=lambda: np.zeros(0))
    mean: float = math.nan
    sd: float = math.nan
    quantiles: Floats = field(default_factory=lambda: np.zeros(0))
    standard_error: float = 0.0
    leeway: float = 0.0

    @property
    def interval(self) -> tuple[float, float]:
        """Where 95% of a measurement's values fall."""
        lower, upper = np.interp((0.025, 0.975), GRID, self.quantiles).tolist()
        return lower, upper

    @property
    def quartiles(self) -> list[float]:
        return [float(x) for x in np.interp((0.25, 0.5, 0.75), GRID, self.quantiles)]

    @property
    def conditions(self) -> str:
        seen, done = (
            ", ".join(f"{name} = {value}" for name, value in each.items()) for each in (self.given, self.do)
        )
        return ", ".join([f"given {seen}"] * bool(seen) + [f"after setting {done}"] * bool(done))

    @property
    def headline(self) -> str:
        if self.leeway > 0.5:
            return f"The data have no rows like these, so only the prior speaks of {self.name}"
        if self.levels:
            likeliest = int(self.probabilities.argmax())
            return (
                f"{self.name} is {self.levels[likeliest]} with probability "
                f"{self.probabilities[likeliest]:.3f}"
            )
        mean, lower, upper = (number(x, decimals(self.sd)) for x in (self.mean, *self.interval))
        return f"{self.name} is {mean} on average, and between {lower} and {upper} in 95% of cases"

    @property
    def accuracy(self) -> str:
        error = self.standard_error
        if self.leeway >= 0.05:
            return f"partly the prior's guess: cases that no row shows could move it by {self.leeway:.2f}"
        return f"simulated, with standard error {number(error, decimals(error))}" if error else "exact"

    def to_pandas(self) -> pd.Series[float]:
        """By level; or the mean, sd and three quantiles. `attrs` has the `standard_error` and `leeway`."""
        median, (lower, upper) = (
            (0.0, (0.0, 0.0)) if self.levels else (self.quantiles[len(GRID) // 2], self.interval)
        )
        summary = {"mean": self.mean, "sd": self.sd, "2.5%": lower, "50%": median, "97.5%": upper}
        series: pd.Series[float] = pd.Series(
            dict(zip(self.levels, self.probabilities, strict=True)) or summary, name=self.name
        )
        series.attrs["standard_error"] = self.standard_error
        series.attrs["leeway"] = self.leeway
        return series

    def __str__(self) -> str:
        if self.levels:
            body = listing(
                (f"{level} {p:.4f}" for level, p in zip(self.levels, self.probabilities, strict=True)), 30
            )
        else:
            mean, sd, lower, upper = (
                number(x, decimals(self.sd) + 1) for x in (self.mean, self.sd, *self.interval)
            )
            body = f"mean {mean}, sd {sd}, with 95% from {lower} to {upper}"
        return f"{f'{self.name} {self.conditions}'.rstrip()}: {body} ({self.accuracy})"

    __repr__ = __str__


class Queryable:
    """What has a `distribution` also has `query`."""

    def distribution(self, name: str, given: Values | None = None, do: Values | None = None) -> Distribution:
        """That of the variable `name`, `given` what is seen, and with those in `do` set from outside."""
        raise NotImplementedError

    def query(self, name: str, given: Values | None = None, do: Values | None = None) -> pd.Series[float]:
        """`distribution` as a Series: by level, or a measurement's mean, sd and quantiles."""
        return self.distribution(name, given, do).to_pandas()


def conditions(name: str, given: Values | None, do: Values | None) -> tuple[Values, Values]:
    """What is seen and what is set, which must be of different variables."""
    if not all(isinstance(each, Mapping | None) for each in (given, do)):
        raise EgvizError("given and do each take a value for every variable, as in {'smoke': 'yes'}.")
    given, do = dict(given or {}), dict(do or {})
    if both := [other for other in given if other in do]:
        raise EgvizError(f"{listing(both)} cannot be both given and set.")
    if name in given or name in do:
        raise EgvizError(f"{name} is asked about, so it cannot also be given or set.")
    return given, do


def level_of(name: str, levels: Sequence[str], value: object) -> int:
    """The place of a level. Letter case does not matter, nor does the way a number is written."""

    def plain(text: str) -> float | str:
        with suppress(ValueError):
            if not math.isnan(number := float(text)):
                return number
        return text.strip().casefold()

    if str(value) in levels:
        return levels.index(str(value))
    if len(found := [k for k, level in enumerate(levels) if plain(level) == plain(str(value))]) != 1:
        raise EgvizError(f"{name} has no level {value}. Its levels are {listing(levels, 12)}.")
    return found[0]


def amount_of(name: str, value: object) -> float:
    with suppress(ValueError):
        if abs(amount := float(str(value).replace("−", "-"))) < 1e150:
            return amount
    raise EgvizError(f"{name} is a measurement, so it takes a number, not {value}.")
