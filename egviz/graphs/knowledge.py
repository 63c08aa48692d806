"""Background knowledge: what the user knows about the arrows before looking at the data."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from egviz.bits import connected_parts, is_clique, lowest, mask_of, members, reach, transpose
from egviz.errors import EgvizError, counted, listing, unknown_variables
from egviz.graphs.chordal import perfect_order
from egviz.graphs.essential import completion, essential_graph, meek_closure
from egviz.graphs.mixed import MixedGraph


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
        """What is left after removing, while there is one, a vertex that all its lines may point to."""
        return within & ~mask_of(v for v, _ in self._sinks(nb, within))

    def directed(self, pa: Sequence[int], nb: Sequence[int]) -> list[int]:
        """The parents in a DAG that complies, of an essential graph that is allowed."""
        parents = list(pa)
        for v, around in self._sinks(nb, (1 << len(pa)) - 1):
            parents[v] |= around
        return parents

    def _sinks(self, nb: Sequence[int], within: int) -> Iterator[tuple[int, int]]:
        """Each vertex as it is removed, with the neighbours that are left.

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
                yield v, around


Pair = tuple[str, str]


class Knowledge(BaseModel):
    """Constraints on a DAG, which allow an essential graph if one of its DAGs meets them all.

    :param tiers: Earliest first. No arrow points to an earlier tier; a variable in no tier is free.
    :param closed_tiers: The tiers, counted from 0, that have no edges inside them.
    :param required, forbidden: Arrows as (tail, head). The opposite of a forbidden arrow stays allowed.
    :param forbidden_adjacencies, max_parents: Pairs that no edge may join, and a cap on a vertex's parents.

    >>> egviz.Knowledge(tiers=[["age"], ["job"]]).objection(egviz.parse_graph("sex -> age <- job"))
    'The graph has job → age, but job is in a later tier than age.'
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    tiers: tuple[tuple[str, ...], ...] = ()
    closed_tiers: tuple[int, ...] = ()
    required: tuple[Pair, ...] = ()
    forbidden: tuple[Pair, ...] = ()
    forbidden_adjacencies: tuple[Pair, ...] = ()
    max_parents: int | None = None

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            first = error.errors()[0]
            raise EgvizError(f"The knowledge's {first['loc'][0]} is malformed: {first['msg']}.") from None
        self._check_form()
        self._check_required()

    def __bool__(self) -> bool:
        return bool(self.variables) or self.max_parents is not None

    @property
    def variables(self) -> tuple[str, ...]:
        """The names that the knowledge mentions."""
        groups = (*self.tiers, *self.required, *self.forbidden, *self.forbidden_adjacencies)
        return tuple(dict.fromkeys(name for group in groups for name in group))

    @property
    def summary(self) -> str:
        """How much is known, in a few words."""
        tiers = sum(map(bool, self.tiers))
        rules = len(self.required + self.forbidden + self.forbidden_adjacencies)
        parts = [counted(tiers, "tier")] * bool(tiers) + [counted(rules, "rule")] * bool(rules)
        if self.max_parents is not None:
            parts.append(f"at most {counted(self.max_parents, 'parent')}")
        return ", ".join(parts)

    def check(self, names: Sequence[str]) -> None:
        """Refuse knowledge about a variable that is not among `names`."""
        known = set(names)
        if unknown := [name for name in self.variables if name not in known]:
            raise unknown_variables(unknown, names)

    def simplest(self, names: Sequence[str]) -> MixedGraph:
        """The allowed essential graph with the fewest edges."""
        self.check(names)
        return essential_graph(MixedGraph.build(names, self.required))

    def allows(self, graph: MixedGraph) -> bool:
        """Whether some DAG of an essential graph complies. Variables that it leaves out are isolated."""
        return self.objection(graph) is None

    def objection(self, graph: MixedGraph) -> str | None:
        """Why no DAG of an essential graph complies, in one sentence, or None if one does."""
        for a, b in self.required:
            if a not in graph.nodes or b not in graph.nodes or not graph.edge(a, b):
                return f"The graph has no edge between {a} and {b}, but {a} → {b} is required."
        rules = self.rules(graph.nodes)
        for edge in graph.edges:
            u, v = graph.index(edge.a), graph.index(edge.b)
            if not rules.may[v] >> u & 1 and (edge.directed or not rules.may[u] >> v & 1):
                ends = [(edge.a, edge.b)] if edge.directed else [(edge.a, edge.b), (edge.b, edge.a)]
                reasons = dict.fromkeys(str(self._against(*pair)) for pair in ends)
                return f"The graph has {edge}, but {' and '.join(reasons)}."
        if crowded := rules.crowded(graph.pa, graph.nb, graph.everything):
            names = graph.names(crowded)
            who = names[0] if len(names) == 1 else f"one of {listing(names)}"
            return f"In every DAG of the graph, {who} has more parents than the cap of {self.max_parents}."
        if stuck := rules.undirectable(graph.nb, graph.everything):
            forced = (
                f"{graph.nodes[v]} → {graph.nodes[u]}"
                for v in members(stuck)
                for u in members(graph.nb[v] & stuck & ~rules.may[v])
            )
            return (
                f"The knowledge directs lines as {listing(forced)}, "
                "which no DAG of the graph does: it would take a cycle or a new immorality."
            )
        return None

    def directed(self, graph: MixedGraph) -> MixedGraph:
        """A graph with the arrows that all its complying DAGs share. One without any is left as it is.

        >>> print(egviz.Knowledge(required=[("a", "b")]).directed(egviz.parse_graph("a -- b -- c")))
        a -> b; b -> c
        """
        may = self.rules(graph.nodes).may
        barred = [nb & ~allowed for nb, allowed in zip(graph.nb, may, strict=True)]
        if not any(barred) or self.objection_to(graph) is not None:
            return graph
        tails = transpose(barred)
        pa = tuple(pa | new for pa, new in zip(graph.pa, tails, strict=True))
        nb = tuple(nb & ~(out | into) for nb, out, into in zip(graph.nb, barred, tails, strict=True))
        return meek_closure(MixedGraph(graph.nodes, pa, nb)).with_roles(graph.roles)

    def objection_to(self, graph: MixedGraph) -> str | None:
        """`objection` for a graph as it is drawn, on any of the variables. Its own arrows must comply too."""
        if (essential := completion(graph)) is None:
            return "No DAG fits it."
        known = self.restricted(graph.nodes)
        if objection := known.objection(essential):
            return objection
        may, own = self.rules(graph.nodes).may, sorted(graph.arrows - essential.arrows)
        for a, b in (arrow for arrow in own if not may[graph.index(arrow[1])] >> graph.index(arrow[0]) & 1):
            return f"The arrow {a} → {b} is not allowed."
        together = known.model_copy(update={"required": (*known.required, *own)})
        return (
            "Its arrows leave no way to direct its lines as allowed."
            if own and together.objection(essential)
            else None
        )

    def rules(self, names: Sequence[str]) -> Rules:
        """The knowledge as bit sets over `names`, leaving out what concerns other variables."""
        index = {name: v for v, name in enumerate(names)}
        may, required, later = [(1 << len(names)) - 1] * len(names), [0] * len(names), 0
        for k, tier in reversed(list(enumerate(self.tiers))):
            inside = mask_of(index[name] for name in tier if name in index)
            for v in members(inside):
                may[v] &= ~(later | inside if k in self.closed_tiers else later)
            later |= inside
        opposite = [(b, a) for a, b in (*self.required, *self.forbidden_adjacencies)]
        for a, b in (*self.forbidden, *self.forbidden_adjacencies, *opposite):
            if a in index and b in index:
                may[index[b]] &= ~(1 << index[a])
        for a, b in self.required:
            if a in index and b in index:
                required[index[b]] |= 1 << index[a]
        return Rules(
            tuple(may), tuple(required), len(names) if self.max_parents is None else self.max_parents
        )

    def renamed(self, new_names: Mapping[str, str]) -> Knowledge:
        return self._mapped({name: new_names.get(name, name) for name in self.variables})

    def restricted(self, names: Iterable[str]) -> Knowledge:
        """Only what concerns these variables."""
        return self._mapped({name: name for name in names})

    def _mapped(self, new: Mapping[str, str]) -> Knowledge:
        def pairs(old: Iterable[Pair]) -> list[Pair]:
            return [(new[a], new[b]) for a, b in old if a in new and b in new]

        return Knowledge(
            tiers=[[new[name] for name in tier if name in new] for tier in self.tiers],
            closed_tiers=self.closed_tiers,
            required=pairs(self.required),
            forbidden=pairs(self.forbidden),
            forbidden_adjacencies=pairs(self.forbidden_adjacencies),
            max_parents=self.max_parents,
        )

    def _against(self, a: str, b: str) -> str | None:
        """The clause that rules out a → b, if any does."""
        if (a, b) in self.forbidden_adjacencies or (b, a) in self.forbidden_adjacencies:
            return f"{min(a, b)} and {max(a, b)} may not be adjacent"
        first, second = (next((k for k, t in enumerate(self.tiers) if name in t), None) for name in (a, b))
        if first is not None and second is not None:
            if first > second:
                return f"{a} is in a later tier than {b}"
            if first == second and first in self.closed_tiers:
                return f"tier {first + 1} allows no edges inside it"
        if (a, b) in self.forbidden:
            return f"{a} → {b} is forbidden"
        return f"{b} → {a} is required" if (b, a) in self.required else None

    def _check_form(self) -> None:
        if self.max_parents is not None and self.max_parents < 0:
            raise EgvizError(f"The cap on parents cannot be {self.max_parents}: it must be 0 or more.")
        for k in self.closed_tiers:
            if not 0 <= k < len(self.tiers):
                raise EgvizError(f"closed_tiers has {k}, but the {len(self.tiers)} tiers are counted from 0.")
        for a, b in (*self.required, *self.forbidden, *self.forbidden_adjacencies):
            if a == b:
                raise EgvizError(f"The knowledge has an edge from {a} to itself.")
        home: dict[str, int] = {}
        for k, tier in enumerate(self.tiers, 1):
            for name in tier:
                if home.setdefault(name, k) != k:
                    raise _contradiction(f"{name} is in both tier {home[name]} and tier {k}")

    def _check_required(self) -> None:
        """All else only rules arrows out, so the knowledge is consistent iff the required arrows comply."""
        sorter: TopologicalSorter[str] = TopologicalSorter()
        for a, b in self.required:
            sorter.add(b, a)
        try:
            sorter.prepare()
        except CycleError as error:
            raise _contradiction(f"the required arrows form the cycle {' → '.join(error.args[1])}") from None
        for a, b in self.required:
            if reason := self._against(a, b):
                raise _contradiction(f"{a} → {b} is required, but {reason}")
        for head, count in Counter(b for _, b in dict.fromkeys(self.required)).items():
            if self.max_parents is not None and count > self.max_parents:
                tails = listing(dict.fromkeys(a for a, b in self.required if b == head))
                raise _contradiction(
                    f"{head} must have {tails} as parents, but the cap on parents is {self.max_parents}"
                )


def _contradiction(conflict: str) -> EgvizError:
    return EgvizError(f"The knowledge contradicts itself: {conflict}.")
