"""A search as plain values: enough to show its result again, or to run it again exactly."""

from __future__ import annotations

from collections import Counter
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from egviz.errors import EgvizError
from egviz.searches.families import Data, make_space
from egviz.searches.ledger import Kept
from egviz.searches.result import Outcome, ScoredModel, SearchResult
from egviz.searches.run import search
from egviz.searches.settings import ModelSettings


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

        def parsed(i: int) -> Any:
            return space.parse(self.models[i].model)

        models = tuple(
            ScoredModel(space, Kept(i, entry.log_score, parsed, i), entry.probability, entry.standard_error)
            for i, entry in enumerate(self.models)
        )
        draws = tuple(model for text, count in self.draws.items() for model in [space.parse(text)] * count)
        path = tuple(map(space.parse, self.path))
        return SearchResult(**_outcome(self), space=space, models=models, path=path, draws=draws)

    def arguments(self) -> dict[str, Any]:
        """Keywords with which `search(data, ...)` gives this result again. Defaults are left out."""
        chosen = {
            name: value
            for values in (self.settings, self.replay_options)
            for name, value in values
            if value != type(values).model_fields[name].default or name in values.model_fields_set
        }
        return {"family": self.family} | chosen

    def replay(self, data: Data) -> SearchResult:
        return search(data, **self.arguments())


def _outcome(outcome: Outcome) -> dict[str, Any]:
    return {name: getattr(outcome, name) for name in Outcome.model_fields}
