"""The kinds of exercise, and the three values that reproduce one."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from random import Random
from typing import Self

from egviz.errors import EgvizError
from egviz.teaching.exercises.kinds import Complete, Hidden, NameTheTest, Reach, Recognise

Exercise = Recognise | Complete | NameTheTest | Reach | Hidden

KINDS: dict[str, type[Exercise]] = {
    "essential": Recognise,
    "complete": Complete,
    "statement": NameTheTest,
    "reach": Reach,
    "hidden": Hidden,
}
VERTICES = (4, 5)
MAX_SEED = 999_999


@dataclass(frozen=True)
class Assignment:
    """Equal assignments give the same exercise, for everyone."""

    kind: str = "essential"
    vertices: int = 4
    seed: int = 1

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise EgvizError(f"There is no exercise named {self.kind[:40]}. They are {', '.join(KINDS)}.")
        if self.vertices not in VERTICES:
            raise EgvizError(f"An exercise has 4 or 5 vertices, not {self.vertices}.")
        if not 0 <= self.seed <= MAX_SEED:
            raise EgvizError(f"The seed must lie between 0 and {MAX_SEED:,}, not {self.seed}.")

    @classmethod
    def from_query(cls, query: Mapping[str, str]) -> Self:
        """From a link's parameters. One that is left out takes its default."""
        numbers = {name: query[name].strip() for name in ("vertices", "seed") if name in query}
        for name, text in numbers.items():
            if not re.fullmatch(r"-?[0-9]{1,18}", text):
                raise EgvizError(f'The link gives "{text[:40]}" for {name}, which must be a whole number.')
        kind = query.get("kind", cls.kind).strip().lower()
        return cls(kind, **{name: int(text) for name, text in numbers.items()})

    @property
    def query(self) -> dict[str, str]:
        return {"kind": self.kind, "vertices": str(self.vertices), "seed": str(self.seed)}

    @property
    def exercise(self) -> Exercise:
        return _generated(self)


@lru_cache(maxsize=64)
def _generated(assignment: Assignment) -> Exercise:
    rng = Random(" ".join(assignment.query.values()))
    return KINDS[assignment.kind].generate(rng, assignment.vertices)
