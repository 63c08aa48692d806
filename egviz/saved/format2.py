"""Format 2 of the workspace file, the share link and the search record. Every value is written out.

What has not changed since format 1 is taken from there.
"""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from egviz.saved import format1
from egviz.saved.format1 import Coordinate, Names, Place, Schema

BY_BINS = "by bins"
"""The `score` of migrated settings. Format 1 had no mixed score, so what it used depends on the data."""
Role = Literal["category", "ordered", "measurement", "frequency", "omit"]


class Settings(format1.Settings):
    """Further fields belong to plug-ins."""

    model_config = ConfigDict(extra="allow")
    score: str | None = None
    edge_penalty: float | None = None  # type: ignore[assignment]


class Roles(Schema):
    exposure: Names = ()
    outcome: Names = ()
    unobserved: Names = ()


class Asked(Schema):
    """The questions on the `data` in that place, or on none."""

    data: Place | None
    target: str | None
    given: tuple[tuple[str, str], ...]
    do: tuple[tuple[str, str], ...]
    pair: tuple[str, str] | None
    adjust: Names | None
    levels: tuple[str, str] | None
    level: str | None
    rival: tuple[format1.Graph, Roles] | None
    held_out: bool


class Step(format1.Step):
    roles: Roles = Roles()
    private: str
    """The end of the label, if that names a file."""
    family: Literal["essential", "hierarchical", "gaussian"] | None
    """Format 1 recorded none, and left it to the graph and the data."""
    parent: Place | None
    data: Place | None
    settings: Place
    layout: Place


class Drawing(Schema):
    """The steps form a tree. `at` is the one on screen, and Redo leads to `tip`."""

    steps: tuple[Step, ...] = Field(min_length=1)
    at: Place
    tip: Place
    layouts: tuple[dict[str, tuple[Coordinate, Coordinate]], ...]
    settings: tuple[Settings, ...]
    selection: Names
    questions: tuple[Asked, ...] = ()


class Choices(format1.Choices):
    roles: dict[str, Role] = Field(default_factory=dict)  # type: ignore[assignment]
    numbers: Literal["auto", "category", "ordered", "measurement"] = "auto"  # type: ignore[assignment]
    missing: Literal["keep", "drop", "level"] = "keep"  # type: ignore[assignment]
    infer_order: bool = True
    where: Names = ()
    missing_in: dict[str, Names] = Field(default_factory=dict)
    scale: Literal["auto", "none", "log", "ranks"] = "auto"
    scales: dict[str, Literal["none", "log", "ranks"]] = Field(default_factory=dict)
    names: dict[str, str] = Field(default_factory=dict)
    missing_codes: Literal["ask", "missing", "real"] = "ask"
    encoding: str | None = None
    transposed: bool | None = None
    plain: bool = False


class Sample(format1.Sample):
    choices: Choices


class Simulation(format1.Simulation):
    choices: Choices


class Upload(format1.Upload):
    choices: Choices


class File(Schema):
    """`content` is gzipped and in base64. An autosave has the file beside it, named by its `sha256`."""

    filename: str
    content: str | None
    sha256: Annotated[str, Field(pattern="^[0-9a-f]{64}$")] | None


class Copy(Schema):
    """A table as Parquet, with choices that leave nothing to be inferred."""

    file: File
    choices: Choices


class Data(Schema):
    recipe: Sample | Simulation | Upload = Field(discriminator="source")
    digest: str
    as_read: Copy | None


class Edges(Schema):
    """Each edge is a, b, its probability, its parts a → b and b → a, and its bootstrap frequency."""

    names: Names
    edges: tuple[tuple[str, str, float | None, float, float, float | None], ...]
    basis: Literal["enumeration", "draws", "chains", "bootstrap"]
    draws: int
    standard_error: float
    approximate: bool
    errors: tuple[float, ...] = ()
    """Each edge's standard error. Format 1 had only the largest."""
    doubts: tuple[tuple[str, str, bool, float, float], ...] = ()
    """Each is a, b, whether it is about a → b and not the adjacency, and the two ends of its range."""
    traces: tuple[tuple[str, tuple[int, ...], tuple[tuple[float, ...], ...]], ...] = ()
    """Each is a label, some numbers of steps, and each chain's values there."""


Model = tuple[str, float, tuple[float, float | None, str], tuple[float, float | None], float | None]
"""Its text and log score; its log marginal likelihood, with error and method; its log Bayes factor against
the best, with error; and its posterior probability."""


class Search(Schema):
    """`weights` and `edges` are the posterior, if there is one. With doubts there are only `edges`."""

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


class Workspace(Schema):
    """`upload` and `shelved` come only from format 1: data and settings that belong to no step."""

    format: Literal["egviz workspace"]
    version: Literal[2]
    drawing: Drawing
    searches: tuple[KeptSearch, ...]
    data: tuple[Data, ...]
    files: tuple[File, ...]
    upload: Place | None
    shelved: dict[str, Settings]


class Link(Schema):
    """A step's `data` is 0 or nothing."""

    drawing: Drawing
    data: Sample | Simulation | None = Field(discriminator="source")
