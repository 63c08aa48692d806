"""A scratch graph on fixed vertices, drawn on the canvas or typed. It is apart from the workspace."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from egviz.errors import EgvizError, listing
from egviz.graphs.mixed import MixedGraph, Positions
from egviz.graphs.text import parse_graph
from egviz.plots.marks import PLAIN, Marks
from egviz.ui.canvas.component import canvas
from egviz.ui.memory import Memory
from egviz.ui.session import bound, session
from egviz.workspace.edits import Edit, apply_edit
from egviz.workspace.state import Workspace

_TOOLS = ("select", "line", "arrow", "flip", "delete")


class Sketch:
    def __init__(self, memory: Memory, start: MixedGraph, positions: Positions, name: str = "sketch") -> None:
        self._memory, self._name, self._start = memory, name, start
        self._fresh = Workspace.of(start, None, positions)

    @property
    def _now(self) -> Workspace:
        return self._memory.get(self._name, self._fresh)

    @property
    def graph(self) -> MixedGraph:
        return self._now.graph

    @property
    def positions(self) -> Positions:
        return self._now.positions

    def edit(self, edit: Edit) -> None:
        if edit["action"] == "delete" and len(edit["names"]) == 1:
            raise EgvizError("The vertices are fixed here. Select an edge to delete it.")
        self._memory.set(self._name, apply_edit(self._now, edit))

    def draw(self, graph: MixedGraph) -> None:
        self._memory.set(self._name, self._now.push(graph.over(self._start.nodes), "Type a graph"))

    def start_again(self) -> None:
        st.button(
            "Start again",
            key="start-again",
            icon=":material/restart_alt:",
            disabled=self.graph == self._start,
            on_click=self._memory.set,
            args=(self._name, self._fresh),
        )

    def editor(self, marks: Marks = PLAIN, height: int = 300, hints: Mapping[str, str] | None = None) -> None:
        """The canvas with its drawing tools, over a text box that does the same from the keyboard."""
        selection = self._now.selection
        self._canvas(self.edit, marks=marks, selection=selection, tools=_TOOLS, hints=hints, height=height)
        with st.container(horizontal=True, vertical_alignment="center", wrap=False, key="typing"):
            st.text_input(
                "The graph as text: a -- b is a line, and a -> b an arrow",
                label_visibility="collapsed",
                icon=":material/keyboard:",
                **bound(self._memory.key("text"), str(self.graph), self._typed, typed=True),
            )
            self.start_again()

    def clickable(
        self,
        on_click: Callable[[list[str]], object],
        tip: str,
        marks: Marks = PLAIN,
        height: int = 300,
        hints: Mapping[str, str] | None = None,
    ) -> None:
        """A canvas without tools. `on_click` gets a vertex's name, or the two ends of an edge."""

        def receive(edit: Edit) -> None:
            if edit["action"] != "select":
                self.edit(edit)
            elif edit["names"]:
                on_click(edit["names"])

        self._canvas(receive, marks=marks, tools=("select",), hints=hints, tip=tip, height=height)

    def _canvas(self, receive: Callable[[Edit], None], **options: Any) -> None:
        key = self._memory.key(f"{self._name}-canvas")
        canvas(self.graph, self.positions, _guarded(receive), key=key, **options)

    def _typed(self, workspace: Workspace, text: str) -> Workspace:
        graph, names = parse_graph(text), self._start.nodes
        if unknown := [name for name in graph.nodes if name not in names]:
            raise EgvizError(f"There is no vertex named {listing(unknown)} here. Use {listing(names)}.")
        self.draw(graph)
        return workspace


def _guarded(receive: Callable[[Edit], None]) -> Callable[[Edit], bool]:
    """A refused edit becomes the notice at the top of the page."""
    mine = session()

    def attempt(workspace: Workspace, edit: Edit) -> Workspace:
        receive(edit)
        return workspace

    return lambda edit: mine.update(lambda workspace: attempt(workspace, edit))
