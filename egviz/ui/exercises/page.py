"""Choose an exercise, or arrive at one by its link. The question is on the left, the graph on the right."""

import secrets

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from egviz.errors import counted
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.moves.move import KINDS, Move
from egviz.graphs.moves.perlman import perlman_moves
from egviz.graphs.separation import Independence
from egviz.plots.atlas import polygon
from egviz.plots.marks import PLAIN, Marks, differences
from egviz.scores.comparison import strength
from egviz.teaching.exercises.catalogue import (
    MAX_SEED,
    ROWS,
    VERTICES,
    Adjust,
    Assignment,
    Complete,
    Exercise,
    Hidden,
    NameTheTest,
    Reach,
    Recognise,
)
from egviz.teaching.feedback import braces, edge_list, signed
from egviz.teaching.independence import weigh
from egviz.ui.data_bar import projector_toggle
from egviz.ui.evidence import data_behind
from egviz.ui.memory import Address, Memory
from egviz.ui.teaching.adjusting import adjusted_for, adjusting
from egviz.ui.teaching.handover import Handover
from egviz.ui.teaching.prose import checked, load_style, multiple_choice, prose, show_feedback, table
from egviz.ui.teaching.sketch import Sketch
from egviz.ui.widgets import picture, plain, say, say_answer, say_note, term
from egviz.workspace.dataset import Simulation

_FIELDS = ("kind", "vertices", "seed")
TITLES = {
    "essential": "Is this graph essential?",
    "complete": "Draw this DAG's essential graph",
    "statement": "Which statement does this move test?",
    "reach": "Reach the target in the fewest moves",
    "hidden": "Find the hidden graph from its data",
    "adjust": "What should be adjusted for?",
}
_SIZE = 1.6


def page() -> None:
    load_style()
    memory, first = Memory("exercises"), Assignment()

    def assign(assignment: Assignment) -> None:
        for name in _FIELDS:
            memory.set(name, getattr(assignment, name))

    address = Address(_FIELDS, lambda query: assign(Assignment.from_query(query)))
    bar = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
    with bar:
        st.selectbox(
            "Exercise",
            TITLES,
            format_func=TITLES.__getitem__,
            label_visibility="collapsed",
            width=300,
            **memory.widget("kind", first.kind),
        )
        vertices = memory.pick("vertices", "Vertices", VERTICES, show="{} vertices".format, labelled=False)
        st.caption("Seed", width="content")
        seed = st.number_input(
            "Seed", 0, MAX_SEED, label_visibility="collapsed", width=130, **memory.widget("seed", first.seed)
        )
        st.button(
            "Another",
            icon=":material/casino:",
            on_click=lambda: memory.set("seed", secrets.randbelow(MAX_SEED + 1)),
        )
        st.space("stretch")
    assignment = Assignment(memory.get("kind", first.kind), vertices, seed)
    handover = _show_exercise(assignment.exercise, Memory(f"exercise-{assignment.kind}", assignment))
    with bar:
        handover.button("From an exercise")
        address.show(assignment.query, "exercise")
        projector_toggle()


def _show_exercise(exercise: Exercise, memory: Memory) -> Handover:
    left, right = st.columns([36, 64], gap="medium")
    sides = left.container(gap="xsmall"), right.container(gap="xsmall", key="stage")
    match exercise:
        case Recognise():
            return _recognise(exercise, memory, *sides)
        case Complete():
            return _complete(exercise, memory, *sides)
        case NameTheTest():
            return _name_the_test(exercise, memory, *sides)
        case Reach():
            return _reach(exercise, memory, *sides)
        case Hidden():
            return _hidden(exercise, memory, *sides)
        case Adjust():
            return _adjust(exercise, memory, *sides)


def _task(kind: str, text: str) -> DeltaGenerator:
    with st.container(key="idea", gap="xsmall"):
        say_answer(TITLES[kind])
        prose(text)
    return st.container(key="task", gap="xsmall")


def _titled(title: str, graph: MixedGraph, marks: Marks = PLAIN, height: int = 330) -> None:
    with st.container(border=True, gap="xxsmall"):
        prose(f"*{title}*")
        picture(graph, polygon(graph.nodes, _SIZE), marks, height)


def _solution(text: str) -> None:
    with st.popover("Show a solution", type="tertiary", key="solution"):
        say(text)


def _recognise(exercise: Recognise, memory: Memory, left: DeltaGenerator, right: DeltaGenerator) -> Handover:
    graph = exercise.graph
    text = (
        "An <essential graph> has no <semi-directed cycle>, <chordal> components, no <flag>, and only "
        "<strongly protected> arrows. Which fault does this graph have, if any?"
    )
    with left, _task("essential", text):
        feedback = multiple_choice(memory, exercise.options)
    with right:
        _titled(edge_list(graph), graph, feedback.marks if feedback else Marks(shaded=()), 420)
    return Handover((graph,), polygon(graph.nodes, _SIZE))


def _complete(exercise: Complete, memory: Memory, left: DeltaGenerator, right: DeltaGenerator) -> Handover:
    sketch = Sketch(memory, exercise.dag, polygon(exercise.dag.nodes, _SIZE))
    text = (
        "Turn into a line every arrow that some <equivalent|Markov equivalent> DAG reverses. Start from "
        "each <immorality>, and see what it forces. Draw with the *Line* tool, or edit the text."
    )
    with left:
        with _task("complete", text):
            feedback = checked(memory, sketch.graph, lambda: exercise.check(sketch.graph))
        _titled("The DAG", exercise.dag, height=210)
        _solution(edge_list(exercise.solution))
    with right:
        sketch.editor(feedback.marks if feedback else PLAIN, height=450)
    return Handover((exercise.dag, sketch.graph), sketch.positions)


def _name_the_test(
    exercise: NameTheTest, memory: Memory, left: DeltaGenerator, right: DeltaGenerator
) -> Handover:
    move = exercise.move
    text = (
        f"*{move}*, redirecting any edge that is shown in orange. The new graph is a neighbour in the "
        "<inclusion boundary>, so the <Bayes factor> between the two tests a single <independence|⫫>. Which?"
    )
    with left, _task("statement", text):
        feedback = multiple_choice(memory, exercise.options)
    before, after = right.columns(2)
    with before:
        _titled("Before", move.source)
    with after:
        _titled("After", move.result, feedback.marks if feedback else differences(move.source, move.result))
    return Handover((move.source, move.result), polygon(move.source.nodes, _SIZE))


def _reach(exercise: Reach, memory: Memory, left: DeltaGenerator, right: DeltaGenerator) -> Handover:
    made: tuple[Move, ...] = memory.get("moves", ())
    graphs = (exercise.start, *(move.result for move in made))
    text = (
        f"Get from this graph to the target by <Perlman's moves>. It can be done in *{len(exercise.solution)}"
        "*. No move redirects an edge, so you may have to remove one and put it back."
    )
    with left:
        with _task("reach", text):
            say(f"{counted(len(made), 'move')} made" + ": " * bool(made), "; ".join(map(str, made)), ".")
            with st.container(horizontal=True):
                for label, kept in (("Undo", made[:-1]), ("Start again", ())):
                    st.button(
                        label, size="small", disabled=not made, on_click=memory.set, args=("moves", kept)
                    )
            show_feedback(exercise.check(made))
        _solution("; then ".join(f"{move} ({move.kind})" for move in exercise.solution))
    with right:
        now, target = st.columns(2)
        with now:
            _titled("Now", graphs[-1], differences(*graphs[-2:]) if made else PLAIN, 270)
        with target:
            _titled("Target", exercise.target, height=270)
        legal = perlman_moves(graphs[-1]) if graphs[-1] != exercise.target else []
        say_note(f"{counted(len(legal), 'legal move')} from here:" if legal else "You are there.")
        with st.container(horizontal=True, gap="xsmall", key="legal-moves"):
            for k, move in enumerate(legal):
                label = f":small[{move.kind}] {plain(str(move))}"
                longer = ("moves", (*made, move))
                about = f"{move.kind}: {KINDS[move.kind]}"
                st.button(label, key=f"move-{k}", size="small", help=about, on_click=memory.set, args=longer)
    return Handover(graphs, polygon(exercise.start.nodes, _SIZE))


def _adjust(exercise: Adjust, memory: Memory, left: DeltaGenerator, right: DeltaGenerator) -> Handover:
    graph, given = exercise.graph, adjusted_for(memory)
    text = (
        f"You want the total effect of *{graph.roles.exposure[0]}* on *{graph.roles.outcome[0]}*. Choose an "
        "<adjustment set>: close every <back door>, without opening a <collider> or blocking a <mediator>."
    )
    with left:
        with _task("adjust", text):
            feedback = checked(memory, given, lambda: exercise.check(given))
        _solution(braces(exercise.solution))
    with right:
        sketch = adjusting(
            memory, graph, polygon(graph.nodes, _SIZE), 420, feedback.marks if feedback else PLAIN
        )
    return Handover((graph,), sketch.positions)


def _hidden(exercise: Hidden, memory: Memory, left: DeltaGenerator, right: DeltaGenerator) -> Handover:
    names = exercise.solution.nodes
    sketch = Sketch(memory, MixedGraph.build(names), polygon(names, _SIZE))
    text = (
        f"{ROWS:,} rows were simulated from a hidden graph. Test independences on the right, and draw what "
        "they tell you. Two variables are adjacent if no set makes them independent. If a set that does "
        "leaves out a common neighbour, that neighbour is a <collider>."
    )
    with left:
        with _task("hidden", text):
            feedback = checked(memory, sketch.graph, lambda: exercise.check(sketch.graph))
        _solution(edge_list(exercise.solution))
    drawing, testing = right.columns([48, 52], gap="medium")
    with drawing.container(gap="xsmall"):
        sketch.editor(feedback.marks if feedback else PLAIN, height=450)
    with testing.container(gap="xsmall"):
        _laboratory(exercise, memory)
    return Handover((sketch.graph,), sketch.positions, Simulation(exercise.solution, ROWS, exercise.seed))


def _laboratory(exercise: Hidden, memory: Memory) -> None:
    """Test any statement, and keep a log of those tested."""
    names = exercise.solution.nodes
    with st.container(horizontal=True, gap="xsmall"):
        a = memory.pick("a", "Is this variable", names)
        b = memory.pick("b", "independent of this one", [name for name in names if name != a])
        rest = [name for name in names if name not in (a, b)]
        memory.set("given", [name for name in memory.get("given", rest[:0]) if name in rest])
        given = st.segmented_control(
            "given these?", rest, selection_mode="multi", **memory.widget("given", [])
        )
    statement = Independence(min(a, b), max(a, b), frozenset(given))
    log = (statement, *(s for s in memory.get("log", (statement,)) if s != statement))
    memory.set("log", log)
    data_behind(exercise.score, statement)
    rows = [
        [str(s), signed(weight), f"{'independent' if weight > 0 else 'dependent'} ({strength(weight)})"]
        for s, weight in (weigh(s, exercise.score) for s in log)
    ]
    with st.container(height=195, border=False, key="tests"):
        table(["Your tests", term("Bayes factor", "Log BF"), "Verdict"], rows, lit=[0])
