"""The library's answers to what a workspace asks, for the page, the report and the script alike."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from egviz.data.covariance import Data
from egviz.data.table import Table
from egviz.errors import EgvizError
from egviz.families.essential.family import ESSENTIAL
from egviz.families.result import SearchResult
from egviz.families.search import compare
from egviz.graphs.difference import Difference, difference
from egviz.graphs.mixed import MixedGraph
from egviz.questions.contrasts import contrast_of
from egviz.questions.effects import Effect, effect
from egviz.questions.fitted import Fitted
from egviz.questions.local_tests import check
from egviz.questions.prediction import fit, held_out
from egviz.scores.bdeu import BDeu
from egviz.scores.comparison import Comparison
from egviz.workspace.asked import pair_of
from egviz.workspace.state import Workspace

MOST_REPORTED_VERTICES = 50


def theory(now: Workspace) -> MixedGraph:
    """The graph with what the knowledge directs."""
    return now.directed(now.graph)


def data_of(now: Workspace) -> Data:
    if now.dataset is None or now.step.unknown:
        raise EgvizError("This needs data with a variable for every observed vertex.")
    return now.dataset.data


def fit_options(now: Workspace) -> dict[str, Any]:
    """Measurements are binned only where the user chose to score them so."""
    data = data_of(now)
    binned = isinstance(data, Table) and bool(data.measurements) and isinstance(now.score, BDeu)
    return {"ess": now.settings.ess, "binned": binned}


def fitted(now: Workspace) -> Fitted:
    return fit(theory(now), data_of(now).select(now.step.observed), **fit_options(now))


def effect_options(now: Workspace, averaged: bool = False) -> dict[str, Any]:
    asked, (x, y) = now.asked, pair_of(now.graph) or (None, None)
    options: dict[str, Any] = {
        "x": x,
        "y": y,
        "levels": asked.levels,
        "level": asked.level,
        "adjust": None if averaged else asked.adjust,
    }
    for name in ("levels", "level") if x and y else ():
        try:
            contrast_of(data_of(now), str(x), str(y), **{name: options[name]})
        except EgvizError:  # the data has since been read in another way
            options[name] = None
    return {name: value for name, value in options.items() if value is not None}


def effect_in(now: Workspace, search: SearchResult | None = None) -> Effect:
    return effect(search or theory(now), data_of(now), **effect_options(now, bool(search)))


def searched(now: Workspace) -> SearchResult | None:
    """The latest search of essential graphs that has weighed them."""
    return next(
        (r for r in now.results if r.space.family == ESSENTIAL.key and (r.posterior or r.convergence)), None
    )


def held_out_options(now: Workspace) -> dict[str, Any]:
    """The settings of the workspace's own score, whatever the score of just the graph's columns would be."""
    own = dict(ESSENTIAL.own(now.settings.changed(neighbourhood="boundary"), data_of(now)))
    score = now.score
    assert score is not None
    if fit_options(now)["binned"]:
        return {name: value for name, value in own.items() if name != "score"} | {"binned": True}
    return own | {"score": score.key}


class Compared(NamedTuple):
    """The graph against its rival. There is no `step` unless both stand for DAGs."""

    difference: Difference
    step: Comparison | None


def compared(now: Workspace, rival: MixedGraph) -> Compared:
    try:
        step = compare(rival, now.graph, now.score)
    except EgvizError:
        step = None
    return Compared(difference(rival, theory(now)), step)


def questions(now: Workspace) -> dict[str, Callable[[], Any]]:
    """How to answer each thing that is asked. A graph of modest size is always checked."""
    if now.step.family is not ESSENTIAL or now.step.essential is None or (score := now.score) is None:
        return {}
    asked, found = now.asked, dict[str, Callable[[], Any]]()
    if now.graph.edges and len(now.graph.nodes) <= MOST_REPORTED_VERTICES:
        found["check"] = partial(check, now.graph, score)
    if asked.held_out:
        found["held_out"] = lambda: held_out(theory(now), data_of(now), **held_out_options(now))
    if target := asked.target:
        found["prediction"] = lambda: (
            (model := fitted(now)).distribution(target, dict(asked.given), dict(asked.do)),
            model,
        )
    if pair_of(now.graph):
        found["effect"] = partial(effect_in, now)
        if search := searched(now):
            found["average"] = partial(effect_in, now, search)
    if asked.rival:
        found["comparison"] = partial(compared, now, asked.rival)
    return found


def answers(now: Workspace) -> tuple[dict[str, Any], dict[str, str]]:
    """Those that can be given, and why the others cannot."""
    given, refused = {}, {}
    for name, answer in questions(now).items():
        try:
            given[name] = answer()
        except EgvizError as error:
            refused[name] = str(error)
    return given, refused
