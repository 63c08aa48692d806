"""Format 2 of the workspace file, the share link and the search record. Every value is written out.

It differs from format 1 in its settings, steps, choices and searches, and takes the rest from there.
"""

from typing import Any, Literal

from pydantic import ConfigDict, Field

from egviz.saved import format1
from egviz.saved.format1 import Names, Schema

BY_BINS = "by bins"
"""The `score` of migrated settings. Format 1 had no mixed score, so what it used depends on the data."""
Role = Literal["category", "ordered", "measurement", "frequency", "omit"]


class Settings(format1.Settings):
    """Further fields belong to plug-ins."""

    model_config = ConfigDict(extra="allow")
    score: str | None = None
    edge_penalty: float | None = None  # type: ignore[assignment]


class Step(format1.Step):
    private: str
    """The end of the label, if that names a file."""


class Drawing(format1.Drawing):
    steps: tuple[Step, ...] = Field(min_length=1)
    settings: Settings


class Choices(format1.Choices):
    roles: dict[str, Role] = Field(default_factory=dict)  # type: ignore[assignment]
    numbers: Literal["auto", "category", "ordered", "measurement"] = "auto"  # type: ignore[assignment]
    missing: Literal["keep", "drop", "level"] = "keep"  # type: ignore[assignment]
    infer_order: bool = True
    where: Names = ()
    scale: Literal["auto", "none", "log", "ranks"] = "auto"
    scales: dict[str, Literal["none", "log", "ranks"]] = Field(default_factory=dict)


class Sample(format1.Sample):
    choices: Choices


class Simulation(format1.Simulation):
    choices: Choices


class Upload(format1.Upload):
    choices: Choices


class Copy(format1.Copy):
    choices: Choices


class Data(format1.Data):
    recipe: Sample | Simulation | Upload = Field(discriminator="source")
    as_read: Copy | None


class Edges(Schema):
    """Each edge is a, b, its probability, its parts a → b and b → a, and its bootstrap frequency."""

    names: Names
    edges: tuple[tuple[str, str, float | None, float, float, float | None], ...]
    basis: Literal["enumeration", "chains", "bootstrap"]
    draws: int
    standard_error: float
    approximate: bool


Model = tuple[str, float, tuple[float, float | None, str], tuple[float, float | None], float | None]
"""Its text and log score; its log marginal likelihood, with error and method; its log Bayes factor against
the best, with error; and its posterior probability."""


class Search(Schema):
    """`weights` and `edges` are the posterior, if there is one."""

    version: Literal[2]
    family: str
    settings: Settings
    options: dict[str, Any]
    replay_options: dict[str, Any]
    rows: int
    variables: int
    exact: bool
    scoring: dict[str, Any] | None
    """For a reader: the score, and what it did to each column. Restoring works it out again."""
    evaluated: int
    seconds: float
    ending: Literal["finished", "models", "seconds", "work", "stopped", "failed"]
    proven: bool
    log_evidence: float | None
    rescored: bool
    search_scores: tuple[float, ...]
    curve: tuple[tuple[int, tuple[float, ...]], ...]
    convergence: tuple[int, int, float, float, float, bool] | None
    notes: Names
    models: tuple[Model, ...] = Field(min_length=1)
    path: Names
    weights: dict[str, float] = Field(max_length=100_000)
    edges: Edges | None
    bootstrap: Edges | None


class KeptSearch(format1.KeptSearch):
    settings: Settings
    record: Search  # type: ignore[assignment]


class Workspace(format1.Workspace):
    version: Literal[2]  # type: ignore[assignment]
    drawing: Drawing
    shelved: dict[str, Settings]  # type: ignore[assignment]
    searches: tuple[KeptSearch, ...] = Field(max_length=100)
    data: tuple[Data, ...] = Field(max_length=102)


class Link(format1.Link):
    drawing: Drawing
    data: Sample | Simulation | None = Field(discriminator="source")
