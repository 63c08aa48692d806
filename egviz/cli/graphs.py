"""The commands that need no data: `check` and `convert`."""

from itertools import islice
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from egviz.cli.terminal import AsJson, say, say_file, say_json
from egviz.errors import EgvizError

NOT_ESSENTIAL = 1
_MOST_SHOWN = 20
_MOST_LISTED = 10_000

GraphArgument = Annotated[str, Argument(metavar="GRAPH", help="A file, or text such as 'a -- b; b -> c'.")]
Transposed = Annotated[bool, Option("--transposed", help="Read a matrix as pcalg writes it: column → row.")]


def check(graph: GraphArgument, transposed: Transposed = False, as_json: AsJson = False) -> None:
    """Explain why a graph is or is not essential. Exits 1 if it is not."""
    from egviz.formats.graphs.files import graph_argument
    from egviz.graphs.conditions import CONDITIONS, each_violation
    from egviz.graphs.essential import completion

    if not graph.strip():
        raise EgvizError("There is no graph to check: the text is empty.")
    found = graph_argument(graph, transposed)
    drawn = found.graph
    broken = list(islice(each_violation(drawn), _MOST_LISTED))
    repaired = completion(drawn) if broken else None
    say(found.reading, aside=as_json)
    if as_json:
        violations = [
            {
                "condition": v.condition,
                "name": CONDITIONS[v.condition],
                "witness": v.witness,
                "reason": str(v),
            }
            for v in broken
        ]
        say_json(
            {
                "essential": not broken,
                "nodes": drawn.nodes,
                "arrows": [edge[:2] for edge in drawn.edges if edge.directed],
                "lines": [edge[:2] for edge in drawn.edges if not edge.directed],
                "violations": violations,
                "completion": str(repaired) if repaired else None,
            }
        )
    else:
        say("", "The graph is not essential." if broken else "The graph is essential.")
        for number, title in CONDITIONS.items():
            reasons = [f"       {v}" for v in broken if v.condition == number]
            if not reasons and len(broken) == _MOST_LISTED and number > broken[-1].condition:
                break
            say(f"  {number}. {title}: {'fails' if reasons else 'holds'}", *reasons[:_MOST_SHOWN])
            if len(reasons) > _MOST_SHOWN:
                say("       There are more; --json lists them.")
        if repaired:
            say("", "The essential graph with the same adjacencies and immoralities:", f"  {repaired}")
    if broken:
        raise Exit(NOT_ESSENTIAL)


def convert(
    graph: GraphArgument,
    output: Annotated[
        Path | None, Argument(help="The file to write; its ending tells the format. By default, print.")
    ] = None,
    to: Annotated[
        str | None,
        Option(help="dagitty, tetrad, dot, graphml, matrix, pcalg, causal-learn, arcs or bnlearn."),
    ] = None,
    essential: Annotated[bool, Option("--essential", help="Write the essential graph of a DAG.")] = False,
    undirected: Annotated[
        bool, Option("--undirected", help="Read every edge as a line, as for a triangular matrix.")
    ] = False,
    transposed: Transposed = False,
    force: Annotated[bool, Option("--force", help="Replace the file if it exists.")] = False,
) -> None:
    """Write a graph in another format."""
    from os.path import lexists

    from egviz.formats.files import write_bytes
    from egviz.formats.graphs.files import exported, format_for, graph_argument
    from egviz.formats.graphs.matrix import TRIANGULAR
    from egviz.graphs.essential import essential_graph

    found = graph_argument(graph, transposed)
    drawn = found.graph.skeleton() if undirected else found.graph
    drawn = (essential_graph(drawn) if essential else drawn).with_roles(found.graph.roles)
    if output is not None and lexists(output.expanduser()) and not force:
        raise EgvizError(f"{output} exists already; --force replaces it.")
    text, losses = exported(drawn, to or (format_for(output) if output else "dagitty"), found.positions)
    if output is None:
        say_file(text)
    else:
        write_bytes(output, text.encode())
    hint = " For that, pass --undirected." * (TRIANGULAR in found.convention)
    say(found.reading + (" Every edge is written as a line." if undirected else hint), aside=True)
    if losses:
        say(losses, aside=True)
