"""The catalogue of bundled samples."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from egviz.data.network import BayesianNetwork
from egviz.data.simulate import simulated_snps
from egviz.data.table import Table
from egviz.errors import EgvizError, listing
from egviz.formats.networks import draw_rows, parse_bif
from egviz.formats.tables.choices import Choices
from egviz.graphs.mixed import MixedGraph

if TYPE_CHECKING:
    from egviz.formats.tables.sheet import Sheet

# A wheel holds the samples inside the package, and a checkout beside it.
_PACKAGE = Path(__file__).resolve().parent.parent
_FOLDER = (_PACKAGE if (_PACKAGE / "sample_data").is_dir() else _PACKAGE.parent) / "sample_data"


def _text(filename: str) -> str:
    return (_FOLDER / filename).read_text("utf-8")


@dataclass(frozen=True, eq=False)
class Sample:
    """A bundled data set under its `key`, with a `title`, a `description` and the `source` to credit.

    :param variables, response: Each variable's meaning, and the one that is usually predicted.
    :param file, rows: Its CSV or BIF file or, if it has none, the number of rows to simulate.
    :param measurements, levels: Whether all its numbers are measurements, and any declared levels.
    :param uniform_prior: Whether all its models are equally likely by default, as in its source.

    >>> egviz.SAMPLES["titanic"].load().rows
    2201
    """

    key: str
    title: str
    description: str
    source: str
    variables: Mapping[str, str]
    response: str | None = None
    file: str = ""
    rows: int = 0
    measurements: bool = False
    levels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    uniform_prior: bool = False

    @property
    def simulated(self) -> bool:
        return not self.file.endswith(".csv")

    def network(self) -> BayesianNetwork | None:
        """The network that the rows are drawn from, if there is one."""
        return parse_bif(_text(self.file)) if self.file.endswith(".bif") else None

    def true_graph(self) -> MixedGraph | None:
        """The DAG of that network."""
        return network.dag if (network := self.network()) else None

    def contents(self, choices: Choices) -> "Sheet | Table":
        """The sample before roles, bins and levels are chosen."""
        from egviz.formats.tables.delimited import parse_delimited

        if network := self.network():
            return draw_rows(network, choices.sample_size, choices.seed)
        if not self.file:
            return simulated_snps(choices.sample_size or self.rows, seed=choices.seed)
        sheet = parse_delimited(_text(self.file), choices)
        declared = {name: tuple(levels) for name, levels in self.levels.items()}
        return replace(sheet, declared=declared, measurements=self.measurements)

    def load(self, choices: Choices | None = None) -> Table:
        from egviz.formats.tables.coding import code_table

        choices = choices or Choices()
        return replace(code_table(self.contents(choices), choices), uniform_prior=self.uniform_prior)


SAMPLES: Mapping[str, Sample] = {
    key: Sample(key, **entry) for key, entry in tomllib.loads(_text("catalogue.toml")).items()
}
"""The bundled samples, by the names that `read_table` takes.

>>> list(egviz.SAMPLES)[:3]
['rochdale', 'czech', 'titanic']
"""


def unknown_sample(name: str) -> EgvizError:
    return EgvizError(f"There is no sample named {name}. The samples are {listing(SAMPLES, 20)}.")
