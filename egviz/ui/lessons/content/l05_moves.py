"""Perlman's eight moves, and the case of Aβ that the paper's condition misses."""

from itertools import combinations

import streamlit as st

from egviz.graphs.mixed import MixedGraph, Positions
from egviz.graphs.moves.move import KINDS, BlockedMove, Move
from egviz.graphs.moves.perlman import perlman_moves_at
from egviz.graphs.text import parse_graph
from egviz.plots.atlas import polygon
from egviz.plots.marks import PLAIN, Marks, differences, witness
from egviz.teaching.moves import PRECONDITIONS, inverse, inverse_options, smallest_blocked, smallest_move
from egviz.teaching.validity import condition_options
from egviz.ui.lessons.slide import Slide
from egviz.ui.teaching.handover import Handover
from egviz.ui.teaching.prose import prose
from egviz.ui.widgets import picture, say_fault, say_note

TITLE = "The eight moves"

PATH = parse_graph("a -- b -- c")
TRAP = parse_graph("a -- d -- b; a -> c <- b").over("abcd")
TRAP_POSITIONS = {"d": (0, 0), "a": (110, -80), "b": (110, 80), "c": (220, 0)}
PAIRS = {", ".join(pair): pair for pair in combinations(TRAP.nodes, 2)}


def _panel(title: str, graph: MixedGraph, marks: Marks, height: int, at: Positions | None = None) -> None:
    with st.container(gap="xxsmall"):
        prose(title)
        picture(graph, at or polygon(graph.nodes), marks, height)


def eight_moves(slide: Slide) -> Handover:
    slide.explain(
        "Eight small edits lead from class to class",
        "A search needs a way to step between <essential graphs|essential graph>. *A* moves change a line "
        "inside a <chain component>. *B* moves work between components, mostly by an <arrow bundle>. *C* "
        "moves change two bundles at once, since a lone first arrow would be unprotected.",
        "No move redirects anything, so it is legal only if the edited graph is already essential. Only a "
        "component or two changes, and the rest of the score (20) cancels.",
        try_this="Go through all eight. Each example is the smallest there is. Thick green is added, dashed "
        "is removed, and pink is at fault.",
    )
    removal = perlman_moves_at(PATH, "a", "b")[0][0]
    slide.ask(
        f"In the path a – b – c, {removal.kind} removes a – b. Which move puts it back?",
        inverse_options(removal),
    )
    with slide.stage:
        kind = slide.pick("kind", "Move", PRECONDITIONS, labelled=False)
        move, (graph, blocked) = smallest_move(kind), smallest_blocked(kind)
        back = inverse(move)
        prose(f"*{kind}: {KINDS[kind].lower()}.* It needs {PRECONDITIONS[kind]}.")
        panels = (
            ("*Start*", move.source, PLAIN),
            (f"*{kind}:* {move}", move.result, differences(move.source, move.result)),
            (f"*Undone by {back.kind}*", back.result, differences(back.source, back.result)),
        )
        for column, panel in zip(st.columns(3, border=True, gap="xsmall"), panels, strict=True):
            with column:
                _panel(*panel, 185)
        with st.container(border=True):
            before, after, why = st.columns(3, vertical_alignment="center")
            with before:
                _panel("*But from here*", graph, PLAIN, 185)
            with after:
                _panel(f"*Blocked:* {blocked.description}", blocked.attempt, _fault(graph, blocked), 185)
            with why:
                say_fault(f"Afterwards, {blocked.violation}")
    return Handover((move.source, move.result), polygon(move.source.nodes, 1.8))


def _fault(graph: MixedGraph, blocked: BlockedMove) -> Marks:
    """The edit keeps its own colour where it is part of the witness."""
    edit = differences(graph, blocked.attempt)
    fault = witness(blocked.violation)
    return Marks(fault.nodes, {**fault.edges, **edit.edges}, ghosts=edit.ghosts)


def chordal_is_not_enough(slide: Slide) -> Handover:
    slide.explain(
        "Staying chordal does not make a line legal",
        "The paper allows Aβ, adding a line inside a <chain component>, whenever the component stays "
        "<chordal>. That is not enough. A line also changes which vertices are adjacent, and an "
        "<immorality> further down may rest on two of them being apart.",
        "So egviz holds every move to one rule: the edited graph must pass all four conditions of Theorem 1.",
        try_this="Answer first. Then pick each pair of vertices, and see which edits there are legal.",
    )
    attempt = perlman_moves_at(TRAP, "a", "b")[1][0].attempt
    slide.ask("Add the line a – b to this graph. Which fault does it then have?", condition_options(attempt))
    with slide.stage:
        pair = PAIRS[slide.pick("pair", "Edit the pair", PAIRS, "a, d")]
        left, right = st.columns(2, border=True, gap="xsmall")
        with left:
            if slide.feedback:
                _panel("*Your turn: with a – b added*", attempt, slide.marks(), 340, TRAP_POSITIONS)
            else:
                _panel("*The graph*", TRAP, PLAIN.plus("selected", pair), 340, TRAP_POSITIONS)
        legal, blocked = perlman_moves_at(TRAP, *pair)
        edits: list[Move | BlockedMove] = [*legal, *blocked]
        with right.container(gap="xsmall"):
            for edit in edits:
                _edit(edit, 340 if len(edits) == 1 else 400 // len(edits) - 10)
    return Handover((TRAP,), TRAP_POSITIONS, selection=pair)


def _edit(edit: Move | BlockedMove, height: int) -> None:
    if isinstance(edit, Move):
        marks = differences(TRAP, edit.result)
        _panel(f"*✓ Legal.* {edit.kind}: {edit}", edit.result, marks, height, TRAP_POSITIONS)
    else:
        title = f"*✗ Blocked.* {edit.kind}: {edit.description}"
        _panel(title, edit.attempt, _fault(TRAP, edit), height, TRAP_POSITIONS)
        say_note(str(edit.violation))


PARTS = {"Each move": eight_moves, "Chordal is not enough": chordal_is_not_enough}
