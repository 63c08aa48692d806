"""A report of a workspace as one HTML file, which runs no script and fetches nothing."""

from importlib.metadata import version

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from egviz.assets import asset
from egviz.families.family import FAMILIES
from egviz.graphs.classes import class_size
from egviz.graphs.conditions import violations
from egviz.graphs.mixed import MixedGraph
from egviz.plots.formulas import cancelled_text, factors
from egviz.plots.marks import PLAIN, differences
from egviz.plots.svg import graph_svg
from egviz.scores.comparison import strength
from egviz.workspace.state import Workspace
from egviz.workspace.steps import data_lines, scored_steps

_LARGEST_THUMBNAIL = 60


def report_html(workspace: Workspace) -> str:
    """The model, the steps and the searches. It describes the data but holds none of its rows."""

    def picture(graph: MixedGraph, before: MixedGraph | None = None) -> Markup:
        """In the layout on screen, if that is of the same variables."""
        known = workspace.positions if set(graph.nodes) <= set(workspace.graph.nodes) else {}
        return Markup(graph_svg(graph, known, differences(before, graph) if before else PLAIN))

    dataset = workspace.dataset
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["number"] = lambda value, sign="": f"{value:{sign}z.4f}".replace("-", "−")
    environment.filters["plain"] = lambda value: f"{value:g}" if isinstance(value, float) else value
    environment.filters["counted"] = "{:,}".format
    return environment.from_string(asset("workspace/report.html")).render(
        version=version("egviz"),
        font=Markup(asset("plots/independence.css")),
        now=workspace,
        entries=scored_steps(workspace),
        data_lines=data_lines(dataset) if dataset else [],
        priors=dataset and dataset.score(workspace.settings).Settings.declared().values(),
        families=FAMILIES,
        largest_thumbnail=_LARGEST_THUMBNAIL,
        picture=picture,
        violations=violations,
        class_size=class_size,
        factors=factors,
        cancelled=cancelled_text,
        strength=strength,
    )
