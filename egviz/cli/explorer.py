"""The command that writes a live workbench as one HTML file: `explorer`."""

from os.path import lexists
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from egviz.cli.data import ReadingOptions
from egviz.cli.graphs import Transposed
from egviz.cli.modelling import GraphOptions
from egviz.cli.terminal import say
from egviz.errors import EgvizError


def explorer(
    arguments: Annotated[
        list[str],
        Argument(
            metavar="[[DATA] GRAPH] FILE",
            help="Data, a graph of up to five variables, and the .html file. FILE alone gets Figure 1.",
        ),
    ],
    models: GraphOptions,
    reading: ReadingOptions,
    transposed: Transposed = False,
    force: Annotated[bool, Option("--force", help="Replace the file if it exists.")] = False,
) -> None:
    """Write a live workbench as one HTML file that needs no Python."""
    from egviz.explorer.page import explorer_page
    from egviz.formats.data import data_lines
    from egviz.formats.files import write_bytes
    from egviz.formats.graphs.files import graph_argument

    *sources, output = arguments
    # Without this, a forgotten FILE would make the graph's file the one to replace.
    if len(sources) > 2 or Path(output).suffix.lower() not in (".html", ".htm"):
        raise EgvizError("Give the data, the graph, and then a file to write whose name ends in .html.")
    if lexists(Path(output).expanduser()) and not force:
        raise EgvizError(f"{output} exists already; --force replaces it.")
    if len(sources) < 2 and reading != ReadingOptions():
        raise EgvizError("The options for reading need DATA.")
    found = graph_argument(sources[-1], transposed) if sources else None
    data = reading.load(sources[0]) if len(sources) == 2 else None
    known = {"knowledge": knowledge} if (knowledge := models.known(data.names if data else ())) else {}
    graph, positions = (found.graph, found.positions) if found else (None, None)
    page = explorer_page(graph, data, positions, **models.chosen, **known)
    write_bytes(output, page.encode())
    say(*(data_lines(data) if data else ()), *([found.reading] if found and found.convention else ()))
    say(f"Wrote {output}, {len(page.encode()) / 1e6:.1f} MB. Open it in a browser.")
