"""Format 1 of what the data folder holds besides workspace files."""

from typing import Literal

from egviz.saved.format1 import Schema
from egviz.saved.handin1 import HandIn


class About(Schema):
    """One piece of work, for the list of recent work. `opening` stands for the files that it began from."""

    format: Literal["egviz work"]
    version: Literal[1]
    name: str
    summary: str
    opening: str


class Progress(Schema):
    """The parts of lessons whose task was done, and the part last seen. Each is a lesson and a number."""

    format: Literal["egviz progress"]
    version: Literal[1]
    done: tuple[tuple[str, int], ...]
    place: tuple[str, int] | None
    homework: tuple[HandIn, ...] = ()
    """The answers so far to each assignment under each name, the latest last."""
