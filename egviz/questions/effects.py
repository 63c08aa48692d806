"""The total effect of one variable on another, in one graph or averaged over a posterior."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from egviz.bits import reach
from egviz.data.covariance import Data
from egviz.data.table import Floats, Table
from egviz.displays import displayed, summary
from egviz.errors import EgvizError, counted, decimals, listing, number
from egviz.families.essential.family import ESSENTIAL
from egviz.families.result import SearchResult
from egviz.formats.data import DataLike, as_data
from egviz.graphs.adjustment import BackDoor, dag_count, identifying, posed
from egviz.graphs.knowledge import Knowledge
from egviz.graphs.mixed import Edge, MixedGraph
from egviz.graphs.text import as_graph
from egviz.graphs.theory import as_implied
from egviz.lazy import pd
from egviz.questions.contrasts import Contrast, between_quartiles, contrast_of
from egviz.questions.standardisation import adjusted
from egviz.searches.posterior import mixture, thinned

MOST_SETS = 100
"""The adjustment sets that stand for a posterior."""
_Z = 1.959964


class PossibleEffect(NamedTuple):
    """The effect in those DAGs that have some `arrows`, which hold a `weight` of the class or the posterior.

    :param estimate, interval, standard_error: All 0 if the exposure is no cause there, and None if no set of
        observed variables closes the back door. The interval is 95%.
    :param adjust, rows: What was adjusted for, and the rows that were used.
    :param share, curved: The part of the data in which both exposures occur, if it is of that part alone; and
        whether the outcome follows a curve in the exposure.

    >>> print(*egviz.effect("l1 -- b1", "heads", "l1", "b1").alternatives, sep="\\n")
    If l1 → b1: +0.55 (95%: +0.31 to +0.79), adjusting for nothing
    If b1 → l1: no effect
    """

    estimate: float | None
    interval: tuple[float, float] | None
    standard_error: float | None
    adjust: frozenset[str] | None = None
    arrows: tuple[Edge, ...] = ()
    weight: float = 1.0
    rows: int = 0
    share: float = 1.0
    curved: bool = False

    @property
    def figures(self) -> str:
        if self.adjust is None:
            return "no effect" if self.estimate == 0 else "no adjustment set"
        return _figures(self.estimate or 0.0, self.interval or (0, 0))

    def __float__(self) -> float:
        return float("nan") if self.estimate is None else self.estimate

    def __str__(self) -> str:
        condition = f"If {' and '.join(map(str, self.arrows))}: " * bool(self.arrows)
        how = (
            "" if self.adjust is None else f", adjusting for {listing(sorted(self.adjust), 20) or 'nothing'}"
        )
        return f"{condition}{self.figures}{_among(self.share)}{how}"


def _among(share: float) -> str:
    return f", in the {share:.0%} of rows that could have had either" * (share < 1)


def _figures(estimate: float, interval: tuple[float, float]) -> str:
    digits = decimals((interval[1] - interval[0]) / 2 or abs(estimate))
    middle, lower, upper = (number(x, digits, signed=True) for x in (estimate, *interval))
    return f"{middle} (95%: {lower} to {upper})"


@dataclass(frozen=True, repr=False)
class Effect:
    """A total effect in the outcome's own units. It prints as its answer, and displays itself in a notebook.

    :param contrast: The `exposure` and `outcome`, with any `levels` of the one and `level` of the other.
    :param identified: Whether the graph gives one effect; for a posterior, whether 97.5% of it does.
    :param estimate, interval: The effect and its 95% interval, or None where the graph gives several or none.
        For a posterior they are the mean and the quantiles of the mixture of the alternatives.
    :param alternatives: The `PossibleEffect`s; just one if the graph identifies it.
    :param averaged: What the posterior rests on, if this is an average.
    :param valid: False if the variables that were named for adjustment do not give the effect.

    >>> egviz.effect("Class -> Survived <- Sex; Class -> Sex", "titanic", "Sex", "Survived").identified
    True
    """

    contrast: Contrast
    identified: bool
    estimate: float | None
    interval: tuple[float, float] | None
    alternatives: tuple[PossibleEffect, ...]
    averaged: str = ""
    valid: bool = True

    @property
    def deciding(self) -> tuple[Edge, ...]:
        """The lines whose directions decide between the alternatives."""
        pairs = {frozenset(arrow[:2]): None for each in self.alternatives for arrow in each.arrows}
        return tuple(Edge(a, b, False) for a, b in map(sorted, pairs))

    @property
    def no_effect(self) -> float:
        """The weight of the DAGs in which the exposure is no cause of the outcome."""
        return sum(each.weight for each in self.alternatives if each.adjust is None and each.estimate == 0)

    @property
    def headline(self) -> str:
        contrast = self.contrast
        x, y = contrast.exposure, contrast.outcome
        if self.no_effect > 1 - 1e-9:
            return f"In {'every probable graph' if self.averaged else 'this graph'}, {x} is no cause of {y}."
        if self.estimate is not None and self.interval:
            size = _figures(self.estimate, self.interval)
            if not self.valid:
                return f"So adjusted, the association is {size}. That is not the effect."
            said = (
                f"{contrast.cause} changes {contrast.measure} by "
                f"{size}{_among(1 if self.averaged else self.alternatives[0].share)}."
            )
            return f"Averaged over the graphs, {said}" if self.averaged else said[0].upper() + said[1:]
        if lines := self.deciding:
            return f"The effect of {x} on {y} depends on the direction of {listing(map(str, lines))}."
        return (
            f"No observed variables close the back door from {x} to {y}, so adjusting cannot give the effect."
        )

    @property
    def details(self) -> list[str]:
        """How it was found, or what is possible."""
        first = self.alternatives[0]
        if self.averaged:
            none = f"With probability {self.no_effect:.2f} there is no effect at all."
            partial = sum(each.weight for each in self.alternatives if each.share < 1)
            part = (
                f"With probability {partial:.2f} it is of only those rows that could have had "
                "either exposure."
            )
            return [
                *[none] * (0.005 <= self.no_effect < 1 - 1e-9),
                *[part] * (partial >= 0.005),
                self.averaged,
            ]
        if len(self.alternatives) > 1:
            cause = f"the change in {self.contrast.measure} from {self.contrast.cause}"
            return [f"These are the possible values of {cause}.", *(f"{each}." for each in self.alternatives)]
        if first.adjust is None:
            return []
        names = listing(sorted(first.adjust), 20)
        how = f"Adjusted for {names}" if names else "With no adjustment"
        curve = "It follows a curve, so it is of two values and not of one step."
        return [f"{how}, from {counted(first.rows, 'row')}.", *[curve] * first.curved]

    @property
    def assumptions(self) -> str:
        """In one sentence."""
        graph = "the true graph is a DAG on these variables" if self.averaged else "the graph is right"
        if all(each.adjust is None for each in self.alternatives):
            return f"This assumes that {graph}, and leaves out no common cause."
        return (
            f"This assumes that {graph} and leaves out no common cause, that a regression describes the "
            "outcome, and that any gaps depend only on values that were seen."
        )

    def to_pandas(self) -> pd.DataFrame:
        """One row per alternative."""
        rows = [
            (
                ", ".join(map(str, each.arrows)),
                each.weight,
                each.estimate,
                *(each.interval or (None, None)),
                None if each.adjust is None else ", ".join(sorted(each.adjust)),
            )
            for each in self.alternatives
        ]
        return pd.DataFrame(rows, columns=["arrows", "weight", "estimate", "lower", "upper", "adjust"])

    def __str__(self) -> str:
        return "\n".join([self.headline, *self.details, self.assumptions])

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return displayed(summary(self.headline, *self.details, small=self.assumptions))


def effect(
    graph: MixedGraph | str | SearchResult,
    data: DataLike,
    x: str | None = None,
    y: str | None = None,
    *,
    adjust: Iterable[str] | None = None,
    levels: Sequence[object] | None = None,
    level: object = None,
    latent: Iterable[str] = (),
    knowledge: Knowledge | None = None,
) -> Effect:
    """The total effect of `x` on `y` in `data`, adjusted for the most efficient set that a `graph` allows.

    :param graph: A DAG, a partly directed graph, or the result of a search, whose posterior is averaged over.
    :param x, y, latent: As for `adjustment_sets`.
    :param adjust: Variables to adjust for in place of the graph's own choice.
    :param levels: Two levels or values of `x`: the effect is of the second in place of the first.
    :param level: The level of `y` whose probability is the outcome.
    :param knowledge: It directs the lines that it decides.

    >>> print(egviz.effect("age -> qsmk -> wt82_71 <- age", "nhefs", "qsmk", "wt82_71").headline)
    Setting qsmk to 1 in place of 0 changes wt82_71 by +3.13 (95%: +2.22 to +4.05).
    """
    data = as_data(data)
    if isinstance(graph, SearchResult):
        if adjust is not None or latent or knowledge or x is None or y is None:
            raise EgvizError("With a search, give just the exposure, the outcome and their levels.")
        return _averaged(graph, data, contrast_of(data, x, y, levels, level))
    drawn = as_graph(graph)
    if knowledge and (objection := knowledge.objection_to(as_implied(drawn))):
        raise EgvizError(f"The graph breaks the background knowledge. {objection}")
    drawn, u, v = posed(knowledge.directed(drawn) if knowledge else drawn, x, y, latent)
    contrast = contrast_of(data, drawn.nodes[u], drawn.nodes[v], levels, level)
    if adjust is not None:
        return _as_chosen(drawn, data, contrast, frozenset([adjust] if isinstance(adjust, str) else adjust))
    contrast, found = _estimated(data, contrast, _ways(drawn, u, v))
    if len(found) > 1:
        return Effect(contrast, False, None, None, found)
    return Effect(contrast, found[0].estimate is not None, found[0].estimate, found[0].interval, found)


Way = frozenset[str] | bool
"""A set to adjust for; or else False if there is no effect, and True if there is one that no set gives."""


def _ways(graph: MixedGraph, x: int, y: int) -> list[tuple[tuple[Edge, ...], Way, float]]:
    """With each one's share of the graph's DAGs."""
    parts, component = identifying(graph, x, y), reach(graph.nb, 1 << x)
    counts = [dag_count(part, component) for _, part in parts] if len(parts) > 1 else [1]
    found: list[tuple[tuple[Edge, ...], Way, float]] = []
    for (arrows, part), count in zip(parts, counts, strict=True):
        door = BackDoor(part, x, y)
        best = door.optimal if door.causal else None
        found.append(
            (arrows, bool(door.causal) if best is None else frozenset(part.names(best)), count / sum(counts))
        )
    return found


def _estimated(
    data: Data, contrast: Contrast, ways: Sequence[tuple[tuple[Edge, ...], Way, float]]
) -> tuple[Contrast, tuple[PossibleEffect, ...]]:
    """All for one contrast, which is between the quartiles if most of them find a curve."""
    found = []
    for arrows, way, weight in ways:
        if isinstance(way, bool):
            zero = None if way else 0.0
            found.append(PossibleEffect(zero, None if way else (0.0, 0.0), zero, None, arrows, weight))
        else:
            own = adjusted(data, contrast, sorted(way))
            found.append(
                PossibleEffect(
                    own.estimate,
                    own.interval,
                    own.standard_error,
                    way,
                    arrows,
                    weight,
                    own.rows,
                    own.share,
                    own.curved,
                )
            )
    curved = sum(each.weight * (each.curved - 0.5) for each in found if each.rows) > 0
    if curved and contrast.levels is None and (table := data if isinstance(data, Table) else data.records):
        return _estimated(data, between_quartiles(table, contrast), ways)
    return contrast, tuple(found)


def _as_chosen(graph: MixedGraph, data: Data, contrast: Contrast, given: frozenset[str]) -> Effect:
    if barred := sorted(given & {contrast.exposure, contrast.outcome, *graph.roles.unobserved}):
        raise EgvizError(
            f"{barred[0]} is the exposure, the outcome or unobserved, so it cannot be adjusted for."
        )
    for name in sorted(given.difference(graph.nodes)):
        data.index(name)
        raise EgvizError(
            f"{name} is not in the graph, which so cannot tell whether to adjust for it. Add it."
        )
    x, y, drawn = graph.index(contrast.exposure), graph.index(contrast.outcome), graph.mask(given)
    valid = all(BackDoor(part, x, y).blocks(drawn) for _, part in identifying(graph, x, y))
    contrast, (found,) = _estimated(data, contrast, [((), given, 1.0)])
    return Effect(contrast, valid, found.estimate, found.interval, (found,), valid=valid)


def _averaged(result: SearchResult, data: Data, contrast: Contrast) -> Effect:
    if result.space.family != ESSENTIAL.key:
        raise EgvizError("An effect needs arrows, so it takes a search of essential graphs.")
    graphs, basis = (result if result.posterior or result.convergence else result.with_edges()).weighted
    weights, settled = defaultdict[Way, float](float), 0.0
    for graph, weight in mixture(graphs).items():
        ways = _ways(*posed(result.space.as_known(graph), contrast.exposure, contrast.outcome))
        settled += weight * (len(ways) == 1)
        for _, way, share in ways:
            weights[way] += weight * share
    kept = thinned(list(weights).__getitem__, list(weights.values()), MOST_SETS)
    contrast, found = _estimated(data, contrast, [((), way, weight) for way, weight in kept.items()])
    mean = sum(each.weight * float(each) for each in found)
    return Effect(
        contrast, settled >= 0.975, mean, (_quantile(found, 0.025), _quantile(found, 0.975)), found, basis
    )


def normal_parts(found: Sequence[PossibleEffect]) -> tuple[Floats, Floats, Floats]:
    """The weights, means and standard deviations of a mixture of normals that have the same intervals."""
    widths = [(each.interval[1] - each.interval[0]) / (2 * _Z) if each.interval else 0.0 for each in found]
    return np.array([each.weight for each in found]), np.array([*map(float, found)]), np.array(widths)


def _quantile(found: Sequence[PossibleEffect], share: float) -> float:
    weights, means, spreads = normal_parts(found)
    points = np.unique(means[:, None] + spreads[:, None] * np.linspace(-4, 4, 321))
    below = np.where(
        spreads > 0,
        ndtr((points[:, None] - means) / np.where(spreads > 0, spreads, 1)),
        points[:, None] >= means,
    )
    return float(points[min(int(np.searchsorted(below @ weights, share)), len(points) - 1)])
