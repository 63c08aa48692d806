"""Taking a graph from a lesson, an exercise or the atlas to the workbench."""

from dataclasses import dataclass
from itertools import pairwise

import streamlit as st

from egviz.graphs.mixed import MixedGraph, Positions
from egviz.plots.marks import changes_in_words
from egviz.ui.navigation import go_to
from egviz.workspace.dataset import Source, load
from egviz.workspace.state import Step, Workspace


@dataclass(frozen=True)
class Handover:
    """`graphs` join the history in order. With no `data`, the workspace keeps its own."""

    graphs: tuple[MixedGraph, ...]
    positions: Positions | None = None
    data: Source | None = None
    selection: tuple[str, ...] = ()
    ess: float = 1.0
    generators: tuple[tuple[str, ...], ...] | None = None
    """Those of a log-linear model, which opens on that family's page."""

    def button(self, label: str) -> None:
        text = "Open in workbench" if self.generators is None else "Open as log-linear model"
        if st.button(text, key="handover", icon=":material/schema:"):
            go_to("workbench" if self.generators is None else "loglinear", lambda now: self.apply(now, label))

    def apply(self, now: Workspace, label: str) -> Workspace:
        if self.data:
            now = now.with_data(load(self.data)).with_settings(ess=self.ess)
        now = now.open(Step(self.graphs[0], label, generators=self.generators), self.positions)
        for before, after in pairwise(self.graphs):
            now = now.push(Step(after, changes_in_words(before, after).removesuffix(".") or label))
        return now.select(self.selection)
