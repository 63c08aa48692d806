"""A course or an assignment as one HTML file to print."""

from typing import NamedTuple

from markupsafe import Markup

from egviz.assets import asset, rendered
from egviz.graphs.mixed import MixedGraph
from egviz.plots.atlas import polygon
from egviz.plots.marks import Marks, differences
from egviz.plots.svg import graph_svg
from egviz.teaching.course.homework import Paper
from egviz.teaching.course.material import Page, Question
from egviz.teaching.exercises.answers import first_drawing
from egviz.teaching.exercises.catalogue import (
    Adjust,
    Choice,
    Complete,
    Exercise,
    Hidden,
    NameTheTest,
    Reach,
    Recognise,
)
from egviz.teaching.exercises.wording import TITLES, solution_of, task_of, title_of, unmarked
from egviz.teaching.feedback import signed
from egviz.teaching.independence import every_statement, weigh

UNSHADED = Marks(shaded=())


class Printed(NamedTuple):
    """What stands under a question's heading and prose. `figures` are by caption."""

    task: str = ""
    figures: tuple[tuple[str, Markup], ...] = ()
    options: tuple[str, ...] = ()
    tests: tuple[tuple[str, str], ...] = ()
    solution: str = ""


def handout(paper: Paper, solutions: bool = False) -> str:
    """It has no script and fetches nothing. Without `solutions`, they are nowhere in it."""

    def printed(page: Page, question: Question) -> Printed:
        if not isinstance(question.task, Choice) and paper.course.homework and not paper.student:
            return Printed(f"{_sentence(TITLES[question.task.kind])} Each student is set their own.")
        exercise = paper.exercise(question)
        if isinstance(exercise, Choice):
            own = question.graph is not page.graph and question.graph
            found = Printed("", (("", _picture(own)),) if own else (), tuple(exercise.options))
        else:
            found = _exercise(exercise)
        return found._replace(solution=solution_of(exercise)) if solutions else found

    return rendered(
        "teaching/course/handout.html",
        font=Markup(asset("plots/independence.css")),
        course=paper.course,
        student=paper.student,
        solutions=solutions,
        printed=printed,
        picture=_picture,
    )


def _sentence(title: str) -> str:
    return title if title.endswith("?") else f"{title}."


def _picture(graph: MixedGraph) -> Markup:
    return Markup(graph_svg(graph, marks=UNSHADED))


def _exercise(exercise: Exercise) -> Printed:
    def figure(caption: str, graph: MixedGraph, marks: Marks = UNSHADED) -> tuple[str, Markup]:
        return caption, Markup(graph_svg(graph, polygon(graph.nodes, 1.3), marks))

    found = Printed(f"{_sentence(title_of(exercise))} {unmarked(task_of(exercise))}")
    match exercise:
        case Recognise(graph):
            return found._replace(figures=(figure("", graph),), options=tuple(exercise.options))
        case Complete(dag):
            blank = MixedGraph.build(dag.nodes)
            return found._replace(figures=(figure("The DAG", dag), figure("Your answer", blank)))
        case NameTheTest(move):
            after = figure("After", move.result, differences(move.source, move.result))
            return found._replace(
                figures=(figure("Before", move.source), after), options=tuple(exercise.options)
            )
        case Reach():
            return found._replace(
                figures=(figure("Start", exercise.start), figure("Target", exercise.target))
            )
        case Hidden():
            blank = first_drawing(exercise)
            tests = (weigh(statement, exercise.score) for statement in every_statement(blank.nodes))
            rows = tuple((str(statement), signed(weight)) for statement, weight in tests)
            return found._replace(figures=(figure("Your answer", blank),), tests=rows)
        case Adjust(graph):
            return found._replace(figures=(figure("", graph),))
