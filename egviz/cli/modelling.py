"""The options that choose a family of models, its prior and background knowledge."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from egviz.cli.data import Many
from egviz.cli.groups import listed
from egviz.errors import EgvizError, inapplicable, listing

if TYPE_CHECKING:
    from egviz import checked
    from egviz.data.covariance import Data
    from egviz.graphs.knowledge import Knowledge
    from egviz.searches.space import Space


@dataclass(frozen=True)
class ModelOptions:
    heading = "Family, prior and knowledge"

    chosen: dict[str, Any]
    knowledge: Annotated[Path | None, Option(metavar="FILE", help="A Tetrad knowledge file.")] = None
    tier: Annotated[Many, Option(metavar="NAMES", help="A tier, earliest first; repeat the option.")] = None
    require: Annotated[Many, Option(metavar="ARROWS", help="Arrows that must be there: 'a -> b'.")] = None
    forbid: Annotated[
        Many, Option(metavar="EDGES", help="'a -> b' forbids that arrow; 'a -- b' forbids any edge.")
    ] = None
    max_parents: Annotated[int | None, Option(help="The most parents of any variable.")] = None

    @staticmethod
    def declared() -> list["checked.Option"]:
        from egviz import checked
        from egviz.families.family import FAMILIES, SETTINGS

        titles = {key: family.title for key, family in FAMILIES.items()}
        family = checked.Option("family", str, next(iter(titles)), "Family", "The kind of model.", {}, titles)
        return [family, *(each for name, each in SETTINGS.items() if name != "knowledge")]

    def space(self, data: "Data", model: str | None = None) -> tuple["Space[Any]", list[str]]:
        """The space of models, and sentences on the data as that space sees it."""
        from egviz.families.family import FAMILIES
        from egviz.families.search import space_of
        from egviz.formats.data import data_lines
        from egviz.formats.graphs.files import file_or_text

        family = FAMILIES.get(self.chosen.get("family", ""))
        implied = family.implied(file_or_text(model)) if family and model is not None else {}
        space, _ = space_of(data, **{**implied, **self.chosen}, knowledge=self.known(data.names))
        scoring, read = space.scoring, data_lines(data)
        return space, [*read, *(scoring.sentences(read=True) if scoring else ()), *space.notes]

    def known(self, names: Sequence[str]) -> "Knowledge | None":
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


@dataclass(frozen=True)
class GraphOptions(ModelOptions):
    heading = "Score and knowledge"

    @staticmethod
    def declared() -> list["checked.Option"]:
        from egviz.families.family import SCORES, SETTINGS

        names = {
            "score",
            "binned",
            "edge_penalty",
            *(name for s in SCORES.values() for name in s.Settings.declared()),
        }
        return [each for name, each in SETTINGS.items() if name in names]

    def only(self, *names: str) -> dict[str, Any]:
        """The settings, which must be among those that are read."""
        for name in self.chosen.keys() - names:
            raise inapplicable(name, "this question")
        return self.chosen


def _edges(texts: Many, option: str) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
    """The arrows and the lines in the values of an option."""
    from egviz.graphs.text import parse_graph

    edges: list[tuple[str, str, bool]] = []
    for text in texts or ():
        if not (found := parse_graph(text).edges):
            raise EgvizError(f"{option} takes edges such as 'a -> b', in quotes, not {text}.")
        edges += found
    return [(a, b) for a, b, arrow in edges if arrow], [(a, b) for a, b, arrow in edges if not arrow]


def read_model(space: "Space[Any]", source: str, notes: list[str], transposed: bool = False) -> Any:
    """The model in a file or in the text itself. A DAG stands for its essential graph, with a note."""
    from egviz.formats.graphs import model_string
    from egviz.formats.graphs.files import declared_format, file_or_text, graph_argument
    from egviz.graphs.mixed import MixedGraph

    if not isinstance(space.empty(), MixedGraph):
        text = file_or_text(source)
        if not (declared_format(text) or (text != source and "[" not in text and "~" not in text)):
            return space.parse(text.strip())
    found = graph_argument(source, transposed)
    graph = found.graph
    if found.format == model_string.TITLE and not graph.edges and not set(graph.nodes) <= set(space.names):
        raise EgvizError(
            f"The data has no variable named {listing(x for x in graph.nodes if x not in space.names)}. "
            "For a log-linear model, name its --family."
        )
    if found.convention:
        notes.append(found.reading)
    model = space.parse(str(graph))
    if space.graph(model).arrows != graph.arrows:
        notes.append("A graph has the score of its class, so it stands here for its essential graph.")
    return model


def model_text(model: object) -> str:
    return str(model) or "(no edges)"


def space_record(space: "Space[Any]") -> dict[str, Any]:
    return {"family": space.family, "scoring": space.scoring and space.scoring.record()}
