"""Downward-closed families of terms, each given by its generators. A term is a bit set of variables."""

from collections.abc import Iterable, Iterator, Sequence

from egviz.bits import listed, members, union

Generators = tuple[int, ...]
"""The maximal terms, in increasing order as integers."""


def maximal(terms: Iterable[int]) -> Generators:
    """The terms that no other contains."""
    kept: list[int] = []
    for term in sorted(set(terms), reverse=True):
        for other in kept:
            if term & other == term:
                break
        else:
            kept.append(term)
    return tuple(reversed(kept))


def holds(generators: Iterable[int], term: int) -> bool:
    return term in map(term.__and__, generators)


def restricted(generators: Iterable[int], variables: int) -> Generators:
    """The generators of the terms that lie within `variables`."""
    return maximal(map(variables.__and__, generators))


def without(generators: Generators, term: int) -> Generators:
    """The generators left when `term` and the terms that contain it are dropped."""
    kept = [g for g in generators if g & term != term]
    return maximal(kept + [g ^ 1 << v for g in generators if g & term == term for v in members(term)])


def joined(cliques: Generators, pair: int, common: int) -> Generators:
    """A graph's cliques once it joins a pair of vertices, which have `common` neighbours."""
    new = [clique | pair for clique in restricted(cliques, common)]
    return tuple(sorted(new + [g for g in cliques if g & ~(common | pair) or not holds(new, g)]))


def subsets(term: int) -> Iterator[int]:
    """The non-empty subsets of a term."""
    subset = term
    while subset:
        yield subset
        subset = (subset - 1) & term


def in_reading_order(terms: Iterable[int]) -> list[int]:
    """Main effects first, then two-way terms, and so on, each in the order of the variables."""
    return sorted(terms, key=lambda term: (term.bit_count(), *members(term)))


def interaction_graph(generators: Iterable[int], variables: int) -> tuple[int, ...]:
    """Each variable's neighbours: those with which it shares a term."""
    nb = [0] * variables
    for generator in generators:
        for v in listed(generator):
            nb[v] |= generator ^ 1 << v
    return tuple(nb)


def dual_generators(generators: Generators, nb: Sequence[int]) -> list[int]:
    """The absent terms all of whose proper subsets are present."""
    duals = []
    for v, neighbours in enumerate(nb):
        earlier = (1 << v) - 1
        duals += [1 << u | 1 << v for u in members(earlier & ~neighbours)]
        # Berge's algorithm: the least sets of earlier neighbours that no generator holds together with v.
        around, least = neighbours & earlier, [0]
        for generator in generators:
            if generator >> v & 1:
                outside = [term for term in least if term & ~generator]
                grown = {
                    term | 1 << u
                    for term in least
                    if not term & ~generator
                    for u in members(around & ~generator)
                }
                grown = {term for term in grown if holds(generators, term)}
                least = outside + [t for t in grown if not any(t & other == other for other in outside)]
        duals += [term | 1 << v for term in least]
    return duals


def exponents(generators: Sequence[int]) -> dict[int, int]:
    """μ(A), the sum of (-1)^|D \\ A| over the terms D ⊇ A, by inclusion and exclusion over the generators.

    For a decomposable model it is 1 on each clique and minus the multiplicity on each separator.
    """
    found: dict[int, int] = {}
    for generator in generators:
        for term, power in list(found.items()):
            if power and (shared := term & generator):
                found[shared] = found.get(shared, 0) - power
        found[generator] = found.get(generator, 0) + 1
    return {term: power for term, power in found.items() if power}


def relabelled(generators: Iterable[int], variables: int) -> Generators:
    """The same terms, with the members of `variables` numbered from 0."""
    place = [0] * variables.bit_length()
    for k, v in enumerate(members(variables)):
        place[v] = 1 << k
    return tuple(union(place, generator) for generator in generators)


def canonical(sizes: Sequence[int], generators: Generators) -> tuple[tuple[int, ...], Generators]:
    """The same model with its variables renumbered, alike for nearly all models that differ only in that.

    Variables are coloured by their sizes, and then by the colours in their generators until that settles. One
    of those that still tie is singled out, and so on.
    """
    terms, colours = [tuple(members(g)) for g in generators], list(sizes)
    while True:
        seen = [sorted(colours[v] for v in term) for term in terms]
        marks = [
            (colour, sorted(held for held, term in zip(seen, terms, strict=True) if v in term))
            for v, colour in enumerate(colours)
        ]
        count, colours = len(set(colours)), list(map(sorted(marks).index, marks))
        if len(set(colours)) == len(colours):
            break
        if len(set(colours)) == count:
            # A colour is a rank, so the one after a shared colour is free.
            colours[colours.index(min(c for c in colours if colours.count(c) > 1))] += 1
    place = [1 << colour for colour in colours]
    shape = tuple(size for _, size in sorted(zip(colours, sizes, strict=True)))
    return shape, tuple(sorted(union(place, g) for g in generators))
