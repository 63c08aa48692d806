"""The lessons, found by listing the `content` package."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from egviz.errors import EgvizError
from egviz.ui.lessons import content
from egviz.ui.lessons.slide import Slide
from egviz.ui.teaching.handover import Handover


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
