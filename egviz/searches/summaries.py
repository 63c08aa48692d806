"""Questions to ask of a result: what a variable depends on, and how much the winner owes to the prior."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from egviz.errors import EgvizError
from egviz.graphs.mixed import MixedGraph
from egviz.searches.families import make_space
from egviz.searches.ledger import Signal
from egviz.searches.result import SearchResult
from egviz.searches.run import search

PRIOR_SIZES = {"ess": (0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0), "delta": (2.5, 3.0, 5.0, 10.0, 20.0, 50.0)}


class Winner(NamedTuple):
    """The best model found under a prior of this size."""

    size: float
    model: str
    graph: MixedGraph
    lead: float
    """Its log score minus that of the original winner, both under this prior."""
    same: bool
    proven: bool


def prior_sensitivity(
    result: SearchResult, sizes: Sequence[float] | None = None, stop: Signal | None = None
) -> Iterator[Winner]:
    """Search again under each size of prior, by the same method and budget, starting from the winner."""
    source = result.space.source
    if source is None:
        raise EgvizError("Another prior needs the data, which this search was not given.")
    setting, original = source.prior_setting, result.best.model
    own = getattr(source.settings, setting)
    options = result.options.changed(edges=False, shares=(), start=str(original))
    for size in sorted({*PRIOR_SIZES[setting], own}) if sizes is None else sizes:
        space = make_space(source.family, source.data, source.settings.changed(**{setting: size}))
        again = result if size == own else search(space, options=options, stop=stop)
        if stop is not None and stop.is_set():
            return
        best, lead = again.best.model, 0.0
        if space.key(best) != space.key(original):
            accurate = space.estimate(original, options.seed).value + space.log_prior(original)
            lead = again.best.log_score - (accurate if again.rescored else space.log_score(original))
        if same := lead <= 1e-9:
            best, lead = original, 0.0
        yield Winner(size, str(best), space.graph(best), lead, same, again.proven)
