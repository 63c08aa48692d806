"""The canvas, the generators as text, and what the model is."""

from dataclasses import replace

import streamlit as st

from egviz.errors import counted, listing
from egviz.families.loglinear.components import dimension
from egviz.families.loglinear.model import LogLinearModel
from egviz.families.loglinear.space import LogLinearSpace
from egviz.plots.marks import differences
from egviz.ui.canvas.component import UNDIRECTED_TOOLS, edit_menu, workspace_canvas
from egviz.ui.session import bound
from egviz.ui.widgets import say, say_note, score_line, scoring_note, strong, term
from egviz.workspace.loglinear import TermMove, drawn, typed
from egviz.workspace.state import Workspace

_MOST_SHADED = 12


def drawing_panel(now: Workspace, model: LogLinearModel, move: TermMove | None) -> None:
    shown = move.result if move else model
    graph = shown.graph.induced(now.graph.nodes)
    marks = differences(model.graph, shown.graph)
    if move and move.term.bit_count() > 2:
        marks = marks.plus("removed" if move.drops else "added", model.variables(move.term))
    elif not move and len(now.selection) == 1:
        (name,) = now.selection
        marks = marks.plus("support", model.blanket(name), [(name, other) for other in model.blanket(name)])
    groups = tuple(shown.variables(g) for g in shown.generators if g.bit_count() > 2)
    marks = replace(marks, shaded=groups[:_MOST_SHADED])
    workspace_canvas(graph, marks, drawn, "canvas-loglinear", tools=UNDIRECTED_TOOLS, height=380)
    with st.container(horizontal=True):
        st.text_area(
            "Generators",
            height=68,
            label_visibility="collapsed",
            placeholder="[AB][BC], or [age,sex][sex,job]",
            **bound("generators", str(model), typed, typed=True),
        )
        edit_menu(model.graph.induced(now.graph.nodes), drawn, undirected=True)
    kind = term(f"{model.family} model", model.family)
    moral = " of the workbench's moral graph" if now.graph.arrows else ""
    shading = " Those of three or more variables are shaded." if groups else ""
    say_note("A ", kind, f" model{moral}. Edit its ", term("generator", "generators"), f" above.{shading}")
    if len(now.selection) == 1:
        blanket_line(model, now.selection[0])


def model_line(now: Workspace, space: LogLinearSpace, model: LogLinearModel) -> None:
    found, score = space.estimate(model), space.score
    d = dimension(model.generators, score.table.sizes)
    size = counted(d, "parameter") if d < 10**12 else "over 10¹² parameters"
    score_line(found, f"; {size}")
    assert now.dataset
    if len(model.names) < len(now.dataset.data.names):
        say_note(f"That is of the {len(model.names)} variables drawn, not of the whole table.")
    scoring_note(space.scoring, prior=False)
    if score.table.continuous:
        say_note("The Gaussian page uses the measurements' values.")


def blanket_line(model: LogLinearModel, name: str) -> None:
    if not (blanket := model.blanket(name)):
        say(strong(name), " has an empty ", term("Markov blanket"), ": it is independent of all the rest.")
        return
    say("The ", term("Markov blanket"), " of ", strong(name), " is ", strong(listing(blanket, 12)), ".")
