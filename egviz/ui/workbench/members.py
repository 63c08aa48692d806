"""The equivalence class behind the graph: its size, its components and some of its DAGs."""

from collections.abc import Iterable

import streamlit as st

from egviz.graphs.classes import class_members, class_size, sample_members
from egviz.graphs.cliques import chain_components
from egviz.plots.formulas import factor_latex, factors
from egviz.ui.widgets import counted, picture, say, strong, term
from egviz.workspace.state import Workspace

_MOST_MEMBERS = 12
_MOST_PICTURED_VERTICES = 15
_MOST_FACTORS = 60


def class_panel(now: Workspace) -> None:
    graph = now.graph
    size, components = class_size(graph), chain_components(graph)
    say(f"It stands for {counted(size, 'DAG')}", style="answer")
    say(
        f"They all imply the same independences. It has {len(components):,} ",
        term("chain component", "chain component" + "s" * (len(components) != 1)),
        ".",
    )
    with st.container(height=470, border=False, gap="xsmall"):
        terms = [factor_latex(factor) for factor in factors(graph)]
        if len(terms) <= _MOST_FACTORS:
            st.latex(r"\begin{aligned} f(D \mid G) = {}& " + r" \\ & ".join(terms) + r"\end{aligned}")
        for tau in [tau for tau in components if len(tau.nodes) > 1][:_MOST_MEMBERS]:
            separators = (
                (" and ", term("separator", "separators"), f" {_sets(tau.separators)}")
                if tau.separators
                else ()
            )
            say(
                strong(_sets([tau.nodes])),
                " has ",
                term("clique", "cliques"),
                f" {_sets(tau.cliques)}",
                *separators,
                ".",
                style="note",
            )
        if size > 1 and len(graph.nodes) <= _MOST_PICTURED_VERTICES:
            listed = size <= _MOST_MEMBERS
            say("All of its DAGs:" if listed else f"{_MOST_MEMBERS} of its DAGs, drawn at random:")
            with st.grid(2):
                for dag in class_members(graph) if listed else sample_members(graph, _MOST_MEMBERS):
                    picture(dag, now.positions, height=95)


def _sets(sets: Iterable[Iterable[str]]) -> str:
    return " ".join("{" + ", ".join(names) + "}" for names in sets)
