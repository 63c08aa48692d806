"""What a search found; and the same as plain values, to show it again or to run it again exactly."""

from __future__ import annotations

import html
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from functools import cache, cached_property
from itertools import chain, repeat
from typing import Any

from pydantic import field_validator, model_validator

from egviz.data.covariance import Data
from egviz.data.table import Table
from egviz.displays import displayed
from egviz.errors import EgvizError, counted
from egviz.families.family import SETTINGS, ModelSettings, family_named
from egviz.formats.data import DataLike, as_data
from egviz.graphs.mixed import MixedGraph
from egviz.lazy import pd
from egviz.saved import format2
from egviz.saved.migrations import upgraded_search
from egviz.scores.bdeu import BDeu
from egviz.scores.default import SCORES, usual_score
from egviz.scores.estimate import Estimate
from egviz.scores.mixed import MixedScore
from egviz.scores.scoring import Scoring
from egviz.scores.subset import usual_penalty
from egviz.scores.wishart import Wishart
from egviz.searches.method import SearchOptions, methods_of, resolved
from egviz.searches.posterior import (
    Convergence,
    Doubt,
    EdgeProbabilities,
    EdgeProbability,
    Posterior,
    Trace,
    mixture,
)
from egviz.searches.result import Outcome, ScoredModel
from egviz.searches.run import Kept, Point
from egviz.searches.space import Space

ENDINGS = {
    "finished": "finished",
    "models": "used its budget",
    "seconds": "used its time",
    "work": "reached its default limit of work",
    "stopped": "was stopped",
    "failed": "was cut short",
}
_AS_THEY_ARE = (
    "evaluated",
    "seconds",
    "ending",
    "proven",
    "log_evidence",
    "rescored",
    "search_scores",
    "notes",
)


class SearchResult(Outcome):
    """What `search` returns. It displays itself in a notebook.

    :param space, options: What was searched, and how, with the space's defaults filled in.
    :param models: The `ScoredModel`s, best first.
    :param proven, log_evidence, posterior, convergence, path, notes, unsettled: The method's `Findings`.
    :param evaluated, seconds, curve: The models scored, the time taken, and the best scores along the way.
    :param ending: `finished`; out of `models`, `seconds` or default `work`; `stopped`; or `failed`.
    :param rescored, search_scores: Whether the models are rescored finalists, and the search's own scores.
    :param bootstrap: The edges' frequencies over resamples, if those were taken.
    :param replay_options: Options that reproduce it, however it ended and without regard to the clock.

    >>> result = egviz.search("rochdale")
    >>> result.proven, len(result.window(0.1)), round(result.best.log_score, 4)
    (True, 8, -2685.7845)
    """

    @property
    def best(self) -> ScoredModel[Any]:
        return self.models[0]

    @property
    def edges(self) -> EdgeProbabilities | None:
        """The bootstrap's frequencies if there are any, and otherwise the posterior's probabilities."""
        return self.bootstrap or (self.posterior.edges if self.posterior else self.unsettled)

    @cached_property
    def known_edges(self) -> EdgeProbabilities | None:
        """`edges`, with the share of each line that background knowledge directs moved to that arrow."""
        if (edges := self.edges) is None or not (
            self.space.problem and self.space.problem.settings.knowledge
        ):
            return edges
        lines, turned = defaultdict[frozenset[str], float](float), defaultdict[tuple[str, str], float](float)
        for model, weight in self.weighted[0].items():
            known = self.space.as_known(graph := self.space.graph(model))
            for pair in graph.lines:
                lines[pair] += weight
            for arrow in known.arrows - graph.arrows:
                turned[arrow] += weight

        def directed(edge: EdgeProbability) -> EdgeProbability:
            a, b, total = edge.a, edge.b, lines[frozenset(edge[:2])]
            # A pair too rare to be a line in any model kept is directed only if the knowledge names it.
            alone = () if total else self.space.as_known(MixedGraph.build((), lines=[(a, b)])).arrows
            there, back = (turned[arrow] / total if total else arrow in alone for arrow in ((a, b), (b, a)))
            return edge._replace(
                forward=edge.forward + there * edge.line, backward=edge.backward + back * edge.line
            )

        return replace(edges, edges=tuple(map(directed, edges.edges)))

    @property
    def scoring(self) -> Scoring | None:
        """Which score was used, what it did to each column, and the prior over models."""
        return self.space.scoring

    def window(self, c: float | None = None) -> tuple[ScoredModel[Any], ...]:
        """Occam's window M(c): of `models`, those at least c times as probable as the best."""
        c = self.options.c if c is None else c
        if not 0 < c <= 1:
            raise EgvizError(f"c must be above 0 and at most 1, not {c:g}.")
        floor = self.best.log_score + math.log(c) - 1e-9
        return tuple(scored for scored in self.models if scored.log_score >= floor)

    @property
    def weighted(self) -> tuple[Mapping[Any, float], str]:
        """The models to average over, once chains have run, with a sentence on them."""
        if self.posterior:
            return self.posterior, self.posterior.description
        return mixture(window := self.window()), (
            "The chains did not agree, so this is over Occam's window alone: "
            f"{counted(len(window), 'model')} "
            "found near the best. Its shares are not posterior probabilities."
        )

    def edge_probabilities(self, **options: Any) -> EdgeProbabilities:
        """`edges`, computed now if the search did not get that far."""
        result = self if self.edges and not options else self.with_edges(**options)
        if result.edges is None:
            raise EgvizError(" ".join(result.notes[len(self.notes) :]))
        return result.edges

    def record(self) -> SearchRecord:
        """The request and its result as plain values, for JSON."""
        return SearchRecord.of(self)

    @property
    def probability_note(self) -> str:
        if self.best.probability is None:
            return (
                "Not every model was scored, so each has a Bayes factor against the best but no probability."
            )
        estimated = "" if self.space.exact and not self.space.approximate else ", and estimates"
        return f"Probabilities are shares of the whole posterior{estimated}."

    @property
    def summary(self) -> str:
        """How the search ended, and how far its best model can be trusted."""
        key = self.options.method
        title = "The" if key == "auto" else methods_of(self.space.methods)[key].title
        method = f"{title.removesuffix(' search')} search"
        work = counted(self.evaluated, "model evaluation")  # a model can be scored more than once
        ended = f"{method} {ENDINGS[self.ending]} after {work} in {self.seconds:.2f} seconds."
        if not self.proven:
            trust = "The best model found is not proven to be the best there is."
        elif not self.space.exact:
            trust = "Every model was scored."
        elif self.space.approximate:
            trust = "No other model scores higher."
        else:
            trust = "The best model is proven: no other scores higher."
        known = self._best_known or self.models
        if (rough := sum(scored.standard_error is None for scored in known)) == len(known):
            trust += " Scores are approximate."
        elif rough:
            trust += (
                f" The top {len(known)} were then rescored, but {rough} of them only approximately, "
                "so their order is uncertain."
            )
        elif self.rescored:
            trust += f" The top {len(known)} were then rescored accurately and ranked again."
        return f"{ended} {trust}"

    def to_pandas(self) -> pd.DataFrame:
        """One row per model, indexed by rank."""
        columns = [
            "log_score",
            "log_marginal_likelihood",
            "standard_error",
            "log_bayes_factor",
            "probability",
        ]
        rows = [(str(scored.model), *(getattr(scored, name) for name in columns)) for scored in self.models]
        ranks = pd.RangeIndex(1, len(rows) + 1, name="rank")
        return pd.DataFrame(rows, columns=["model", *columns], index=ranks).astype(
            dict.fromkeys(columns, float)
        )

    def __repr__(self) -> str:
        return f"<{self.summary} Best: {self.best.model}, with log score {self.best.log_score:.4f}>"

    __str__ = __repr__

    def _repr_html_(self) -> str:
        text = html.escape(" ".join([self.summary, self.probability_note, *self.notes]))
        how = html.escape(" ".join([str(self.scoring or ""), *self.space.notes]))
        table = self.to_pandas().head(10).to_html(float_format="{:.4f}".format, na_rep="")
        picture = self.space.as_known(self.best.graph)._repr_svg_(self.space.subsets)
        return displayed(f"<p>{text}</p>{picture}{table}<p><small>{how}</small></p>")


class SearchRecord(format2.Search):
    """A search as a pydantic model, with models as text and no data. It also reads those of earlier formats.

    >>> text = egviz.search("heads").record().model_dump_json()
    >>> egviz.SearchRecord.model_validate_json(text).restore("heads").proven
    True
    """

    _upgraded = model_validator(mode="before")(upgraded_search)

    @field_validator("options", "replay_options")
    @classmethod
    def _unplaced(cls, options: dict[str, Any]) -> dict[str, Any]:
        """Where a search ran does not change its answer, and a file must not send data to a host it names."""
        return {name: value for name, value in options.items() if name not in ("workers", "scheduler")}

    @classmethod
    def of(cls, result: SearchResult) -> SearchRecord:
        space, posterior = result.space, result.posterior
        if space.problem is None:
            raise EgvizError("Only a search of data, of a registered score or of `make_space` has a record.")
        values = {name: getattr(result, name) for name in (*_AS_THEY_ARE, "curve", "convergence")} | {
            "version": 2,
            "family": space.family,
            "settings": saved_settings(space.problem.settings),
            "options": result.options.model_dump(mode="json"),
            "replay_options": result.replay_options.model_dump(mode="json"),
            "rows": space.rows,
            "variables": len(space.names),
            "exact": space.exact,
            "scoring": space.scoring and space.scoring.record(),
            "models": [
                (
                    str(m.model),
                    m.log_score,
                    (*m.estimate, m.estimate.method),
                    tuple(m.bayes_factor),
                    m.probability,
                )
                for m in result.models
            ],
            "path": list(map(str, result.path)),
            "weights": {str(model): weight for model, weight in posterior.items()} if posterior else {},
            "edges": _plain(posterior.edges if posterior else result.unsettled),
            "bootstrap": _plain(result.bootstrap),
        }
        return cls.model_validate(values)

    def restore(self, data: DataLike) -> SearchResult:
        """The result, without searching."""
        space = self._space(as_data(data))
        parse, texts = cache(space.parse), [entry[0] for entry in self.models]
        models = tuple(
            ScoredModel(
                space, Kept(i, score, lambda i: parse(texts[i]), i), p, Estimate(*own), Estimate(*against)
            )
            for i, (_, score, own, against, p) in enumerate(self.models)
        )
        posterior, weights = None, self.weights.items()
        if (edges := _edges(self.edges)) and not edges.doubts:
            posterior = Posterior(edges.basis, lambda: {parse(text): w for text, w in weights}, lambda: edges)
        return SearchResult(
            **{name: getattr(self, name) for name in _AS_THEY_ARE},
            space=space,
            options=resolved(space, SearchOptions(**self.options)),
            replay_options=resolved(space, SearchOptions(**self.replay_options)),
            models=models,
            curve=tuple(Point(*point) for point in self.curve),
            convergence=self.convergence and Convergence(*self.convergence),
            path=_Parsed(space, self.path),
            posterior=posterior,
            unsettled=None if posterior else edges,
            bootstrap=_edges(self.bootstrap),
        )

    def replay(self, data: DataLike) -> SearchResult:
        """The result, by searching again."""
        space = self._space(as_data(data))
        return SearchResult.of(space, resolved(space, SearchOptions(**self.replay_options)))

    def arguments(self) -> dict[str, Any]:
        """Keywords with which `search(data, ...)` gives this result again."""
        method = methods_of(family_named(self.family).methods)[self.replay_options["method"]]
        options = method.Options(**self.replay_options).in_force(self.exact)
        given = {name: value for name, value in options.items() if value not in (None, ())}
        unread = () if options["edges"] else method.ignores
        settings = {
            name: value for name, value in restored_settings(self.settings).items() if name not in unread
        }
        return {"family": self.family, **settings, **given}

    def _space(self, data: Data) -> Space[Any]:
        family, settings = family_named(self.family), restored_settings(self.settings, data, self.family)
        reads = family.reads(data, settings)  # format 1 also kept settings that had no effect
        space = family.space(
            data, ModelSettings(**{name: settings[name] for name in settings if name in reads})
        )
        if (space.rows, len(space.names)) != (self.rows, self.variables):
            raise EgvizError(
                f"The search was of {self.rows:,} rows and {self.variables:,} variables, "
                f"but this data has {space.rows:,} and {len(space.names):,}."
            )
        return space


def saved_settings(settings: ModelSettings) -> format2.Settings:
    """Every built-in setting, and those of plug-ins that were changed."""
    values = {name: getattr(settings, name) for name in (*format2.Settings.model_fields, *settings)}
    return format2.Settings.model_validate(
        values | {"knowledge": dict(settings.knowledge) if settings.knowledge else None}
    )


def restored_settings(saved: format2.Settings, data: Data | None = None, family: str = "") -> ModelSettings:
    """The settings for this data, of one `family` or of a whole workspace."""
    for name in (name for name, _ in saved if name not in SETTINGS):
        raise EgvizError(f"The setting {name} belongs to a plug-in. Name its file in EGVIZ_PLUGINS.")
    values = saved.model_dump()
    if saved.score == format2.BY_BINS:
        values |= _by_bins(saved, data, family) if data else {"score": None}
    elif saved.score is not None and saved.score not in SCORES:
        raise EgvizError(f"The score {saved.score} belongs to a plug-in. Name its file in EGVIZ_PLUGINS.")
    return ModelSettings(**values)


def _by_bins(saved: format2.Settings, data: Data, family: str) -> dict[str, Any]:
    """The choices that give format 1's numbers, where they are not the defaults."""
    penalty = saved.edge_penalty if saved.edge_penalty or usual_penalty(data) else None
    linear = family == "regression" and saved.response in data.names
    if linear and saved.explanatory:
        data = data.select(dict.fromkeys([str(saved.response), *saved.explanatory]))
    if saved.binned or not isinstance(data, Table) or usual_score(data) is not MixedScore:
        return {"score": None, "edge_penalty": penalty}
    linear = linear and data.numeric and saved.response in data.measurements
    return {"score": Wishart.key if linear else BDeu.key, "edge_penalty": penalty}


def _plain(edges: EdgeProbabilities | None) -> dict[str, Any] | None:
    if edges is None:
        return None
    values = {field.name: getattr(edges, field.name) for field in fields(edges)}
    return values | {"edges": [e[:6] for e in edges.edges], "errors": [e.standard_error for e in edges.edges]}


def _edges(saved: format2.Edges | None) -> EdgeProbabilities | None:
    if saved is None:
        return None
    errors = chain(saved.errors, repeat(saved.standard_error))  # format 1 kept only the largest
    return EdgeProbabilities(
        saved.names,
        tuple(EdgeProbability(*edge, error) for edge, error in zip(saved.edges, errors, strict=False)),
        saved.basis,
        saved.draws,
        saved.standard_error,
        saved.approximate,
        tuple(Doubt(*doubt) for doubt in saved.doubts),
        tuple(Trace(*trace) for trace in saved.traces),
    )


class _Parsed(Sequence[Any]):
    """Models that are read from their text when they are looked at."""

    def __init__(self, space: Space[Any], texts: Sequence[str]) -> None:
        self._space, self._texts = space, texts

    def __len__(self) -> int:
        return len(self._texts)

    def __getitem__(self, i: int | slice) -> Any:
        found = self._texts[i]
        return self._space.parse(found) if isinstance(found, str) else _Parsed(self._space, found)
