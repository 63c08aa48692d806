"""Version 1 of the file that a student hands in. It holds no mark, no seed and no question."""

from typing import Annotated, Literal

from pydantic import Field

from egviz.saved.format1 import Schema

MAX_MOVES = 50
Text = Annotated[str, Field(max_length=1000)]


class Given(Schema):
    """`question` is a digest of what was asked. `number` is only for whoever reads the file."""

    number: int
    question: Text
    answer: Annotated[tuple[Text, ...], Field(max_length=MAX_MOVES)]


class HandIn(Schema):
    """`assignment` is its title, and `student` is as it was typed."""

    format: Literal["egviz hand-in"]
    version: Literal[1]
    assignment: Text
    student: Text
    answers: tuple[Given, ...]
