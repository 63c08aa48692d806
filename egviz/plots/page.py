"""A graph as one interactive HTML file that fetches nothing and runs none of the user's text."""

from egviz.assets import asset
from egviz.graphs.mixed import MixedGraph, Positions
from egviz.plots.layout import placed
from egviz.plots.network import pyvis_network, vis_library


def graph_page(graph: MixedGraph, positions: Positions | None = None) -> str:
    """The page, to be saved as UTF-8. Its reader can drag vertices, pan and zoom."""
    network = pyvis_network(graph, placed(graph, positions or {}))
    # pyvis's own template loads Bootstrap from the internet, and can put a name into the page as HTML.
    template = network.templateEnv.from_string(asset("plots/page.html"))
    return str(
        template.render(
            library=vis_library(),
            data={"nodes": network.nodes, "edges": network.edges},
            options=network.options,
            text=str(graph),
        )
    )
