from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from egviz.bits import connected_parts, is_clique
from egviz.errors import EgvizError
from egviz.graphs.primes import maximal_cliques, prime_components, touched_region


def random_graph(seed):
    rng = np.random.default_rng(seed)
    size, density = int(rng.integers(1, 9)), rng.uniform(0.15, 0.7)
    nb = [0] * size
    for a, b in combinations(range(size), 2):
        if rng.random() < density:
            nb = toggled(nb, a, b)
    return nb, (1 << size) - 1


def toggled(nb, a, b):
    return [mask ^ ((v == a) << b | (v == b) << a) for v, mask in enumerate(nb)]


def maximal(sets):
    return sorted(s for s in sets if not any(s != t and s & t == s for t in sets))


def test_primes_and_cliques_match_their_definitions():
    for nb, everything in map(random_graph, range(150)):
        subsets = range(1, everything + 1)
        complete = [s for s in subsets if is_clique(nb, s)]
        unsplit = [
            s for s in subsets if all(len(list(connected_parts(nb, s & ~c))) <= 1 for c in [0, *complete])
        ]
        found = prime_components(nb, everything)
        assert sorted(prime for prime, _ in found) == maximal(unsplit)
        assert maximal_cliques(nb, everything) == maximal(complete)
        seen = 0
        for prime, separator in found:
            assert separator == prime & seen and is_clique(nb, separator)
            seen |= prime


def test_a_graph_with_a_million_cliques_is_refused():
    everything = (1 << 40) - 1
    with pytest.raises(EgvizError, match="too many overlapping cliques"):
        maximal_cliques([everything & ~(1 << v | 1 << (v ^ 1)) for v in range(40)], everything)


def change(nb, after, within):
    """The prime components gained and lost, each with its edges, net of the separators."""
    net = Counter()
    for graph, sign in ((after, 1), (nb, -1)):
        for pair in prime_components(graph, within):
            for mask, power in zip(pair, (sign, -sign), strict=True):
                net[mask, tuple(row & mask for v, row in enumerate(graph) if mask >> v & 1)] += power
    return {term: power for term, power in net.items() if power and term[0]}


def test_a_toggle_changes_nothing_outside_its_region():
    for nb, everything in map(random_graph, range(300)):
        primes = prime_components(nb, everything)
        for a, b in combinations(range(len(nb)), 2):
            after = toggled(nb, a, b)
            assert change(nb, after, touched_region(primes, a, b)) == change(nb, after, everything)


def test_the_region_leaves_out_what_hangs_off_the_path():
    path = [0b10, 0b101, 0b1010, 0b10100, 0b101000, 0b10000, 0]
    primes = prime_components(path, 0b1111111)
    assert touched_region(primes, 1, 4) == 0b11110
    assert touched_region(primes, 2, 6) == 0b1000100
