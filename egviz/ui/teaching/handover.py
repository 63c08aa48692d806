"""Taking a graph from a lesson, an exercise or the atlas to the workbench."""

from dataclasses import dataclass
from itertools import pairwise

import streamlit as st

from egviz.families.essential.family import ESSENTIAL
from egviz.families.loglinear.family import HIERARCHICAL
from egviz.formats.tables.choices import Choices
from egviz.graphs.mixed import MixedGraph, Positions
from egviz.plots.marks import changes_in_words
from egviz.ui.navigation import go_to
from egviz.workspace.dataset import AS_FOUND, Source, load
from egviz.workspace.history import Generators
from egviz.workspace.state import Workspace
from egviz.workspace.switching import example_settings


@dataclass(frozen=True)
class Handover:
    """`graphs` join the history in order, with their own `data` or none, and under their own prior.

    Those that are `of_the_work` stay on its data and settings.
    """

    graphs: tuple[MixedGraph, ...]
    positions: Positions | None = None
    data: Source | None = None
    selection: tuple[str, ...] = ()
    ess: float = 1.0
    generators: Generators | None = None
    """Those of a log-linear model."""
    of_the_work: bool = False
    reading: Choices = AS_FOUND

    def button(self, label: str) -> None:
        if st.button("Open in the workbench", key="handover", icon=":material/schema:"):
            go_to("workbench", lambda now: self.apply(now, label))

    def apply(self, now: Workspace, label: str) -> Workspace:
        dataset = load(self.data, self.reading) if self.data else None
        chosen = example_settings(now, dataset, ess=self.ess)
        if self.of_the_work and now.dataset and set(self.graphs[0].nodes) <= set(now.dataset.names):
            dataset, chosen = now.dataset, now.step.chosen
        now = now.open(
            self.graphs[0],
            label,
            self.positions,
            generators=self.generators,
            family=HIERARCHICAL if self.generators else ESSENTIAL,
            dataset=dataset,
            chosen=chosen,
        )
        for before, after in pairwise(self.graphs):
            now = now.push(after, changes_in_words(before, after).removesuffix(".") or label)
        return now.select(self.selection)
