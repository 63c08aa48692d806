"""A DAG whose vertices are clicked to adjust for them."""

import streamlit as st

from egviz.graphs.mixed import MixedGraph, Positions
from egviz.plots.answers import effect_marks
from egviz.plots.marks import Marks
from egviz.teaching.causes import back_door
from egviz.ui.memory import Memory
from egviz.ui.teaching.sketch import Sketch


def adjusted_for(memory: Memory) -> frozenset[str]:
    return frozenset(memory.get("given", list[str]()))


def adjusting(
    memory: Memory, graph: MixedGraph, at: Positions, height: int, marks: Marks | None = None
) -> Sketch:
    """The paths light up, unless there are other `marks`. A row of names does the same from the keyboard."""
    free, given = [name for name in graph.nodes if not graph.roles.of(name)], adjusted_for(memory)

    def toggle(names: list[str]) -> None:
        if len(names) == 1 and names[0] in free:
            memory.set("given", sorted(adjusted_for(memory) ^ {*names}))

    st.segmented_control("Adjust for", free, selection_mode="multi", **memory.widget("given", []))
    marks = effect_marks(graph, back_door(graph), given) if marks is None else marks
    sketch = Sketch(memory, graph, at)
    sketch.clickable(toggle, "Click a vertex to adjust for it.", marks.plus("support", given), height)
    return sketch
