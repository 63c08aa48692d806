"""The options that choose a family of models, its prior and background knowledge."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from egviz.cli.groups import listed
from egviz.cli.reading import Many, statement
from egviz.errors import EgvizError, listing

if TYPE_CHECKING:
    from collections.abc import Sequence

    from egviz.graphs.knowledge import Knowledge
    from egviz.searches.families import Data
    from egviz.searches.space import Space

Family = Literal[
    "essential",
    "decomposable",
    "graphical",
    "hierarchical",
    "gaussian",
    "gaussian-decomposable",
    "regression",
]


@dataclass(frozen=True)
class ModelOptions:
    heading = "Family, prior and knowledge"

    family: Annotated[Family, Option(help="The family of models.")] = "essential"
    ess: Annotated[float | None, Option(help="The prior's size for counts.", show_default="1")] = None
    delta: Annotated[float | None, Option(help="The prior's size for measurements.", show_default="3")] = None
    edge_penalty: Annotated[float | None, Option(help="The log prior lost per edge.", show_default="0")] = (
        None
    )
    neighbourhood: Annotated[
        Literal["boundary", "perlman"] | None, Option(help="The moves between essential graphs.")
    ] = None
    response: Annotated[str | None, Option(metavar="NAME", help="What a regression predicts.")] = None
    max_predictors: Annotated[int | None, Option(help="The most predictors in a regression.")] = None
    explanatory: Annotated[
        Many, Option(metavar="NAMES", help="Variables that a log-linear model keeps fully joined.")
    ] = None
    marginal: Annotated[
        Literal["best", "corrected", "laplace"] | None,
        Option(help="How to score where no closed form exists."),
    ] = None
    standardise: Annotated[
        bool | None, Option(help="Scale measurements to variance 1.", show_default="yes")
    ] = None
    binned: Annotated[bool | None, Option("--binned", help="Score measurements by their bins.")] = None

    knowledge: Annotated[Path | None, Option(metavar="FILE", help="A Tetrad knowledge file.")] = None
    tier: Annotated[Many, Option(metavar="NAMES", help="A tier, earliest first; repeat the option.")] = None
    require: Annotated[Many, Option(metavar="ARROWS", help="Arrows that must be there: 'a -> b'.")] = None
    forbid: Annotated[
        Many, Option(metavar="EDGES", help="'a -> b' forbids that arrow; 'a -- b' forbids any edge.")
    ] = None
    max_parents: Annotated[int | None, Option(help="The most parents of any variable.")] = None

    def for_model(self, source: str) -> "ModelOptions":
        """A regression's formula names its own response."""
        if self.family != "regression" or self.response is not None:
            return self
        from egviz.families.regression.model import parse_regression
        from egviz.formats.graphs.files import file_or_text

        return replace(self, response=parse_regression(file_or_text(source)).response)

    def space(self, data: "Data") -> tuple["Space[Any]", list[str]]:
        """The space of models, and sentences on the data as that space sees it."""
        from egviz.searches.families import FAMILIES, Source, make_space
        from egviz.searches.settings import ModelSettings

        values = {name: getattr(self, name) for name in ModelSettings.model_fields}
        values |= {"explanatory": listed(self.explanatory) or None, "knowledge": self._knowledge(data.names)}
        settings = ModelSettings(**{name: value for name, value in values.items() if value is not None})
        space = make_space(self.family, data, settings)
        prior = (space.source or Source(self.family, data, settings)).prior_setting
        notes = statement(data)
        if prior == "ess" and (binned := _bins(data)):
            notes.append(f"Scored in bins: {listing(binned)}.")
        used = {"edge_penalty", "binned", prior, *FAMILIES[self.family].settings}
        used |= {"standardise"} if prior == "delta" else set()
        if unused := [f"--{name.replace('_', '-')}" for name in settings.given() if name not in used]:
            notes.append(f"Without effect on this data in the {self.family} family: {listing(unused)}.")
        return space, notes

    def _knowledge(self, names: "Sequence[str]") -> "Knowledge | None":
        if not (self.knowledge or self.tier or self.require or self.forbid or self.max_parents is not None):
            return None
        from egviz.formats.knowledge import read_knowledge
        from egviz.graphs.knowledge import Knowledge

        known = read_knowledge(self.knowledge, names) if self.knowledge else Knowledge()
        if self.tier and any(known.tiers):
            raise EgvizError(f"{self.knowledge} has tiers already, so --tier cannot be used with it.")
        required, lines = _edges(self.require, "--require")
        if lines:
            raise EgvizError(f"--require takes arrows, not the line {' -- '.join(lines[0])}.")
        forbidden, apart = _edges(self.forbid, "--forbid")
        return Knowledge(
            tiers=[listed([tier]) for tier in self.tier] if self.tier else known.tiers,
            closed_tiers=() if self.tier else known.closed_tiers,
            required=[*known.required, *required],
            forbidden=[*known.forbidden, *forbidden],
            forbidden_adjacencies=[*known.forbidden_adjacencies, *apart],
            max_parents=known.max_parents if self.max_parents is None else self.max_parents,
        )


def _edges(texts: Many, option: str) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
    """The arrows and the lines in the values of an option."""
    from egviz.graphs.text import parse_graph

    edges: list[tuple[str, str, bool]] = []
    for text in texts or ():
        if not (found := parse_graph(text).edges):
            raise EgvizError(f"{option} takes edges such as 'a -> b', in quotes, not {text}.")
        edges += found
    return [(a, b) for a, b, arrow in edges if arrow], [(a, b) for a, b, arrow in edges if not arrow]


def _bins(data: "Data") -> list[str]:
    from egviz.data.table import Table

    if not isinstance(data, Table):
        return []
    return [f"{name} [{'; '.join(data.levels[data.index(name)])}]" for name in data.measurements]


def read_model(space: "Space[Any]", source: str, notes: list[str], transposed: bool = False) -> Any:
    """The model in a file or in the text itself. A DAG stands for its essential graph, with a note."""
    from egviz.formats.graphs import model_string
    from egviz.formats.graphs.files import declared_format, file_or_text, graph_argument
    from egviz.graphs.conditions import is_essential
    from egviz.graphs.essential import completion

    if space.family != "essential":
        text = file_or_text(source)
        written = declared_format(text) or (text != source and "[" not in text and "~" not in text)
        if not written or space.family == "regression":
            return space.parse(text.strip())
    found = graph_argument(source, transposed)
    graph = found.graph
    if found.format == model_string.TITLE and not graph.edges and not set(graph.nodes) <= set(space.names):
        raise EgvizError(
            f"The data has no variable named {listing(x for x in graph.nodes if x not in space.names)}. "
            "For a log-linear model, add --family decomposable, graphical or hierarchical."
        )
    if found.convention:
        notes.append(found.reading)
    if space.family == "essential" and not graph.lines and not is_essential(graph):
        graph.over(space.names)
        if essential := completion(graph):
            notes.append("A DAG has the score of its class, so it stands here for its essential graph.")
            graph = essential
    return space.parse(str(graph))


def model_text(model: object) -> str:
    return str(model) or "(no edges)"


def accuracy(standard_error: float | None) -> str:
    if standard_error is None:
        return "approximate"
    return f"an estimate, with standard error {standard_error:.2g}" if standard_error else "exact"
