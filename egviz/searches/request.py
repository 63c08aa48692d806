"""From the arguments of `search` to a space and options."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeAlias

from egviz.data.covariance import Covariance
from egviz.data.table import Table
from egviz.errors import EgvizError
from egviz.formats.data import as_table
from egviz.scores.subset import SubsetScore
from egviz.searches.families import make_space
from egviz.searches.methods import resolved
from egviz.searches.options import SearchOptions
from egviz.searches.settings import ModelSettings
from egviz.searches.space import Space

if TYPE_CHECKING:
    import pandas as pd

Target: TypeAlias = "SubsetScore | Space[Any] | Table | Covariance | pd.DataFrame"


def request(
    target: Target,
    family: str | None = None,
    settings: ModelSettings | None = None,
    options: SearchOptions | None = None,
    **choices: Any,
) -> tuple[Space[Any], SearchOptions]:
    """A choice of None is the same as none."""
    choices = {name: value for name, value in choices.items() if value is not None}
    if "start" in choices:
        choices["start"] = str(choices["start"])
    own = {name: choices.pop(name) for name in ModelSettings.model_fields if name in choices}
    settings = (settings or ModelSettings()).changed(**own)
    options = (options or SearchOptions()).changed(**choices)
    if isinstance(target, Space):
        if fixed := [*settings.given(), *(["family"] if family not in (None, target.family) else [])]:
            raise EgvizError(f"A space has its {fixed[0]} built in; pass the data to choose another.")
        space = target
    elif isinstance(target, SubsetScore):
        space = _space_of(target, family or "essential", settings)
    else:
        data = target if isinstance(target, Covariance) else as_table(target)
        space = make_space(family or "essential", data, settings)
    return space, resolved(space, options)


def _space_of(score: SubsetScore, family: str, settings: ModelSettings) -> Space[Any]:
    from egviz.scores.bdeu import BDeu
    from egviz.scores.wishart import Wishart

    priors: dict[str, Any] = {"edge_penalty": score.edge_penalty}
    data: Table | Covariance | None = None
    if type(score) is BDeu:
        data, priors = score.table, priors | {"ess": score.ess}
        if score.table.continuous:
            priors["binned"] = True
    elif type(score) is Wishart:
        data, priors = score.data, priors | {"delta": score.delta, "standardise": score.standardise}
    for name, value in settings.given().items():
        if priors.get(name, value) != value:
            raise EgvizError(f"The score has {name} = {priors[name]}; pass the data to search with {value}.")
    if data is not None:
        return make_space(family, data, settings.changed(**priors))
    if family != "essential":
        raise EgvizError(f"A score is of essential graphs; pass the data to search the {family} family.")
    from egviz.families.essential.space import EssentialSpace

    return EssentialSpace(score, settings.neighbourhood, settings.knowledge)
