"""The members of small bit sets, remembered. A search walks over the same few neighbourhoods many times."""

from egviz.bits import members

MOST_SETS, MOST_MEMBERS = 20_000, 32


class _Listed(dict[int, tuple[int, ...]]):
    def __missing__(self, mask: int) -> tuple[int, ...]:
        vertices = tuple(members(mask))
        if len(vertices) <= MOST_MEMBERS:
            if len(self) >= MOST_SETS:
                self.clear()
            self[mask] = vertices
        return vertices


listed = _Listed().__getitem__
"""`members` as a tuple. A set that has been seen before costs no Python call."""
