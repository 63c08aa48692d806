"""The families of models. Each one's code is imported when it is first searched."""

from __future__ import annotations

from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

from egviz.data.table import Table
from egviz.errors import EgvizError
from egviz.searches.settings import ModelSettings
from egviz.searches.space import Space

if TYPE_CHECKING:
    from egviz.data.covariance import Covariance

Data: TypeAlias = "Table | Covariance"


class Family(NamedTuple):
    title: str
    description: str
    module: str
    needs: Literal["counts", "measurements", "either"]
    settings: tuple[str, ...]
    """The fields of ModelSettings that it reads, besides the priors."""

    def suits(self, data: Data) -> bool:
        if self.needs == "counts":
            return isinstance(data, Table)
        return (
            self.needs == "either" or not isinstance(data, Table) or bool(data.measurements and data.numeric)
        )

    def own(self, settings: ModelSettings) -> ModelSettings:
        """The settings without those that only other families read."""
        read = {"ess", "delta", "edge_penalty", "binned", *self.settings}
        return ModelSettings(**{name: value for name, value in settings.given().items() if name in read})


FAMILIES = {
    "essential": Family(
        "Essential graphs",
        "Equivalence classes of Bayesian networks, with arrows where the data can tell the direction.",
        "essential.space",
        "either",
        ("neighbourhood", "knowledge"),
    ),
    "decomposable": Family(
        "Decomposable log-linear models",
        "Chordal undirected graphs for counts, scored exactly.",
        "loglinear.space",
        "counts",
        ("explanatory", "knowledge"),
    ),
    "graphical": Family(
        "Graphical log-linear models",
        "All undirected graphs for counts.",
        "loglinear.space",
        "counts",
        ("explanatory", "marginal", "knowledge"),
    ),
    "hierarchical": Family(
        "Hierarchical log-linear models",
        "Any set of interactions that holds the subsets of each.",
        "loglinear.space",
        "counts",
        ("explanatory", "marginal", "knowledge"),
    ),
    "gaussian": Family(
        "Gaussian graphs",
        "All undirected graphs for measurements; a missing edge is a zero partial correlation.",
        "gaussian.space",
        "measurements",
        ("marginal", "standardise", "knowledge"),
    ),
    "gaussian-decomposable": Family(
        "Decomposable Gaussian graphs",
        "Chordal undirected graphs for measurements, scored exactly.",
        "gaussian.space",
        "measurements",
        ("standardise", "knowledge"),
    ),
    "regression": Family(
        "Regressions",
        "Small sets of predictors of one response.",
        "regression.space",
        "either",
        ("response", "max_predictors", "standardise"),
    ),
}


class Source(NamedTuple):
    """All that defines a space."""

    family: str
    data: Data
    settings: ModelSettings

    @property
    def prior_setting(self) -> Literal["ess", "delta"]:
        """The setting that is the size of this space's prior."""
        needs, data = FAMILIES[self.family].needs, self.data
        if needs != "either" or not isinstance(data, Table):
            return "ess" if needs == "counts" else "delta"
        if self.family == "regression":
            return "delta" if is_linear(regression_columns(data, self.settings), self.settings) else "ess"
        return "delta" if data.continuous else "ess"


def regression_columns(data: Data, settings: ModelSettings) -> Data:
    """The response and its candidate predictors."""
    if settings.response is None or not settings.explanatory:
        return data
    return data.select(dict.fromkeys([settings.response, *settings.explanatory]))


def is_linear(columns: Data, settings: ModelSettings) -> bool:
    """A regression is linear if the response is a measurement and all its columns hold numbers."""
    if not isinstance(columns, Table):
        return True
    return not settings.binned and settings.response in columns.measurements and columns.numeric


def families_for(data: Data) -> list[str]:
    return [key for key, family in FAMILIES.items() if family.suits(data)]


def make_space(family: str, data: Data, settings: ModelSettings | None = None) -> Space[Any]:
    if family not in FAMILIES:
        raise EgvizError(f"There is no family named {family}. The families are {', '.join(FAMILIES)}.")
    settings = settings or ModelSettings()
    if settings.knowledge and "knowledge" not in FAMILIES[family].settings:
        raise EgvizError(f"Background knowledge applies to graphs, not to the {family} family.")
    if settings.binned and isinstance(data, Table):
        data = replace(data, measurements={})
    module = import_module(f"egviz.families.{FAMILIES[family].module}")
    space: Space[Any] = module.make_space(family, data, settings)
    space.source = Source(family, data, settings)
    return space
