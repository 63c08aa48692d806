"""Models on their way between a search and the page that edits their family."""

from typing import Any

import streamlit as st

from egviz.graphs.components import moral_graph
from egviz.graphs.mixed import Positions
from egviz.searches.families import FAMILIES
from egviz.searches.space import Space
from egviz.ui.navigation import PAGES, go_to
from egviz.ui.session import session
from egviz.workspace.edits import drawable
from egviz.workspace.history import Step
from egviz.workspace.loglinear import current_model, step_to
from egviz.workspace.state import Workspace


def page_for(family: str) -> str:
    return "workbench" if family == "essential" else FAMILIES[family].module.removesuffix(".space")


def drawn_model(family: str, now: Workspace) -> str:
    """What the family's own page shows, as the text of a model."""
    if family == "essential":
        return str(now.graph)
    return str(current_model(now) if family == "hierarchical" else moral_graph(now.graph))


def open_button(
    space: Space[Any],
    model: Any,
    label: str,
    key: str,
    positions: Positions | None = None,
    brief: bool = False,
) -> None:
    path = page_for(space.family)
    where = "in the workbench" if path == "workbench" else f"on the {PAGES[path].title} page"
    if not st.button("Open" if brief else f"Open {where}", key=key, size="small"):
        return
    if path == "regression":
        session().kept["regression-model"] = str(model)
        go_to(path)
    if path == "loglinear":
        go_to(path, lambda now: now.open(step_to(now, model, label), positions))
    go_to(path, lambda now: now.open(Step(drawable(space.graph(model)), label), positions))
