"""Equation (19): a graph's marginal likelihood is a product of subset marginals, f(D|G) = ∏ f(D_A)^e(A).

The exponent map e identifies the equivalence class. Subsets are bit sets, and the empty set is left out
because its marginal is 1.
"""

from collections import Counter
from collections.abc import Iterable

from egviz.bits import lowest
from egviz.graphs.chordal import perfect_cliques
from egviz.graphs.components import component_masks
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.moves.move import Statement

Exponents = dict[int, int]


def graph_exponents(graph: MixedGraph) -> Exponents:
    """The exponents of an essential graph, from its components, cliques and separators."""
    exponents: Counter[int] = Counter()
    for tau in component_masks(graph):
        parents = graph.pa[lowest(tau)]
        # The first clique's separator is empty, which supplies the factor 1 / f(pa(τ)).
        for clique, separator in perfect_cliques(graph.nb, tau):
            exponents[clique | parents] += 1
            exponents[separator | parents] -= 1
    return _cancelled(exponents)


def ratio(numerator: Exponents, denominator: Exponents) -> Exponents:
    exponents = Counter(numerator)
    exponents.subtract(denominator)
    return _cancelled(exponents)


def statement_exponents(statements: Iterable[Statement]) -> Exponents:
    """Asserting a ⫫ b | S multiplies the marginal likelihood by f(aS) f(bS) / (f(S) f(abS))."""
    exponents: Counter[int] = Counter()
    for a, b, given in statements:
        exponents.update((given | 1 << a, given | 1 << b))
        exponents.subtract((given, given | 1 << a | 1 << b))
    return _cancelled(exponents)


def _cancelled(exponents: Counter[int]) -> Exponents:
    return {subset: power for subset, power in exponents.items() if subset and power}
