"""What an exercise asks, and its solution, for the screen and for paper."""

import re

from egviz.teaching.exercises.answers import Answer, drawing_in, moves_in
from egviz.teaching.exercises.catalogue import (
    KINDS,
    ROWS,
    Adjust,
    Complete,
    Exercise,
    Hidden,
    NameTheTest,
    Posed,
    Reach,
    Recognise,
)
from egviz.teaching.feedback import braces, edge_list

TITLES = {
    "essential": "Is this graph essential?",
    "complete": "Draw this DAG's essential graph",
    "statement": "Which statement does this move test?",
    "reach": "Reach the target in the fewest moves",
    "hidden": "Find the hidden graph from its data",
    "adjust": "What should be adjusted for?",
}
MARKUP = re.compile(r"(\*[^*]+\*|<[^<>\s][^<>]*>)")
"""*Stars* are bold, and <term> or <words|term> is in the glossary."""


def title_of(exercise: Exercise) -> str:
    return next(TITLES[name] for name, kind in KINDS.items() if isinstance(exercise, kind))


def task_of(exercise: Exercise) -> str:
    """In `MARKUP`."""
    match exercise:
        case Recognise():
            return (
                "An <essential graph> has no <semi-directed cycle>, <chordal> components, no <flag>, and "
                "only <strongly protected> arrows. Which fault does this graph have, if any?"
            )
        case Complete():
            return (
                "Turn into a line every arrow that some <equivalent|Markov equivalent> DAG reverses. Start "
                "from each <immorality>, and see what it forces."
            )
        case NameTheTest(move):
            return (
                f"*{move}*, redirecting any edge that is shown in orange. The new graph is a neighbour in "
                "the <inclusion boundary>, so the <Bayes factor> between the two tests a single "
                "<independence|⫫>. Which?"
            )
        case Reach(solution):
            return (
                "Get from this graph to the target by <Perlman's moves>. It can be done in "
                f"*{len(solution)}*. No move redirects an edge, so you may have to remove one and put it "
                "back."
            )
        case Hidden():
            return (
                f"{ROWS:,} rows were simulated from a hidden graph. Draw what the tests of independence "
                "tell you. Two variables are adjacent if no set makes them independent. If a set that does "
                "leaves out a common neighbour, that neighbour is a <collider>."
            )
        case Adjust(graph):
            return (
                f"You want the total effect of *{graph.roles.exposure[0]}* on *{graph.roles.outcome[0]}*. "
                "Choose an <adjustment set>: close every <back door>, without opening a <collider> or "
                "blocking a <mediator>."
            )


def unmarked(text: str) -> str:
    return MARKUP.sub(lambda found: found[0][1:-1].partition("|")[0], text)


def solution_of(exercise: Posed) -> str:
    match exercise:
        case Complete() | Hidden():
            return edge_list(exercise.solution)
        case Reach():
            return "; then ".join(f"{move} ({move.kind})" for move in exercise.solution)
        case Adjust():
            return braces(exercise.solution)
        case _:
            right = ((label, each.reason) for label, each in exercise.options.items() if each.right)
            return " Or: ".join(f"{label.rstrip('.')}. {reason}".strip() for label, reason in right)


def answer_in_words(answer: Answer, exercise: Posed) -> str:
    match exercise:
        case Complete() | Hidden():
            return edge_list(drawing_in(answer, exercise))
        case Reach():
            return "; then ".join(map(str, moves_in(answer, exercise)))
        case Adjust():
            return braces(answer)
        case _:
            return answer[0]
