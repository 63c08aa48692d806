"""How does the graph differ from another, and which do the data prefer?"""

from dataclasses import replace
from functools import cached_property, partial

import streamlit as st

from egviz.errors import counted, listing, unknown_variables
from egviz.families.essential.family import ESSENTIAL
from egviz.formats.graphs.files import parse_graph_file
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.theory import observed_names
from egviz.plots.marks import PLAIN, Marks, differences
from egviz.ui.ask.panel import Panel
from egviz.ui.evidence import same_model, verdict
from egviz.ui.session import bound, session, update
from egviz.ui.widgets import file_box, gathered, say, say_answer, say_note, strong, term
from egviz.workspace.answers import compared
from egviz.workspace.history import drawable
from egviz.workspace.state import Workspace

_MOST_OFFERED, _MOST_NAMED = 30, 12


class ComparePanel(Panel):
    needs_data = False

    @cached_property
    def _offered(self) -> dict[str, MixedGraph]:
        """The best graph of each search, and the other graphs that were on this data."""
        now, found = self.now, dict[MixedGraph, str]()
        for k, result in enumerate(r for r in now.results if r.space.family == ESSENTIAL.key):
            found.setdefault(
                result.space.as_known(result.best.graph),
                f"The best of {f'earlier search {k}' if k else 'the search'}",
            )
        # A graph is named after the step that first had it.
        earlier = {
            step.graph: f"Step {k}: {step.label}"
            for k, step in reversed(list(enumerate(now.history.steps)))
            if step.family is ESSENTIAL
            and step.origin == now.step.origin
            and step.graph != now.graph
            and not step.unknown
        }
        found |= {graph: label for graph, label in earlier.items() if graph not in found}
        return {label: graph for graph, label in list(found.items())[:_MOST_OFFERED]}

    def picture(self) -> tuple[MixedGraph, Marks]:
        if (rival := self.asked.rival) is None:
            return self.graph, PLAIN
        extra = (name for name in rival.nodes if rival.adj[rival.index(name)])
        graph = self.graph.over(list(dict.fromkeys([*self.graph.nodes, *extra])))
        return graph, replace(differences(rival, graph), shaded=())

    def legend(self) -> None:
        if self.asked.rival:
            say_note("Thick green is only in your graph, dashed is only in the other, and orange is turned.")

    def question(self) -> None:
        offered, rival = self._offered, self.asked.rival
        if offered:
            chosen = next((label for label, graph in offered.items() if graph == rival), None)
            binding = bound(
                "ask-rival", chosen, lambda w, label: w.asking(rival=offered.get(label)), labels=list(offered)
            )
            st.selectbox("Compare with", offered, None, placeholder="An earlier step or a search", **binding)
        label = "Or type or paste a graph" if offered else "Type or paste a graph to compare with"
        st.text_area(
            label,
            height=130,
            placeholder="a -> b; b -> c",
            **bound("ask-rival-text", str(rival or ""), _given, typed=True),
        )
        file_box(
            "Or open a graph file",
            "ask-rival-file",
            lambda _, content: update(partial(_given, content=content)),
        )

    def answer(self) -> None:
        if (rival := self.asked.rival) is None:
            say_answer("Choose a graph to compare with")
            say("You get their differences on the canvas, and the ", term("Bayes factor"), " between them.")
            return
        key = self.about, rival, rival.roles
        apart, step = session().memo("ask-compared", key, partial(compared, self.now, rival))
        with gathered():
            if step is None:
                say_answer("No DAG fits the other graph, so it has no score")
            elif step.g == step.h:
                same_model(self.now.graph, rival)
            else:
                verdict(step, "your graph")
            say(
                strong(counted(apart.shd, "pair differs", "pairs differ")),
                " (the ",
                term("structural Hamming distance"),
                ").",
            )
            for words, edges in zip(
                ("Only in yours", "Only in the other", "Turned, as in yours"), apart, strict=True
            ):
                if edges:
                    say(strong(f"{words} ({len(edges):,}): "), listing(map(str, edges), _MOST_NAMED))


def _given(now: Workspace, content: str | bytes) -> Workspace:
    if not content.strip():
        return now.asking(rival=None)
    graph, known = (
        drawable(parse_graph_file(content).graph),
        (*now.graph.nodes, *(now.dataset.names if now.dataset else ())),
    )
    if unknown := set(observed_names(graph)).difference(known):
        raise unknown_variables(sorted(unknown), dict.fromkeys(known))
    return now.asking(rival=graph)
