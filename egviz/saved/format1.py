"""Format 1 of the workspace file, the share link and the search record, as egviz 0.1 wrote them.

A file in this format leaves out whatever was at its default, so every default is spelled out here.
"""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Names = tuple[str, ...]
Pairs = tuple[tuple[str, str], ...]
Coordinate = Annotated[float, Field(ge=-1e9, le=1e9)]
Place = Annotated[int, Field(ge=0)]
"""An index into one of the file's lists."""
_MISSING = "NA na N/A N/a n/a N.A. n.a. NaN nan NAN ? * . ./. NULL <NA>"
_SPREADSHEET_ERRORS = "#N/A #NULL! #DIV/0! #VALUE! #NUM! #REF!"


class Schema(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Graph(Schema):
    nodes: Names
    arrows: Pairs
    lines: Pairs


class Step(Schema):
    graph: Graph
    label: str
    kind: str | None
    generators: tuple[Names, ...] | None


class Knowledge(Schema):
    tiers: tuple[Names, ...] = ()
    closed_tiers: tuple[int, ...] = ()
    required: Pairs = ()
    forbidden: Pairs = ()
    forbidden_adjacencies: Pairs = ()
    max_parents: int | None = None


class Settings(Schema):
    ess: float = 1.0
    delta: float = 3.0
    edge_penalty: float = 0.0
    neighbourhood: Literal["boundary", "perlman"] = "boundary"
    knowledge: Knowledge | None = None
    response: str | None = None
    explanatory: Names = ()
    max_predictors: int | None = None
    marginal: Literal["best", "corrected", "laplace"] = "best"
    standardise: bool = True
    binned: bool = False


class Drawing(Schema):
    steps: tuple[Step, ...] = Field(min_length=1)
    at: int
    positions: dict[str, tuple[Coordinate, Coordinate]]
    selection: Names
    settings: Settings


class Binning(Schema):
    count: int = 3
    cuts: tuple[float, ...] = ()
    method: Literal["quantiles", "width", "cuts"] = Field(
        default_factory=lambda fields: "cuts" if fields.get("cuts") else "quantiles"
    )


class Choices(Schema):
    columns: Names | None = None
    roles: dict[str, Literal["category", "measurement", "frequency", "omit"]] = {}
    numbers: Literal["auto", "category", "measurement"] = "auto"
    missing: Literal["drop", "level"] = "drop"
    missing_as_level: Names = ()
    missing_values: Names = (*_MISSING.split(), *_SPREADSHEET_ERRORS.split())
    binning: Binning | None = None
    bins: dict[str, Binning] = {}
    merges: dict[str, dict[str, str]] = {}
    levels: dict[str, Names] = {}
    sheet: str | None = None
    header: bool | None = None
    delimiter: Literal[",", ";", "\t", "|", " "] | None = None
    decimal: Literal[".", ","] | None = None
    sample_size: int | None = None
    seed: int = 0


class Sample(Schema):
    source: Literal["sample"]
    name: str
    choices: Choices


class Simulation(Schema):
    source: Literal["simulation"]
    graph: Graph
    rows: int
    seed: int
    choices: Choices


class Upload(Schema):
    source: Literal["upload"]
    file: Place
    choices: Choices


class File(Schema):
    """`content` is gzipped and in base64. The name is only a title."""

    filename: str
    content: str


class Copy(Schema):
    """A table as Parquet, with choices that leave nothing to be inferred."""

    file: File
    choices: Choices


class Data(Schema):
    recipe: Sample | Simulation | Upload = Field(discriminator="source")
    digest: str
    as_read: Copy | None


class Options(Schema):
    method: str = "auto"
    seed: int = 0
    seconds: float | None = None
    max_models: int | None = None
    start: str | None = None
    top: int = 250
    finalists: int = 20
    c: float = 0.1
    c_prime: float = 1e-4
    q: float = 0.1
    restarts: int | None = None
    temperature: float = 1.0
    iterations: int | None = None
    chains: int = 4
    jumps: bool = True
    tolerance: float = 0.005
    edges: Literal[False, True, "chains", "bootstrap"] = False
    chain_steps: int | None = None
    replicates: int = 100
    workers: int | None = None
    scheduler: str | None = None
    shares: tuple[int, ...] = ()


class Model(Schema):
    """`probability` is a share among the models kept, unless the search has a `log_evidence`."""

    model: str
    log_score: float
    log_marginal_likelihood: float
    standard_error: float | None
    probability: float


class Edges(Schema):
    """Each edge is a, b, and the weights of their adjacency, of a → b and of b → a."""

    names: Names
    edges: tuple[tuple[str, str, float, float, float], ...]
    basis: Literal["enumeration", "chains", "bootstrap"]
    draws: int = 0
    standard_error: float = 0.0
    approximate: bool = False


class Search(Schema):
    family: str
    settings: Settings
    options: Options
    replay_options: Options
    rows: int
    variables: int
    evaluated: int
    seconds: float
    ending: Literal["finished", "models", "seconds", "stopped", "failed"]
    proven: bool
    log_evidence: float | None
    rescored: bool
    search_scores: tuple[float, ...]
    curve: tuple[tuple[int, tuple[float, ...]], ...]
    edges: Edges | None
    convergence: tuple[int, int, float, float, float, bool] | None
    notes: Names
    models: tuple[Model, ...] = Field(min_length=1)
    path: Names
    draws: dict[str, Place]


class KeptSearch(Schema):
    data: Place
    settings: Settings
    record: Search


class Workspace(Schema):
    format: Literal["egviz workspace"]
    version: Literal[1]
    drawing: Drawing
    current: Place | None
    upload: Place | None
    shelved: dict[str, Settings]
    searches: tuple[KeptSearch, ...] = Field(max_length=100)
    data: tuple[Data, ...] = Field(max_length=102)
    files: tuple[File, ...] = Field(max_length=2)


class Link(Schema):
    drawing: Drawing
    data: Sample | Simulation | None = Field(discriminator="source")
