"""Splitting an undirected graph at its complete separators.

A graph is given as each vertex's neighbours and the bit set to work inside. Conjugate priors are strong hyper
Markov, so a normalising constant is a product over the prime components divided by one over the separators.
"""

from collections.abc import Iterator, Sequence

from egviz.bits import is_clique, lowest, members, reach, union
from egviz.errors import EgvizError

MAX_CLIQUES = 10_000


def prime_components(nb: Sequence[int], within: int) -> list[tuple[int, int]]:
    """The maximal prime subgraphs in a perfect order, each with its separator from those before it.

    A separator is complete, and is empty where a connected component starts. The prime components of a
    chordal graph are its cliques. The method is that of Berry, Pogorelcnik and Simonet (2010).

    >>> square_with_tail = [0b01010, 0b00101, 0b01010, 0b10101, 0b01000]
    >>> [(bin(prime), bin(separator)) for prime, separator in prime_components(square_with_tail, 0b11111)]
    [('0b1111', '0b0'), ('0b11000', '0b1000')]
    """
    found = []
    for v, separator in reversed(list(_minimal_separators(nb, within))):
        if is_clique(nb, separator):
            side = reach(nb, 1 << v, within & ~separator)
            found.append((side | separator, separator))
            within ^= side
    return found[::-1]


def _minimal_separators(nb: Sequence[int], within: int) -> Iterator[tuple[int, int]]:
    """MCS-M: each vertex that starts a clique of a minimal triangulation, with that clique's separator."""
    earlier = [0] * len(nb)
    by_count = [within]  # by_count[k]: the unnumbered vertices with k earlier neighbours in the triangulation
    previous = 0
    while within:
        while not by_count[-1]:
            by_count.pop()
        count, v = len(by_count) - 1, lowest(by_count[-1])
        if count <= previous:
            yield v, earlier[v]
        previous = count
        within ^= 1 << v
        by_count[-1] ^= 1 << v
        # v is joined to every vertex that it reaches through vertices of a lower count.
        touched, passable, raised = nb[v], 0, 0
        for k, level in enumerate(by_count):
            joined = touched & level
            by_count[k] = level ^ joined | raised
            raised = frontier = joined
            passable |= level
            while frontier:
                passable ^= frontier
                touched |= union(nb, frontier)
                frontier = touched & passable
            for u in members(joined):
                earlier[u] |= 1 << v
        by_count.append(raised)


def touched_region(primes: Sequence[tuple[int, int]], a: int, b: int) -> int:
    """The union of the prime components that toggling the edge a – b merges or splits.

    The rest of the graph hangs on the region by complete separators with or without the edge, so its share
    of the score cancels. `primes` is what `prime_components` gave for the graph before the toggle.
    """
    ends = 1 << a | 1 << b
    region = 0
    for prime, _ in primes:
        if prime & ends == ends:
            region |= prime
    if region:
        return region
    # Walk each end up the junction tree, from the last component to the first, until one holds both.
    from_a, from_b, region = 1 << a, 1 << b, ends
    for prime, separator in reversed(primes):
        own = prime & ~separator
        if (from_a | from_b) & own:
            region |= prime
            if not (from_a | from_b) & ~prime:
                break
            if not separator:
                return ends
            if from_a & own:
                from_a = separator
            else:
                from_b = separator
    return region


def maximal_cliques(nb: Sequence[int], within: int) -> list[int]:
    """The maximal complete sets, by Bron and Kerbosch's algorithm with a pivot."""
    cliques = []
    stack = [(0, within, 0)] if within else []
    while stack:
        clique, candidates, excluded = stack.pop()
        if not candidates | excluded:
            cliques.append(clique)
            if len(cliques) > MAX_CLIQUES:
                raise too_many_cliques()
            continue
        for v in members(candidates & ~nb[pivot(nb, candidates | excluded, candidates)]):
            stack.append((clique | 1 << v, candidates & nb[v], excluded & nb[v]))
            candidates ^= 1 << v
            excluded |= 1 << v
    return sorted(cliques)


def too_many_cliques() -> EgvizError:
    return EgvizError(f"The graph has too many overlapping cliques; the limit is about {MAX_CLIQUES:,}.")


def pivot(nb: Sequence[int], among: int, candidates: int) -> int:
    """The vertex of `among` with the most neighbours in `candidates`."""
    return max(members(among), key=lambda v: (nb[v] & candidates).bit_count())
