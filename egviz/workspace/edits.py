"""Drawing: the edits that the canvas and the ordinary widgets both make."""

import math
from collections.abc import Iterator, Mapping
from itertools import chain, count
from string import ascii_lowercase
from typing import Any

from egviz.errors import EgvizError, unknown_variables
from egviz.families.essential.family import ESSENTIAL
from egviz.families.loglinear.family import HIERARCHICAL
from egviz.graphs.mixed import Edge, MixedGraph
from egviz.graphs.text import parse_drawing
from egviz.workspace import loglinear
from egviz.workspace.history import drawable
from egviz.workspace.state import Workspace, laid_out

Edit = Mapping[str, Any]
"""An "action" with its arguments, as `apply_edit` lists them."""


def apply_edit(workspace: Workspace, edit: Edit) -> Workspace:
    graph = workspace.graph

    def drawn(graph: MixedGraph, label: str) -> Workspace:
        return workspace.push(graph, label, generators=loglinear.redrawn(workspace.step, drawable(graph)))

    match edit:
        case {"action": "select", "names": [*names]}:
            return workspace.select(map(str, names))
        case {"action": "move", "name": str(name), "x": int(x) | float(x), "y": int(y) | float(y)}:
            return (
                workspace.moved({name: (x, y)}) if name in graph.nodes and math.isfinite(x + y) else workspace
            )
        case {"action": "tidy"}:
            return workspace.take("Tidy the layout", laid_out(workspace.step))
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
            added = drawn(graph.over([*graph.nodes, name]), f"Add vertex {name}")
            return apply_edit(added, {**edit, "action": "move", "name": name}) if "x" in edit else added
        case {"action": "rename", "name": str(old), "to": str(new)}:
            graph.index(old)  # refuses a vertex that has since gone
            step = workspace.step.renamed({name: name for name in graph.nodes} | {old: (new := new.strip())})
            moved = workspace.moved({new: workspace.positions[old]})
            return moved.push(step.graph, f"Rename {old} to {new}", generators=step.generators)
        case {"action": "line" | "arrow" as kind, "names": [str(a), str(b)]}:
            graph.mask((a, b))
            edge = Edge(a, b, kind == "arrow" and workspace.step.family is ESSENTIAL)
            return drawn(graph.with_edge(edge), f"Draw {edge}")
        case {"action": "flip", "names": [str(a), str(b)]} if workspace.step.family is ESSENTIAL:
            was = _edge(graph, a, b)
            edge = Edge(was.b, was.a, True) if was.directed else Edge(a, b, True)
            return drawn(graph.with_edge(edge), f"Turn {was} into {edge}").select((a, b))
        case {"action": "delete", "names": [str(a), str(b)]}:
            return drawn(graph.without_edge(a, b), f"Delete {_edge(graph, a, b)}")
        case {"action": "delete", "names": [str(name)]}:
            rest = graph.names(graph.everything & ~graph.mask([name]))
            return drawn(graph.induced(rest), f"Delete vertex {name}")
        case {"action": "mark", "name": str(name), "role": "exposure" | "outcome" | "unobserved" as role}:
            held = getattr(graph.roles, role)
            others = [other for other in held if other != name and role == "unobserved"]
            return workspace.marked(others + [name] * (name not in held), role)
        case {"action": "clear"}:
            return workspace.push(MixedGraph.build(graph.nodes).with_roles(graph.roles), "Delete every edge")
        case {"action": "text", "text": str(text)}:
            return (loglinear.typed if workspace.step.family is HIERARCHICAL else _typed)(workspace, text)
    raise EgvizError("Select a vertex or an edge first.")


def _typed(workspace: Workspace, text: str) -> Workspace:
    graph, positions = parse_drawing(text)
    drawable(graph)
    if graph.arrows and workspace.step.family is not ESSENTIAL:
        raise EgvizError("These models are undirected: write each edge as a -- b.")
    if workspace.dataset:
        known = {*workspace.dataset.names, *workspace.graph.nodes, *graph.roles.unobserved}
        if new := [name for name in graph.nodes if name not in known]:
            raise unknown_variables(new, workspace.dataset.names)
    label = "Type a graph"
    return workspace.open(graph, label, positions) if positions else workspace.amend(graph, label)


def _edge(graph: MixedGraph, a: str, b: str) -> Edge:
    edge = graph.edge(a, b)
    if edge is None:
        raise EgvizError(f"There is no edge between {a} and {b}.")
    return edge


def _names(workspace: Workspace) -> Iterator[str]:
    variables = workspace.dataset.names if workspace.dataset else ()
    return chain(variables, ascii_lowercase, (f"v{k}" for k in count(1)))
