"""The one cache that cannot grow without end."""

from collections.abc import Callable
from typing import Any, TypeVar

K = TypeVar("K")
V = TypeVar("V")


class BoundedCache(dict[K, V]):
    """It forgets everything when it is full, so a hit costs no more than a dict's.

    It calls `compute`, if it has one, for a key that it lacks. `weigh` gives a value's share of the `limit`.
    """

    def __init__(
        self, limit: int, compute: Callable[[K], V] | None = None, weigh: Callable[[V], int] | None = None
    ) -> None:
        self.limit, self._compute, self._weigh, self._held = limit, compute, weigh, 0

    def __setitem__(self, key: K, value: V) -> None:
        if self._held >= self.limit:
            self.clear()
            self._held = 0
        self._held += self._weigh(value) if self._weigh else 1
        dict.__setitem__(self, key, value)

    def __missing__(self, key: K) -> V:
        if self._compute is None:
            raise KeyError(key)
        value = self[key] = self._compute(key)
        return value

    def __reduce__(self) -> tuple[Any, ...]:
        # A worker refills the cache faster than it could receive it.
        return BoundedCache, (self.limit, self._compute, self._weigh)
