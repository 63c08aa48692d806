"""Random draws that no version of Python can change."""

from collections.abc import Sequence
from hashlib import sha256
from typing import Protocol, TypeVar

T = TypeVar("T")


class Draws(Protocol):
    """All that a generator of exercises may ask of `random.Random`."""

    def random(self) -> float: ...
    def randrange(self, stop: int, /) -> int: ...
    def choice(self, items: Sequence[T], /) -> T: ...
    def sample(self, items: Sequence[T], count: int, /) -> list[T]: ...


class Dice:
    """A chain of SHA-256 digests. Python promises nothing of `Random.choice` or `sample` across versions."""

    def __init__(self, seed: str) -> None:
        self._state = seed.encode()

    def randrange(self, stop: int, /) -> int:
        self._state = sha256(self._state).digest()
        return int.from_bytes(self._state) % stop

    def random(self) -> float:
        return self.randrange(2**53) / 2**53

    def choice(self, items: Sequence[T], /) -> T:
        return items[self.randrange(len(items))]

    def sample(self, items: Sequence[T], count: int, /) -> list[T]:
        left = list(items)
        return [left.pop(self.randrange(len(left))) for _ in range(count)]
