"""Drawing: the edits that the canvas and the ordinary widgets both make."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain, count
from string import ascii_lowercase
from typing import Any

from egviz.errors import EgvizError, unknown_variables
from egviz.graphs.components import moral_graph
from egviz.graphs.conditions import is_essential
from egviz.graphs.mixed import Edge, MixedGraph
from egviz.graphs.text import parse_drawing
from egviz.plots.layout import layout
from egviz.workspace.state import Step, Workspace

MAX_DRAWN_VERTICES = 1000
MAX_DRAWN_EDGES = 5000
DRAWN = "Drawn"
"""The kind of a step drawn in the workbench, where a graph that is not essential stands for no model."""

Edit = Mapping[str, Any]
"""An "action" with its arguments, as `apply_edit` lists them."""


def apply_edit(workspace: Workspace, edit: Edit, undirected: bool = False) -> Workspace:
    """On a page for `undirected` models, the graph being edited is the moral graph."""
    after = _edited(workspace, edit, undirected)
    if not undirected and after.history.steps is not workspace.history.steps:
        step = replace(after.history.current, kind=DRAWN)
        after = replace(after, history=workspace.history.pushed(step))
    return taken_from(workspace, shown_step(workspace, undirected), after)


def shown_step(workspace: Workspace, undirected: bool) -> Step:
    """The current step as a page of graphs reads it, which is without generators."""
    step = workspace.history.current
    if undirected and step.graph.arrows:
        return Step(moral_graph(step.graph), "Take the moral graph")
    if step.generators is not None:
        return Step(step.graph, "Take the log-linear model's graph")
    if undirected and step.kind == DRAWN and not is_essential(step.graph):
        return Step(step.graph, "Take the drawing as an undirected model")
    return step


def taken_from(before: Workspace, shown: Step, after: Workspace) -> Workspace:
    """`after`, whose last step was taken from what a page had `shown` of `before`.

    Where that is another model, it joins the history, so that a report weighs the step as the page did.
    """
    if after.history.steps is before.history.steps or shown == before.history.current:
        return after
    return replace(after, history=before.history.pushed(shown).pushed(after.history.current))


def previous_undirected(workspace: Workspace) -> MixedGraph | None:
    """The graph one step back, if the step since then was between undirected graphs on the same vertices."""
    if not workspace.history.past:
        return None
    before, after = workspace.history.past[0].graph, workspace.graph
    return None if before.arrows or after.arrows or set(before.nodes) != set(after.nodes) else before


def _edited(workspace: Workspace, edit: Edit, undirected: bool) -> Workspace:
    graph = moral_graph(workspace.graph) if undirected else workspace.graph
    match edit:
        case {"action": "select", "names": [*names]}:
            return workspace.select(map(str, names))
        case {"action": "move", "name": str(name), "x": int(x) | float(x), "y": int(y) | float(y)}:
            return (
                workspace.moved({name: (x, y)}) if name in graph.nodes and math.isfinite(x + y) else workspace
            )
        case {"action": "tidy"}:
            return workspace.moved(layout(graph))
        case {"action": "undo"}:
            return workspace.undo()
        case {"action": "redo"}:
            return workspace.redo()
        case {"action": "vertex"}:
            name = str(edit.get("name") or "").strip() or next(
                n for n in _names(workspace) if n not in graph.nodes
            )
            if name in graph.nodes:
                raise EgvizError(f"There is already a vertex named {name}.")
            added = workspace.push(Step(drawable(graph.over([*graph.nodes, name])), f"Add vertex {name}"))
            return apply_edit(added, {**edit, "action": "move", "name": name}) if "x" in edit else added
        case {"action": "rename", "name": str(old), "to": str(new)}:
            new = new.strip()
            renamed = graph.renamed({graph.nodes[graph.index(old)]: new})
            return workspace.moved({new: workspace.positions[old]}).push(
                Step(renamed, f"Rename {old} to {new}")
            )
        case {"action": "line" | "arrow" as kind, "names": [str(a), str(b)]}:
            graph.mask((a, b))  # refuses a vertex that has since gone
            edge = Edge(a, b, kind == "arrow" and not undirected)
            return workspace.push(Step(drawable(graph.with_edge(edge)), f"Draw {edge}"))
        case {"action": "flip", "names": [str(a), str(b)]}:
            was = _edge(graph, a, b)
            edge = Edge(was.b, was.a, True) if was.directed else Edge(a, b, True)
            return workspace.push(Step(graph.with_edge(edge), f"Turn {was} into {edge}")).select((a, b))
        case {"action": "delete", "names": [str(a), str(b)]}:
            return workspace.push(Step(graph.without_edge(a, b), f"Delete {_edge(graph, a, b)}"))
        case {"action": "delete", "names": [str(name)]}:
            rest = graph.names(graph.everything & ~graph.mask([name]))
            return workspace.push(Step(graph.induced(rest), f"Delete vertex {name}"))
        case {"action": "clear"}:
            return workspace.push(Step(MixedGraph.build(graph.nodes), "Delete every edge"))
        case {"action": "text", "text": str(text)}:
            return _typed(workspace, text, undirected)
    raise EgvizError("Select a vertex or an edge first.")


def drawable(graph: MixedGraph) -> MixedGraph:
    """The graph, unless it is too large for the canvas."""
    if len(graph.nodes) > MAX_DRAWN_VERTICES or len(graph.edges) > MAX_DRAWN_EDGES:
        raise EgvizError(
            f"The canvas holds up to {MAX_DRAWN_VERTICES:,} vertices and {MAX_DRAWN_EDGES:,} edges."
        )
    return graph


def _typed(workspace: Workspace, text: str, undirected: bool) -> Workspace:
    graph, positions = parse_drawing(text)
    drawable(graph)
    if undirected and graph.arrows:
        raise EgvizError("These models are undirected: write each edge as a -- b.")
    if workspace.dataset and (new := [n for n in workspace.unknown(graph) if n not in workspace.graph.nodes]):
        raise unknown_variables(new, workspace.dataset.data.names)
    step = Step(graph, "Type a graph")
    return workspace.open(step, positions) if positions else workspace.amend(step, workspace.graph)


def _edge(graph: MixedGraph, a: str, b: str) -> Edge:
    edge = graph.edge(a, b)
    if edge is None:
        raise EgvizError(f"There is no edge between {a} and {b}.")
    return edge


def _names(workspace: Workspace) -> Iterator[str]:
    variables = workspace.dataset.data.names if workspace.dataset else ()
    return chain(variables, ascii_lowercase, (f"v{k}" for k in count(1)))
