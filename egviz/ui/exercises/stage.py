"""One exercise, for practice, a course or homework. The question is on the left, the graph on the right."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from egviz.errors import counted
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.moves.move import KINDS
from egviz.graphs.moves.perlman import perlman_moves
from egviz.graphs.separation import Independence
from egviz.plots.atlas import polygon
from egviz.plots.marks import PLAIN, Marks, differences
from egviz.saved.handin1 import MAX_MOVES
from egviz.scores.comparison import strength
from egviz.teaching.exercises.catalogue import (
    ROWS,
    Adjust,
    Choice,
    Complete,
    Exercise,
    Hidden,
    NameTheTest,
    Reach,
    Recognise,
)
from egviz.teaching.exercises.wording import task_of, title_of
from egviz.teaching.feedback import edge_list, signed
from egviz.teaching.independence import weigh
from egviz.ui.evidence import data_behind
from egviz.ui.exercises.desk import SIZE, Desk
from egviz.ui.teaching.adjusting import adjusted_for, adjusting
from egviz.ui.teaching.handover import Handover
from egviz.ui.teaching.prose import prose, table
from egviz.ui.widgets import picture, plain, say, say_answer, say_note, term
from egviz.workspace.dataset import Simulation


def show_exercise(desk: Desk) -> Handover:
    exercise = desk.exercise
    assert not isinstance(exercise, Choice)
    left, right = st.columns([36, 64], gap="medium")
    sides = left.container(gap="xsmall"), right.container(gap="xsmall", key="stage")
    match exercise:
        case Recognise():
            return _recognise(exercise, desk, *sides)
        case Complete():
            return _complete(exercise, desk, *sides)
        case NameTheTest():
            return _name_the_test(exercise, desk, *sides)
        case Reach():
            return _reach(exercise, desk, *sides)
        case Hidden():
            return _hidden(exercise, desk, *sides)
        case Adjust():
            return _adjust(exercise, desk, *sides)


def _task(exercise: Exercise, how: str = "") -> DeltaGenerator:
    with st.container(key="idea", gap="xsmall"):
        say_answer(title_of(exercise))
        prose(task_of(exercise) + how)
    return st.container(key="task", gap="xsmall")


def _titled(title: str, graph: MixedGraph, marks: Marks = PLAIN, height: int = 330) -> None:
    with st.container(border=True, gap="xxsmall"):
        prose(f"*{title}*")
        picture(graph, polygon(graph.nodes, SIZE), marks, height)


def _recognise(exercise: Recognise, desk: Desk, left: DeltaGenerator, right: DeltaGenerator) -> Handover:
    graph = exercise.graph
    with left, _task(exercise):
        feedback = desk.choose(exercise.options)
    with right:
        _titled(edge_list(graph), graph, feedback.marks if feedback else Marks(shaded=()), 420)
    return Handover((graph,), polygon(graph.nodes, SIZE))


def _complete(exercise: Complete, desk: Desk, left: DeltaGenerator, right: DeltaGenerator) -> Handover:
    sketch = desk.sketch
    with left:
        with _task(exercise, " Draw with the *Line* tool, or edit the text."):
            feedback = desk.check(sketch.graph, lambda: exercise.check(sketch.graph))
        _titled("The DAG", exercise.dag, height=210)
        desk.offer_solution()
    with right:
        sketch.editor(feedback.marks if feedback else PLAIN, height=450)
    return Handover((exercise.dag, sketch.graph), sketch.positions)


def _name_the_test(
    exercise: NameTheTest, desk: Desk, left: DeltaGenerator, right: DeltaGenerator
) -> Handover:
    move = exercise.move
    with left, _task(exercise):
        feedback = desk.choose(exercise.options)
    before, after = right.columns(2)
    with before:
        _titled("Before", move.source)
    with after:
        _titled("After", move.result, feedback.marks if feedback else differences(move.source, move.result))
    return Handover((move.source, move.result), polygon(move.source.nodes, SIZE))


def _reach(exercise: Reach, desk: Desk, left: DeltaGenerator, right: DeltaGenerator) -> Handover:
    made = desk.moves
    graphs = (exercise.start, *(move.result for move in made))
    with left:
        with _task(exercise):
            say(f"{counted(len(made), 'move')} made" + ": " * bool(made), "; ".join(map(str, made)), ".")
            with st.container(horizontal=True):
                for label, kept in (("Undo", made[:-1]), ("Start again", ())):
                    st.button(label, size="small", disabled=not made, on_click=desk.set, args=("moves", kept))
            desk.tell(lambda: exercise.check(made))
        desk.offer_solution()
    with right:
        now, target = st.columns(2)
        with now:
            _titled("Now", graphs[-1], differences(*graphs[-2:]) if made else PLAIN, 270)
        with target:
            _titled("Target", exercise.target, height=270)
        arrived = graphs[-1] == exercise.target
        legal = [] if arrived or len(made) == MAX_MOVES else perlman_moves(graphs[-1])
        end = "You are there." if arrived else "That is far too many moves. Start again."
        say_note(f"{counted(len(legal), 'legal move')} from here:" if legal else end)
        with st.container(horizontal=True, gap="xsmall", key="legal-moves"):
            for k, move in enumerate(legal):
                label = f":small[{move.kind}] {plain(str(move))}"
                longer = ("moves", (*made, move))
                about = f"{move.kind}: {KINDS[move.kind]}"
                st.button(label, key=f"move-{k}", size="small", help=about, on_click=desk.set, args=longer)
    return Handover(graphs, polygon(exercise.start.nodes, SIZE))


def _adjust(exercise: Adjust, desk: Desk, left: DeltaGenerator, right: DeltaGenerator) -> Handover:
    graph, given = exercise.graph, adjusted_for(desk)
    with left:
        with _task(exercise):
            feedback = desk.check(given, lambda: exercise.check(given))
        desk.offer_solution()
    with right:
        sketch = adjusting(
            desk, graph, polygon(graph.nodes, SIZE), 420, feedback.marks if feedback else PLAIN
        )
    return Handover((graph,), sketch.positions)


def _hidden(exercise: Hidden, desk: Desk, left: DeltaGenerator, right: DeltaGenerator) -> Handover:
    sketch = desk.sketch
    with left:
        with _task(exercise, " Make the tests on the right."):
            feedback = desk.check(sketch.graph, lambda: exercise.check(sketch.graph))
        desk.offer_solution()
    drawing, testing = right.columns([48, 52], gap="medium")
    with drawing.container(gap="xsmall"):
        sketch.editor(feedback.marks if feedback else PLAIN, height=450)
    with testing.container(gap="xsmall"):
        _laboratory(exercise, desk)
    return Handover((sketch.graph,), sketch.positions, Simulation(exercise.solution, ROWS, exercise.seed))


def _laboratory(exercise: Hidden, desk: Desk) -> None:
    """Test any statement, and keep a log of those tested."""
    names = exercise.solution.nodes
    with st.container(horizontal=True, gap="xsmall"):
        a = desk.pick("a", "Is this variable", names)
        b = desk.pick("b", "independent of this one", [name for name in names if name != a])
        rest = [name for name in names if name not in (a, b)]
        desk.set("given", [name for name in desk.get("given", rest[:0]) if name in rest])
        given = st.segmented_control("given these?", rest, selection_mode="multi", **desk.widget("given", []))
    statement = Independence(min(a, b), max(a, b), frozenset(given))
    log = (statement, *(s for s in desk.get("log", (statement,)) if s != statement))
    desk.set("log", log)
    data_behind(exercise.score, statement)
    rows = [
        [str(s), signed(weight), f"{'independent' if weight > 0 else 'dependent'} ({strength(weight)})"]
        for s, weight in (weigh(s, exercise.score) for s in log)
    ]
    with st.container(height=195, border=False, key="tests"):
        table(["Your tests", term("Bayes factor", "Log BF"), "Verdict"], rows, lit=[0])
