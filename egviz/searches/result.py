"""What a search found."""

from __future__ import annotations

import html
import math
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic

from pydantic import BaseModel, ConfigDict, SkipValidation, field_serializer

from egviz.errors import EgvizError
from egviz.graphs.mixed import MixedGraph
from egviz.searches.edges import EdgeProbabilities
from egviz.searches.ledger import Ending, Point
from egviz.searches.mc3 import Convergence
from egviz.searches.options import METHODS, SearchOptions
from egviz.searches.shortlist import Kept
from egviz.searches.space import M, Space

if TYPE_CHECKING:
    import pandas as pd

    from egviz.searches.record import SearchRecord

ENDINGS = {
    "finished": "finished",
    "models": "used its budget",
    "seconds": "used its time",
    "stopped": "was stopped",
    "failed": "was cut short",
}


class ScoredModel(Generic[M]):
    """`standard_error` is that of the log score: 0 if it is exact, None if it is approximate by an unknown
    amount. `SearchResult.probability_note` says what `probability` is a share of."""

    def __init__(
        self, space: Space[M], kept: Kept[M], probability: float, standard_error: float | None
    ) -> None:
        self._space = space
        self._kept = kept
        self.log_score = kept.log_score
        self.probability = probability
        self.standard_error = standard_error

    @property
    def model(self) -> M:
        return self._kept.model

    @cached_property
    def graph(self) -> MixedGraph:
        return self._space.graph(self.model)

    @property
    def log_marginal_likelihood(self) -> float:
        return self.log_score - self._space.log_prior(self.model)

    @property
    def exact(self) -> bool:
        return self.standard_error == 0

    def __repr__(self) -> str:
        return f"<{self.model}: log score {self.log_score:.4f}, probability {self.probability:.3f}>"


class Outcome(BaseModel):
    """The part of a result that holds no models."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    options: SearchOptions
    """As run, with the space's defaults filled in."""
    replay_options: SearchOptions
    """Options that reproduce this result, however it ended and without regard to the clock."""
    evaluated: int
    seconds: float
    ending: Ending
    proven: bool
    """Whether no model of the space has a higher search score than the best found."""
    log_evidence: float | None
    """The log of the sum of exp(log_score) over the whole space, where that is known."""
    rescored: bool
    """Whether the models are finalists, ranked by a more accurate score than the search used."""
    search_scores: tuple[float, ...]
    """Of all the models kept, best first, by the search's own score."""
    curve: tuple[Point, ...]
    edges: EdgeProbabilities | None
    convergence: Convergence | None
    notes: tuple[str, ...]

    @field_serializer("replay_options")
    def _only_given(self, options: SearchOptions) -> dict[str, Any]:
        return options.given()

    @property
    def probability_note(self) -> str:
        if self.log_evidence is not None:
            return "Probabilities are shares of the whole posterior."
        return (
            f"Probabilities are shares among the {len(self.search_scores):,} models kept, "
            "so they overstate the posterior."
        )


class SearchResult(Outcome):
    """`models` runs from the best down. `path` is the route of GES, and `draws` a sample from the chains."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    space: SkipValidation[Space[Any]]
    models: SkipValidation[tuple[ScoredModel[Any], ...]]
    path: SkipValidation[Sequence[Any]]
    draws: SkipValidation[Sequence[Any]]

    @property
    def best(self) -> ScoredModel[Any]:
        return self.models[0]

    def window(self, c: float | None = None) -> tuple[ScoredModel[Any], ...]:
        """Occam's window M(c): of `models`, those at least c times as probable as the best."""
        c = self.options.c if c is None else c
        if not 0 < c <= 1:
            raise EgvizError(f"c must be above 0 and at most 1, not {c:g}.")
        floor = self.best.log_score + math.log(c) - 1e-9
        return tuple(scored for scored in self.models if scored.log_score >= floor)

    def edge_probabilities(self, **options: Any) -> EdgeProbabilities:
        """`edges`, computed now if the search was not asked for them."""
        from egviz.searches.run import with_edges

        result = self if self.edges and not options else with_edges(self, **options)
        if result.edges is None:
            raise EgvizError(" ".join(result.notes[len(self.notes) :]))
        return result.edges

    def record(self) -> SearchRecord:
        """The request and its result as plain values, for JSON."""
        from egviz.searches.record import SearchRecord

        return SearchRecord.of(self)

    @property
    def summary(self) -> str:
        """How the search ended, and how far its best model can be trusted."""
        method = "The search" if self.options.method == "auto" else f"{METHODS[self.options.method]} search"
        ended = (
            f"{method} {ENDINGS[self.ending]} after {self.evaluated:,} models in {self.seconds:.2f} seconds."
        )
        if not self.proven:
            trust = "The best model found is not proven to be the best there is."
        elif self.space.approximate():
            trust = "Every model was scored."
        else:
            trust = "The best model is proven: no other scores higher."
        rough = sum(scored.standard_error is None for scored in self.models)
        if rough == len(self.models):
            trust += " Scores are approximate."
        elif rough:
            trust += (
                f" The top {len(self.models)} were then rescored, but {rough} of them only approximately, "
                "so their order is uncertain."
            )
        elif self.rescored:
            trust += f" The top {len(self.models)} were then rescored accurately and ranked again."
        return f"{ended} {trust}"

    def to_pandas(self) -> pd.DataFrame:
        """One row per model, indexed by rank."""
        import pandas as pd

        columns = ["log_score", "log_marginal_likelihood", "standard_error", "probability"]
        rows = [(str(scored.model), *(getattr(scored, name) for name in columns)) for scored in self.models]
        ranks = pd.RangeIndex(1, len(rows) + 1, name="rank")
        return pd.DataFrame(rows, columns=["model", *columns], index=ranks).astype({"standard_error": float})

    def __repr__(self) -> str:
        return f"<{self.summary} Best: {self.best.model}, with log score {self.best.log_score:.4f}>"

    __str__ = __repr__

    def _repr_html_(self) -> str:
        text = html.escape(" ".join([self.summary, self.probability_note, *self.notes]))
        table = self.to_pandas().head(10).to_html(float_format="{:.4f}".format, na_rep="unknown")
        return f"<p>{text}</p>{self.best.graph._repr_svg_()}{table}"
