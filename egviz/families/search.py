"""Searching and comparing as the library offers them: from what a user passes, to a space and its options."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from egviz.errors import EgvizError, inapplicable
from egviz.families.essential.family import ESSENTIAL
from egviz.families.essential.space import EssentialSpace
from egviz.families.family import SETTINGS, ModelSettings, every_option, family_named
from egviz.families.result import SearchResult
from egviz.formats.data import as_data
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.text import parse_graph
from egviz.graphs.theory import equivalence_class
from egviz.runtime.worker import Signal, streamed
from egviz.scores.comparison import Comparison
from egviz.scores.default import SCORES, usual_score
from egviz.scores.subset import SubsetScore
from egviz.searches.method import SearchOptions, method_steps, methods_of, resolved, start_of
from egviz.searches.result import Report
from egviz.searches.run import Progress, Run
from egviz.searches.space import Space

Target: TypeAlias = Any
"""Data or anything that `read_data` takes; a score of any family; or a space."""


def space_of(
    target: Target, family: str | None = None, settings: ModelSettings | None = None, **choices: Any
) -> tuple[Space[Any], dict[str, Any]]:
    """The space, and the choices that are not settings. A choice of None is the same as none."""
    choices = {name: value for name, value in choices.items() if value is not None}
    own = {name: choices.pop(name) for name in SETTINGS if name in choices}
    settings = ModelSettings(**{**(settings or {}), **own})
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
    whole = "settings" in choices  # as a workspace keeps them for every method
    space, choices = space_of(target, family, **choices)
    for name in choices.keys() - every_option().keys() - {"options"}:
        raise EgvizError(f"There is no setting named {name}.")
    if "start" in choices:
        choices["start"] = str(choices["start"])
    options = resolved(space, **choices)
    for name in methods_of(space.methods)[options.method].ignores:
        if space.problem and name in space.problem.settings and not (whole or options.edges):
            raise inapplicable(name, f"the method {options.method}")
    return space, options


def compare(g: Any, h: Any, score: Target = None) -> Comparison:
    """Weigh the model `h` against `g` (section 6). Variables that either leaves out are isolated in it.

    :param score: A score of any family, a space, or data. Without one, there are the tests but no numbers.

    >>> print(*egviz.compare(egviz.FIGURE_1["G"], egviz.FIGURE_1["G1"]).tests)
    b ⫫ c | a
    """
    graphs = all(isinstance(graph, MixedGraph) for graph in (g, h))
    if score is not None and not (graphs and isinstance(score, SubsetScore)):
        space, _ = space_of(score)
        return space.compare(space.parse(str(g)), space.parse(str(h)))
    g, h = (
        equivalence_class(graph if isinstance(graph, MixedGraph) else parse_graph(str(graph)))
        for graph in (g, h)
    )
    names = tuple(dict.fromkeys(g.nodes + h.nodes))
    if score:
        score.numbered(names)
    return Comparison.of(g.over(names), h.over(names), score)


def _source(score: SubsetScore) -> tuple[str, Any, dict[str, Any]]:
    """The settings under which the score's data gets that score. There are none if it is not registered."""
    built_in: dict[str, Any] = {"edge_penalty": score.edge_penalty}
    if SCORES.get(score.key) is not type(score):
        return ESSENTIAL.key, None, built_in
    built_in |= dict(score.settings) | (
        {} if type(score) is usual_score(score.data) else {"score": score.key}
    )
    return ESSENTIAL.key, score.data, built_in


def _unregistered(score: SubsetScore, family: str | None, settings: ModelSettings) -> Space[Any]:
    for name in settings.keys() - {"neighbourhood", "knowledge", "edge_penalty"}:
        raise inapplicable(name, "a score that is not registered")
    if family not in (None, ESSENTIAL.key):
        raise EgvizError(f"A score is of essential graphs; pass the data to search the {family} family.")
    space = EssentialSpace(score, settings.neighbourhood, settings.knowledge)
    space.family, space.methods = ESSENTIAL.key, ESSENTIAL.methods
    return space


def search(
    target: Target,
    method: str | None = None,
    *,
    progress: Report | None = None,
    stop: Signal | None = None,
    **choices: Any,
) -> SearchResult:
    """Find the best models.

    :param target: Data or anything that `read_data` takes; a score of any family; or a space.
    :param method: The key of one of `METHODS` or of the family's own; by default `auto`.
    :param progress: A function that is given the `Progress` a few times a second.
    :param stop: Such as a `threading.Event`. Once it is set, the search returns what it has.
    :param choices: The `family`, its settings and the method's options, or those whole as `settings` and
        `options`. One that does not apply is refused by name.

    >>> print(egviz.search("rochdale", "greedy", family="regression", response="A").best.model)
    A ~ C + D + G
    """
    return SearchResult.of(*request(target, method=method, **choices), progress, stop)


def search_events(
    target: Target, method: str | None = None, *, stop: Signal | None = None, **choices: Any
) -> Iterator[Progress | SearchResult]:
    """`search`, with the same `target`, `method`, `stop` and `choices`, as a generator of its `Progress`.

    >>> *reports, result = egviz.search_events("heads")
    >>> result.ending
    'finished'
    """
    return streamed(search, target, method, stop=stop, **choices)


def search_steps(target: Target, method: str, **choices: Any) -> Iterator[tuple[Any, Run[Any]]]:
    """Each step of a `method` with its `Run`, one at a time. `target` and `choices` are as for `search`.

    Greedy search and SSS give a ScanStep, MOSS a MossStep and MC³ an Mc3Step. Restarts and chains follow one
    another, without jumps.

    >>> step, run = next(egviz.search_steps("rochdale", "moss", family="decomposable"))
    >>> len(step.neighbours), run.evaluated
    (28, 29)
    """
    for name in choices.keys() & {"seconds", "edges", "finalists", "workers", "scheduler"}:
        raise inapplicable(name, "a search that is taken step by step")
    space, options = request(target, method=method, **choices)
    run = Run(space, options.top, options.max_models)
    for step in method_steps(
        run, start_of(space, options), options.changed(jumps=choices.get("jumps", False))
    ):
        yield step, run


class Winner(NamedTuple):
    """The best `model` found under a prior of this `size`, as text and as a `graph`.

    :param lead: Its log score minus that of the original winner, both under this prior.
    :param same, proven: Whether it is the original winner, and whether it is proven to be the best.

    >>> next(egviz.prior_sensitivity(egviz.search("heads"), [3])).same
    True
    """

    size: float
    model: str
    graph: MixedGraph
    lead: float
    same: bool
    proven: bool


def prior_sensitivity(
    result: SearchResult, sizes: Sequence[float] | None = None, stop: Signal | None = None
) -> Iterator[Winner]:
    """Repeat the search of a `result` from its winner, under priors of other `sizes`, until told to `stop`.

    >>> [winner.same for winner in egviz.prior_sensitivity(egviz.search("titanic"), [1, 100])]
    [True, False]
    """
    problem, original = result.space.problem, result.best.model
    if problem is None or (prior := problem.prior) is None:
        raise EgvizError("Another prior needs the data, and a score whose prior has a size.")
    own = getattr(problem.settings, prior.name)
    options = result.options.changed(edges=False, part_models=(), start=str(original))
    for size in sorted({*prior.prior_sizes, own}) if sizes is None else sizes:
        space = problem.space(**{prior.name: size})
        again = result if size == own else SearchResult.of(space, options, None, stop)
        if stop is not None and stop.is_set():
            return
        best = again.best.model
        step = space.compare(original, best, options.seed)
        lead = (step.log_bayes_factor or 0.0) + step.log_prior_odds
        if same := lead <= 1e-9:
            best, lead = original, 0.0
        yield Winner(size, str(best), space.graph(best), lead, same, again.proven)


def recorded(
    work: Callable[..., SearchResult], *arguments: Any, stop: Signal | None = None, **choices: Any
) -> Iterator[Any]:
    """A search's progress and then its record, which travels to another process without the data."""
    for event in streamed(work, *arguments, stop=stop, **choices):
        yield event.record() if isinstance(event, SearchResult) else event
