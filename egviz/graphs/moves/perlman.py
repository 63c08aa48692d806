"""Perlman's eight transformations (section 6).

A move is legal iff the edited graph, with nothing redirected, is essential. That is stricter than the paper's
wording of Aβ: in a – d – b with a → c ← b, adding a – b keeps chordality but unprotects both arrows.
"""

from collections.abc import Iterator
from itertools import combinations

from egviz.bits import is_clique, lowest, mask_of, members, reach, union
from egviz.errors import EgvizError
from egviz.graphs.chordal import perfect_order
from egviz.graphs.components import component_masks
from egviz.graphs.conditions import each_violation, require_essential, unprotected_tails
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.moves.move import BlockedMove, Move, Statement

_LINE_KINDS = ("Aα", "Aβ", "Bδ")


def perlman_moves(graph: MixedGraph) -> list[Move]:
    """Every legal move of Perlman's eight kinds from an essential `graph`.

    >>> [(move.kind, str(move)) for move in egviz.perlman_moves(egviz.parse_graph("a -- b"))]
    [('Aα', 'Remove a – b')]
    """
    require_essential(graph)
    return list(each_perlman_move(graph))


def each_perlman_move(graph: MixedGraph) -> Iterator[Move]:
    """The legal moves of a graph known to be essential, one at a time."""
    return Site(graph).moves()


def perlman_moves_at(graph: MixedGraph, first: str, second: str) -> tuple[list[Move], list[BlockedMove]]:
    """The legal and the blocked moves of an essential `graph` on the edge between `first` and `second`.

    >>> [[move.kind for move in moves] for moves in egviz.perlman_moves_at(egviz.FIGURE_1["G"], "b", "c")]
    [[], ['Aα']]
    """
    require_essential(graph)
    a, b = graph.index(first), graph.index(second)
    if a == b:
        raise EgvizError("Choose two different vertices.")
    site = Site(graph)
    tried = [move] if (move := site.line_move(a, b)) else []
    tried += [*site.bundle_moves(site.component[b], 1 << a), *site.bundle_moves(site.component[a], 1 << b)]
    legal = [move for move in tried if site.is_legal(move)]
    blocked = [move for move in tried if move not in legal]
    if not graph.adj[a] >> b & 1:
        blocked += site.unmet_preconditions(a, b)
    return legal, [BlockedMove(m.kind, str(m), m.result, next(each_violation(m.result))) for m in blocked]


def _toggled(move: Move) -> tuple[list[int], list[int], list[int]]:
    """The parents, line neighbours and adjacencies after a move's edit."""
    graph = move.source
    pa, nb, adj = list(graph.pa), list(graph.nb), list(graph.adj)
    for a, b, _ in move.statements:
        adj[a] ^= 1 << b
        adj[b] ^= 1 << a
        if move.kind in _LINE_KINDS:
            nb[a] ^= 1 << b
            nb[b] ^= 1 << a
        else:
            pa[b] ^= 1 << a
    return pa, nb, adj


def _edited(move: Move) -> MixedGraph:
    pa, nb, _ = _toggled(move)
    return MixedGraph(move.source.nodes, tuple(pa), tuple(nb))


class Site:
    """An essential graph with what the preconditions ask about: its components and their order."""

    def __init__(self, graph: MixedGraph) -> None:
        self.graph = graph
        self.components = component_masks(graph)
        self.component = {v: tau for tau in self.components for v in members(tau)}
        self.below = {tau: reach(graph.forward, tau) for tau in self.components}
        self.children = {tau: union(graph.ch, tau) for tau in self.components}
        # Cβ's new arrows protect each other, and a tail that is not among these protects every old one.
        self.near = {
            tau: union(graph.adj, graph.pa[lowest(tau)]) | union(graph.pa, self.children[tau])
            for tau in self.components
        }
        self.singletons = mask_of(lowest(tau) for tau in self.components if tau.bit_count() == 1)
        self.order = {tau: list(perfect_order(graph.nb, tau)) for tau in self.components}

    def moves(self, immoralities: bool = True) -> Iterator[Move]:
        """The legal moves, with or without Cβ, of which n vertices have about n³/2."""
        for a, b in combinations(range(len(self.graph.nodes)), 2):
            if (move := self.line_move(a, b)) and self.is_legal(move):
                yield move
        for tau in self.components:
            yield from filter(self.is_legal, self.bundle_moves(tau, self.graph.everything, immoralities))

    def line_move(self, a: int, b: int) -> Move | None:
        """Aα, Aβ or Bδ, whichever has its precondition met."""
        g = self.graph
        if g.nb[a] >> b & 1:
            return self._line("Aα", a, b)
        if self.component[a] == self.component[b]:
            return self._line("Aβ", a, b)
        # Components with the same parents are never comparable.
        return self._line("Bδ", a, b) if g.pa[a] == g.pa[b] else None

    def bundle_moves(self, tau: int, tails: int, immoralities: bool = True) -> Iterator[Move]:
        """The B and C moves into τ that have a tail among `tails`."""
        g = self.graph
        parents = g.pa[lowest(tau)]
        outside = g.everything & ~parents & ~self.below[tau]
        for a in members(parents & tails):
            yield Move("Bα", g, self._bundle(a, tau, parents ^ 1 << a), _edited)
        for a in members(outside & tails):
            if self.below[self.component[a]] & tau:
                yield Move("Bβ", g, self._bundle(a, tau, parents), _edited)
            elif g.pa[a] != parents:
                yield Move("Bγ", g, self._bundle(a, tau, parents), _edited)
        for kind, pool in (("Cα", parents & self.singletons), ("Cβ", self.new_tails(tau) * immoralities)):
            for tail in members(pool & tails):
                pool ^= 1 << tail
                for other in members(pool & ~g.adj[tail]):
                    yield self.immorality(kind, tau, min(tail, other), max(tail, other))

    def new_tails(self, tau: int) -> int:
        """Cβ takes any two of these that are not adjacent."""
        return self.singletons & ~self.graph.pa[lowest(tau)] & ~self.below[tau]

    def immorality(self, kind: str, tau: int, a: int, b: int) -> Move:
        rest = self.graph.pa[lowest(tau)] & ~(1 << a | 1 << b)
        with_a, alone = self._bundle(b, tau, rest | 1 << a), self._bundle(a, tau, rest)
        return Move(kind, self.graph, with_a + alone if kind == "Cα" else alone + with_a, _edited)

    def unmet_preconditions(self, a: int, b: int) -> Iterator[Move]:
        """The ways to join a and b that no move allows, so that each can be shown with its witness."""
        g = self.graph
        if self.component[a] == self.component[b]:
            return
        if g.pa[a] != g.pa[b]:
            yield self._line("Bδ", a, b)
        for tail, head in ((a, b), (b, a)):
            tau = self.component[head]
            if g.pa[a] == g.pa[b] or (self.below[tau] >> tail & 1 and not g.pa[tail] & tau):
                yield Move(
                    "Bγ" if g.pa[a] == g.pa[b] else "Bβ", g, self._bundle(tail, tau, g.pa[head]), _edited
                )

    def is_legal(self, move: Move) -> bool:
        """The preconditions keep conditions (i) and (iii), so only (ii) and nearby arrows need checking."""
        g = self.graph
        a, b, _ = move.statements[0]
        children = self.children[self.component[b]]
        if move.kind == "Cβ" and ~self.near[self.component[b]] & (1 << a | 1 << move.statements[-1][0]):
            return True
        common = g.nb[a] & g.nb[b]
        if move.kind == "Aα" and not is_clique(g.nb, common):
            return False
        if move.kind == "Aβ" and reach(g.nb, 1 << a, ~common) >> b & 1:
            return False
        heads = g.ch[b] if move.kind in _LINE_KINDS else self.component[b] | children
        pa, nb, adj = _toggled(move)
        return all(next(unprotected_tails(pa, nb, adj, head), None) is None for head in members(heads))

    def _line(self, kind: str, a: int, b: int) -> Move:
        g = self.graph
        return Move(kind, g, ((a, b, g.pa[b] | g.nb[a] & g.nb[b]),), _edited)

    def _bundle(self, a: int, tau: int, other_parents: int) -> tuple[Statement, ...]:
        return tuple([(a, t, other_parents | earlier) for t, earlier in self.order[tau]])
