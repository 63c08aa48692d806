"""The equivalence class behind the graph: its size, its components and some of its DAGs."""

from collections.abc import Iterable

import streamlit as st

from egviz.errors import counted
from egviz.graphs.classes import class_members, class_size, sample_members
from egviz.graphs.cliques import chain_components
from egviz.plots.formulas import factor_latex, factors
from egviz.ui.widgets import picture, say, strong, term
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


def gallery(now: Workspace) -> None:
    graph = now.graph
    if len(graph.nodes) > _MOST_PICTURED_VERTICES:
        return
    listed = class_size(graph) <= _MOST_MEMBERS
    say("Every DAG of the class" if listed else f"{_MOST_MEMBERS} DAGs of the class, drawn at random")
    with st.grid(2, min_column_width=120, gap="xxsmall"):
        for dag in class_members(graph) if listed else sample_members(graph, _MOST_MEMBERS):
            picture(dag, now.positions, height=82 if len(graph.nodes) < 7 else 170)


def _sets(sets: Iterable[Iterable[str]]) -> str:
    return " ".join("{" + ", ".join(names) + "}" for names in sets)
