"""From what a user passes, to a space and its options."""

from typing import Any, TypeAlias

from egviz.data.table import Table
from egviz.errors import EgvizError, inapplicable
from egviz.families.essential.family import ESSENTIAL
from egviz.families.essential.space import EssentialSpace
from egviz.families.family import SETTINGS, ModelSettings, every_option, family_named
from egviz.formats.data import as_data
from egviz.graphs.conditions import require_essential
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.text import parse_graph
from egviz.scores.bdeu import BDeu
from egviz.scores.comparison import Comparison
from egviz.scores.default import SCORES, usual_score
from egviz.scores.subset import SubsetScore
from egviz.searches.method import resolved
from egviz.searches.options import SearchOptions
from egviz.searches.space import Space

Target: TypeAlias = Any
"""Data or anything that `read_data` takes; a score of any family; or a space."""


def space_of(
    target: Target, family: str | None = None, settings: ModelSettings | None = None, **choices: Any
) -> tuple[Space[Any], dict[str, Any]]:
    """The space, and the choices that are not settings. A choice of None is the same as none."""
    choices = {name: value for name, value in choices.items() if value is not None}
    own = {name: choices.pop(name) for name in SETTINGS if name in choices}
    settings = (settings or ModelSettings()).changed(**own)
    if isinstance(target, Space):
        built_in = target.problem.settings if target.problem else ModelSettings()
        other = [name for name in (*settings, *own) if getattr(settings, name) != getattr(built_in, name)]
        for name in other + ["family"] * (family not in (None, target.family)):
            raise EgvizError(f"A space has its {name} built in; pass the data to choose another.")
        return target, choices
    if isinstance(target, SubsetScore) or hasattr(type(target), "source"):
        usual, data, built_in = _source(target) if isinstance(target, SubsetScore) else target.source()
        for name in built_in.keys() & {*settings, *own}:
            if (value := getattr(settings, name)) != built_in[name]:
                raise EgvizError(
                    f"The score has {name} = {built_in[name]}; pass the data to search with {value}."
                )
        if data is None:
            return _unregistered(target, family, settings), choices
        return family_named(family or usual).space(data, settings.changed(**built_in), own), choices
    return family_named(family or ESSENTIAL.key).space(as_data(target), settings, own), choices


def request(target: Target, family: str | None = None, **choices: Any) -> tuple[Space[Any], SearchOptions]:
    """The space, and the options resolved for it."""
    space, choices = space_of(target, family, **choices)
    for name in choices.keys() - every_option().keys() - {"options"}:
        raise EgvizError(f"There is no setting named {name}.")
    if "start" in choices:
        choices["start"] = str(choices["start"])
    return space, resolved(space, **choices)


def compare(g: Any, h: Any, score: Target = None) -> Comparison:
    """Weigh the model `h` against `g` (section 6). Variables that either leaves out are isolated in it.

    :param score: A score of any family, a space, or data. Without one, there are the tests but no numbers.

    >>> print(*egviz.compare(egviz.FIGURE_1["G"], egviz.FIGURE_1["G1"]).tests)
    b ⫫ c | a
    """
    graphs = isinstance(g, MixedGraph) and isinstance(h, MixedGraph)
    if score is not None and not (graphs and isinstance(score, SubsetScore)):
        space, _ = space_of(score)
        return space.compare(space.parse(str(g)), space.parse(str(h)))
    g, h = (graph if isinstance(graph, MixedGraph) else parse_graph(str(graph)) for graph in (g, h))
    require_essential(g)
    require_essential(h)
    names = tuple(dict.fromkeys(g.nodes + h.nodes))
    if score:
        score.require_variables(names)
    return Comparison.of(g.over(names), h.over(names), score)


def _source(score: SubsetScore) -> tuple[str, Any, dict[str, Any]]:
    """The settings under which the score's data gets that score. There are none if it is not registered."""
    built_in = {"edge_penalty": score.edge_penalty}
    if SCORES.get(score.key) is not type(score):
        return ESSENTIAL.key, None, built_in
    binned = isinstance(score.data, Table) and bool(score.data.measurements)
    chosen = {} if type(score) in (BDeu, usual_score(score.data)) else {"score": score.key}
    return (
        ESSENTIAL.key,
        score.data,
        built_in | dict(score.settings) | chosen | ({"binned": True} if binned else {}),
    )


def _unregistered(score: SubsetScore, family: str | None, settings: ModelSettings) -> Space[Any]:
    for name in settings.keys() - {"neighbourhood", "knowledge", "edge_penalty"}:
        raise inapplicable(name, "a score that is not registered")
    if family not in (None, ESSENTIAL.key):
        raise EgvizError(f"A score is of essential graphs; pass the data to search the {family} family.")
    space = EssentialSpace(score, settings.neighbourhood, settings.knowledge)
    space.family, space.methods = ESSENTIAL.key, ESSENTIAL.methods
    return space
