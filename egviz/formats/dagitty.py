"""DAGitty's text, as dagitty.net and its R package exchange it."""

from egviz.formats.graph_file import GraphFile, require_names
from egviz.graphs.mixed import MixedGraph, Positions, quoted
from egviz.graphs.text import parse_drawing


def parse_dagitty(text: str) -> GraphFile:
    graph, positions = parse_drawing(text)
    return GraphFile(graph, "DAGitty", positions)


def dagitty_text(graph: MixedGraph, positions: Positions) -> str:
    require_names(graph.nodes, r"[\x00\r]", "DAGitty", "it has a control character")
    lines = ["pdag {"]
    for name in graph.nodes:
        place = ' [pos="{:.3f},{:.3f}"]'.format(*positions[name]) if name in positions else ""
        lines.append(quoted(name) + place)
    lines += [f"{quoted(a)} {'->' if directed else '--'} {quoted(b)}" for a, b, directed in graph.edges]
    return "\n".join([*lines, "}\n"])
