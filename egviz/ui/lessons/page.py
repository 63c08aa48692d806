"""The lessons in the `content` package, the bar that leads through them, and the part on screen."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pkgutil import iter_modules

import streamlit as st

from egviz.errors import EgvizError
from egviz.ui.data_bar import projector_toggle
from egviz.ui.lessons import content
from egviz.ui.lessons.slide import Slide
from egviz.ui.memory import Address, Memory, clicker
from egviz.ui.session import session
from egviz.ui.teaching.handover import Handover
from egviz.ui.teaching.prose import load_style
from egviz.ui.widgets import say_note

Place = tuple[str, int]


@dataclass(frozen=True)
class Lesson:
    number: int
    title: str
    parts: Mapping[str, Callable[[Slide], Handover]]


@cache
def lessons() -> dict[str, Lesson]:
    """By the name that a link uses, in order."""
    found = {}
    for number, file in enumerate(sorted(module.name for module in iter_modules(content.__path__)), 1):
        module = import_module(f"{content.__name__}.{file}")
        found[file.partition("_")[2]] = Lesson(number, module.TITLE, module.PARTS)
    return found


def place_of(query: Mapping[str, str]) -> tuple[str, int]:
    """The lesson, by name or number, and the part that a link asks for."""
    names = {key: name for name, lesson in lessons().items() for key in (name, str(lesson.number))}
    asked = query.get("lesson", "1").strip().lower()
    if asked not in names:
        raise EgvizError(f"There is no lesson named {asked[:40]}. The lessons are {', '.join(lessons())}.")
    count, part = len(lessons()[names[asked]].parts), query.get("part", "1").strip()
    if part not in map(str, range(1, count + 1)):
        raise EgvizError(f"That lesson has parts 1 to {count}, and no part {part[:40]}.")
    return names[asked], int(part)


def page() -> None:
    load_style()
    memory = Memory("lessons")
    places = [(name, k + 1) for name, lesson in lessons().items() for k in range(len(lesson.parts))]
    browser = session().browser
    progress = browser.progress
    start = progress.place if progress.place in places else places[0]

    def go(place: Place) -> None:
        memory.set("lesson", place[0])
        memory.set(f"part-of-{place[0]}", place[1])

    address = Address(("lesson", "part"), lambda query: go(place_of(query)))
    bar = st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="lesson-bar")
    name = memory.get("lesson", start[0])
    lesson, part = lessons()[name], memory.get(f"part-of-{name}", start[1] if name == start[0] else 1)
    titles, at = list(lesson.parts), places.index((name, part))
    slide = Slide(f"{name}-{part}")
    handover = lesson.parts[titles[part - 1]](slide)
    done = {*progress.done, *[(name, part)] * bool(slide.feedback and slide.feedback.right)}
    if (done, (name, part)) != ({*progress.done}, start):
        browser.progress = progress.model_copy(update={"done": tuple(sorted(done)), "place": (name, part)})
    with slide.foot:
        say_note(
            f"{len(done)} of the {len(places)} tasks done", ", including this one" * ((name, part) in done)
        )
    with bar:
        # These come first so that they stay under the pointer.
        clicker("lesson", at, len(places) - 1, lambda to: go(places[to]))
        st.selectbox(
            "Lesson",
            lessons(),
            format_func=lambda key: f"{lessons()[key].number}. {lessons()[key].title}",
            label_visibility="collapsed",
            width=310,
            **memory.widget("lesson", name),
        )
        parts = {k: title + " ✓" * ((name, k) in done) for k, title in enumerate(titles, 1)}
        memory.pick(f"part-of-{name}", "Part", parts, show=parts.__getitem__, labelled=False)
        st.space("stretch")
        handover.button(f"From lesson {lesson.number}")
        address.show({"lesson": name, "part": str(part)}, "lesson")
        projector_toggle()
