"""bnlearn's model strings, such as [A][B|A][C|A:B]. They hold DAGs only."""

import re

from egviz.errors import EgvizError, listing
from egviz.formats.graph_file import GraphFile, error_at, excerpt, require_edge_count, require_names
from egviz.graphs.essential import member_dag, topological_order
from egviz.graphs.mixed import MixedGraph

TITLE = "bnlearn model string"
_PRINTED = re.compile(r"""\s*+(?:\[1\] +(?=["']))?(["'])(.*)\1\s*+""", re.DOTALL)
_FAMILY = re.compile(r"\[([^\[\]|]++)(?:\|([^\[\]|]++))?\]\s*+")


def is_model_string(text: str) -> bool:
    return bool(re.match(r"""\s*+(?:\[(?!\[|[^\]]*+\][,;\t])|["']\[[^\[\]]++\]\s*+\[)""", text))


def parse_model_string(text: str) -> GraphFile:
    if printed := _PRINTED.fullmatch(text):
        text = printed[2]
    parents: dict[str, list[str]] = {}
    at = len(text) - len(text.lstrip())
    while at < len(text):
        match = _FAMILY.match(text, at)
        if match is None:
            raise error_at(
                TITLE, text, at, f"expected [A] or [C|A:B] but found {excerpt(text[at : at + 100])}"
            )
        name = match[1].strip()
        if name in parents:
            raise error_at(TITLE, text, at, f"{excerpt(name)} has two brackets")
        parents[name] = [parent.strip() for parent in match[2].split(":")] if match[2] else []
        at = match.end()
    arrows = [(parent, name) for name, given in parents.items() for parent in given]
    require_edge_count(len(arrows))
    if unknown := dict.fromkeys(excerpt(parent) for parent, _ in arrows if parent not in parents):
        raise EgvizError(f"The model string has no bracket for the parent {listing(unknown)}.")
    dag = MixedGraph.build(parents, arrows)
    topological_order(dag)  # Refuses a cycle, by name.
    return GraphFile(dag, TITLE)


def model_string(graph: MixedGraph) -> str:
    """One DAG of the class, parents first."""
    rule = "its names have no brackets, bars, colons or line breaks, and no spaces at their ends"
    require_names(graph.nodes, r"[\[\]|:\n]|^\s|\s$", f"A {TITLE}", rule)
    dag = member_dag(graph)
    families = ((dag.nodes[v], ":".join(dag.names(dag.pa[v]))) for v in topological_order(dag))
    return "".join(f"[{name}|{given}]" if given else f"[{name}]" for name, given in families) + "\n"
