"""The data in a workspace: where it came from, how it was read, and what that gave."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, cast

from egviz.cache import BoundedCache
from egviz.data.covariance import Data
from egviz.data.simulate import simulate
from egviz.data.table import Table
from egviz.errors import EgvizError
from egviz.families.essential.family import ESSENTIAL
from egviz.families.family import Family, ModelSettings
from egviz.formats.data import parse_data
from egviz.formats.samples import SAMPLES, unknown_sample
from egviz.formats.tables.choices import Choices
from egviz.graphs.figure1 import FIGURE_1
from egviz.graphs.mixed import MixedGraph
from egviz.scores.subset import SubsetScore
from egviz.searches.space import Space

MAX_SIMULATED_ROWS = 100_000
MAX_SIMULATED_VERTICES = 200
AS_FOUND = Choices()


@dataclass(frozen=True)
class Bundled:
    """One of `SAMPLES`."""

    key: str


@dataclass(frozen=True)
class Simulation:
    """Binary data forward-sampled from a graph."""

    graph: MixedGraph
    rows: int
    seed: int = 0


@dataclass(frozen=True)
class Upload:
    """The user's own table, covariance matrix or BIF network, byte for byte."""

    filename: str
    content: bytes = field(repr=False)

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()


Source = Bundled | Simulation | Upload
FIGURE_1_DATA = Simulation(FIGURE_1["G"], 1000)  # with half as many, a search often misses G


class Dataset:
    """Build one with `load`. The source and the choices determine the `data`, which is read when needed."""

    def __init__(self, source: Source, choices: Choices, data: Data | None = None) -> None:
        self.source, self.choices, self._data = source, choices, data
        self._spaces = BoundedCache[object, Space[Any]](6)
        self.saved: Any = None
        """What saving has worked out about the data, so that it need not be read again."""

    @property
    def data(self) -> Data:
        if (data := self._data) is None:
            data = self._data = load(self.source, self.choices).data
        return data

    def release(self) -> None:
        """Free an upload's table, since a history may hold many readings of a large file."""
        if isinstance(self.source, Upload):
            self._data = None
            self._spaces = BoundedCache(self._spaces.limit)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return self.data.names

    @cached_property
    def left_out(self) -> frozenset[str]:
        """The source's columns that are not variables."""
        if isinstance(self.data, Table) and self.data.reading:
            return frozenset(column.name for column in self.data.reading.columns).difference(self.names)
        if self.choices == (
            whole := Choices(sample_size=self.choices.sample_size, encoding=self.choices.encoding)
        ):
            return frozenset()
        every = load(self.source, whole).names
        return frozenset(self.choices.names.get(name, name) for name in every).difference(self.names)

    def heading(self, name: str) -> str:
        """What the source calls a column."""
        return self.choices.headings.get(name, name)

    @property
    def own(self) -> bool:
        """Whether it is the user's, and so may be private."""
        return isinstance(self.source, Upload)

    @property
    def title(self) -> str:
        match self.source:
            case Bundled(key):
                return SAMPLES[key].title
            case Simulation(graph):
                known = [f"Figure 1's {name}" for name, drawn in FIGURE_1.items() if drawn == graph]
                return f"Simulated from {known[0] if known else 'a graph'}"
            case Upload(filename):
                return filename

    @cached_property
    def meanings(self) -> dict[str, str]:
        """What each variable stands for, where that is known."""
        known = {old: old for old in self.choices.names}
        if isinstance(self.source, Bundled):
            known |= SAMPLES[self.source.key].variables
        elif isinstance(self.data, Table) and self.data.reading:
            known |= {c.heading or c.name: c.description for c in self.data.reading.columns if c.description}
        named = {self.choices.names.get(old, old): meaning for old, meaning in known.items()}
        return {name: named[name] for name in self.names if name in named}

    @cached_property
    def origin(self) -> str:
        """A digest of the source. Saved workspaces hold these, so the recipe must not change."""
        match self.source:
            case Bundled(key):
                return _digest(["sample", key])
            case Simulation(graph, rows, seed):
                return _digest(["simulation", graph.nodes, graph.edges, rows, seed])
            case Upload() as upload:
                return _digest(["upload", upload.filename, upload.sha256])

    @cached_property
    def fingerprint(self) -> str:
        """Equal for equal sources and choices, so that a result can name the data it belongs to."""
        return _digest([self.origin, self.choices.model_dump(mode="json", exclude_defaults=True)])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Dataset) and self.fingerprint == other.fingerprint

    def __repr__(self) -> str:
        return f"Dataset({self.title!r})"

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    def space(
        self, family: Family, settings: ModelSettings, names: tuple[str, ...] | None = None
    ) -> Space[Any]:
        """For scoring single models, of all the variables or of `names`, without what binds only a search.

        The last few are kept, with what they have counted and fitted.
        """
        settings = family.own(settings.changed(knowledge=None, explanatory=()), self.data)
        key = family.key, settings, None if names == self.data.names else names
        if (space := self._spaces.get(key)) is None:
            space = self._spaces[key] = family.space(
                self.data.select(key[2]) if key[2] else self.data, settings
            )
        return space

    def score(self, settings: ModelSettings) -> SubsetScore:
        """The score of essential graphs."""
        return cast(SubsetScore, self.space(ESSENTIAL, settings).subsets)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def load(source: Source, choices: Choices = AS_FOUND) -> Dataset:
    if isinstance(source, Upload):
        return Dataset(source, choices, parse_data(source.content, source.filename, choices))
    order = source.graph.nodes if isinstance(source, Simulation) else ()
    return _shared(source, order, choices.model_dump_json())


@lru_cache(maxsize=16)
def _shared(source: Bundled | Simulation, order: tuple[str, ...], choices_json: str) -> Dataset:
    """Data that is nobody's own is loaded once for all. The `order` of vertices affects a simulation."""
    choices = Choices.model_validate_json(choices_json)
    if isinstance(source, Bundled):
        if source.key not in SAMPLES:
            raise unknown_sample(source.key)
        return Dataset(source, choices, SAMPLES[source.key].load(choices))
    if not 0 < source.rows <= MAX_SIMULATED_ROWS or not 0 < len(order) <= MAX_SIMULATED_VERTICES:
        raise EgvizError(
            f"A simulation needs 1 to {MAX_SIMULATED_VERTICES} vertices and 1 to {MAX_SIMULATED_ROWS:,} rows."
        )
    table = simulate(source.graph, source.rows, source.seed)
    if choices != AS_FOUND:
        from egviz.formats.tables.coding import code_table

        table = code_table(table, choices)
    return Dataset(source, choices, table)
