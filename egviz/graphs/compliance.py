"""Whether an equivalence class holds a DAG that complies with background knowledge, on bit sets."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from egviz.bits import connected_parts, is_clique, lowest, members, reach, transpose
from egviz.graphs.chordal import perfect_order


@dataclass(frozen=True)
class Rules:
    """The parents of v must include `required[v]`, lie in `may[v]` and number at most `max_parents`."""

    may: tuple[int, ...]
    required: tuple[int, ...]
    max_parents: int

    @cached_property
    def may_point_to(self) -> list[int]:
        """The permitted children of each vertex."""
        return transpose(self.may)

    def allow(self, pa: Sequence[int], nb: Sequence[int], around: int) -> bool:
        """Whether the chain components that meet `around` comply. Each is directed on its own."""
        within = reach(nb, around)
        for v in members(within):
            if pa[v] & ~self.may[v] or self.required[v] & ~(pa[v] | nb[v]):
                return False
        return not self.crowded(pa, nb, within) and not self.undirectable(nb, within)

    def crowded(self, pa: Sequence[int], nb: Sequence[int], within: int) -> int:
        """A clique in which one vertex has too many parents however the lines are directed, or 0."""
        if self.max_parents < len(pa):
            for tau in connected_parts(nb, within):
                room = self.max_parents - pa[lowest(tau)].bit_count()
                if tau.bit_count() > room + 1:
                    for v, earlier in perfect_order(nb, tau):
                        if earlier.bit_count() > room:
                            return earlier | 1 << v
        return 0

    def undirectable(self, nb: Sequence[int], within: int) -> int:
        """What is left after removing, while there is one, a vertex that all its lines may point to.

        A sink's neighbours must be complete, or it would be a new immorality. Removing one never spoils
        another's chance, so the order does not matter (Dor and Tarsi, 1992).
        """
        left = waiting = within
        while waiting:
            v = lowest(waiting)
            waiting ^= 1 << v
            around = nb[v] & left
            if not around & ~self.may[v] and is_clique(nb, around):
                left ^= 1 << v
                waiting |= around
        return left
