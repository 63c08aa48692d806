"""A memory of fitted parts that cannot grow without end."""

from typing import Any, TypeVar

K = TypeVar("K")
V = TypeVar("V")


class BoundedCache(dict[K, V]):
    """It forgets everything when it is full, so a hit costs no more than a dict's."""

    def __init__(self, limit: int) -> None:
        self.limit = limit

    def __setitem__(self, key: K, value: V) -> None:
        if len(self) >= self.limit:
            self.clear()
        super().__setitem__(key, value)

    def __reduce__(self) -> tuple[Any, ...]:
        # A worker refills the cache faster than it could receive it.
        return BoundedCache, (self.limit,)
