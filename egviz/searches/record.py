"""A search as plain values: enough to show its result again, or to run it again exactly."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, field_validator

from egviz.errors import EgvizError
from egviz.runtime.streaming import streamed
from egviz.searches.families import Data, make_space
from egviz.searches.ledger import Progress, Signal
from egviz.searches.options import SearchOptions
from egviz.searches.result import Outcome, ScoredModel, SearchResult
from egviz.searches.run import search, with_edges
from egviz.searches.settings import ModelSettings
from egviz.searches.shortlist import Kept
from egviz.searches.space import Space

_DEFAULTS = ModelSettings()


class _Parsed(Sequence[Any]):
    """Models that are read from their text when they are first looked at."""

    def __init__(self, space: Space[Any], texts: Sequence[str]) -> None:
        self._space = space
        self._texts = texts
        self._models: dict[str, Any] = {}

    def __len__(self) -> int:
        return len(self._texts)

    def __getitem__(self, i: int | slice) -> Any:
        if isinstance(i, slice):
            return _Parsed(self._space, self._texts[i])
        if (text := self._texts[i]) not in self._models:
            self._models[text] = self._space.parse(text)
        return self._models[text]


class ModelRecord(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    model: str
    log_score: float
    log_marginal_likelihood: float
    standard_error: float | None
    probability: float


class SearchRecord(Outcome):
    """Models are text. The data is not included."""

    family: str
    settings: ModelSettings
    rows: int
    variables: int
    models: tuple[ModelRecord, ...] = Field(min_length=1)
    path: tuple[str, ...]
    draws: dict[str, int]

    @field_validator("options", "replay_options")
    @classmethod
    def _unplaced(cls, options: SearchOptions) -> SearchOptions:
        """Where a search ran does not change its answer, and a file must not send data to a host it names."""
        placing = ("workers", "scheduler")
        return SearchOptions(
            **{name: value for name, value in options.given().items() if name not in placing}
        )

    @classmethod
    def of(cls, result: SearchResult) -> SearchRecord:
        space = result.space
        if space.source is None:
            raise EgvizError("Only a search of data, of a built-in score or of `make_space` has a record.")
        numbers = [name for name in ModelRecord.model_fields if name != "model"]
        return cls(
            **_outcome(result),
            family=space.source.family,
            settings=space.source.settings,
            rows=space.rows,
            variables=len(space.names),
            models=tuple(
                ModelRecord(model=str(scored.model), **{name: getattr(scored, name) for name in numbers})
                for scored in result.models
            ),
            path=tuple(map(str, result.path)),
            draws=Counter(map(str, result.draws)),
        )

    def restore(self, data: Data) -> SearchResult:
        """The result, without searching."""
        space = make_space(self.family, data, self.settings)
        if (space.rows, len(space.names)) != (self.rows, self.variables):
            raise EgvizError(
                f"The search was of {self.rows:,} rows and {self.variables:,} variables, "
                f"but this data has {space.rows:,} and {len(space.names):,}."
            )
        parsed = _Parsed(space, [entry.model for entry in self.models]).__getitem__
        models = tuple(
            ScoredModel(space, Kept(i, entry.log_score, parsed, i), entry.probability, entry.standard_error)
            for i, entry in enumerate(self.models)
        )
        path, draws = _Parsed(space, self.path), _Parsed(space, list(Counter(self.draws).elements()))
        return SearchResult(**_outcome(self), space=space, models=models, path=path, draws=draws)

    def arguments(self) -> dict[str, Any]:
        """Keywords with which `search(data, ...)` gives this result again."""
        settings = {name: value for name, value in self.settings if value != getattr(_DEFAULTS, name)}
        options = {
            name: value for name, value in self.replay_options.given().items() if value not in (None, ())
        }
        return {"family": self.family, **settings, **options}

    def replay(self, data: Data) -> SearchResult:
        return search(data, **self.arguments())


def _outcome(outcome: Outcome) -> dict[str, Any]:
    return {name: getattr(outcome, name) for name in Outcome.model_fields}


def recorded_search(
    data: Data, stop: Signal | None = None, **choices: Any
) -> Iterator[Progress | SearchRecord]:
    """`search_events` for another process to read: a record travels without the data."""
    return streamed(lambda report, halt: search(data, progress=report, stop=halt, **choices).record(), stop)


def recorded_edges(
    result: SearchResult, stop: Signal | None = None, **choices: Any
) -> Iterator[Progress | SearchRecord]:
    """The same for `with_edges`."""
    return streamed(
        lambda report, halt: with_edges(result, progress=report, stop=halt, **choices).record(), stop
    )
