"""A model's prime components, which are fitted one at a time."""

import math
from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

from egviz.bits import listed, mask_of, members
from egviz.data.table import Table
from egviz.errors import EgvizError, listing
from egviz.families.loglinear.dirichlet import HyperDirichlet
from egviz.families.loglinear.terms import (
    Generators,
    exponents,
    holds,
    interaction_graph,
    relabelled,
    restricted,
)
from egviz.graphs.primes import prime_components

MAX_CELLS = 100_000
MAX_PARAMETERS = 1_500


class TooLarge(EgvizError):
    """A prime component past MAX_CELLS or MAX_PARAMETERS."""


class Component(NamedTuple):
    """A model on a bit set of the variables."""

    variables: int
    generators: Generators

    @property
    def saturated(self) -> bool:
        return len(self.generators) == 1


def decomposition(generators: Generators, sizes: Sequence[int]) -> list[tuple[Component, int]]:
    """The prime components in a perfect order, each with its separator from those before it.

    A model splits only at a separator that is one of its terms. A variable with one level has no parameter,
    and is left out.
    """
    covered = reduce(or_, generators, 0)
    varying = mask_of(v for v in members(covered) if sizes[v] > 1)
    if varying != covered:
        generators = restricted(generators, varying)
    parts: list[tuple[int, int]] = []
    for prime, separator in prime_components(interaction_graph(generators, len(sizes)), varying):
        if holds(generators, separator):
            parts.append((prime, separator))
        else:
            k = next(k for k, (part, _) in enumerate(parts) if separator & part == separator)
            parts[k] = (parts[k][0] | prime, parts[k][1])
    return [
        (Component(part, (part,) if holds(generators, part) else restricted(generators, part)), separator)
        for part, separator in parts
    ]


def dimension(generators: Generators, sizes: Sequence[int]) -> int:
    """d, the number of free parameters."""
    return sum(
        power * (math.prod(sizes[v] for v in members(term)) - 1)
        for term, power in exponents(generators).items()
    )


def require_small(component: Component, table: Table) -> None:
    """Refuse a component that cannot be fitted, before anything is allocated."""
    variables = list(members(component.variables))
    if (cells := table.cells(variables)) > MAX_CELLS:
        count = f"{cells:,}" if cells < 10**18 else f"over 10^{int(math.log10(cells))}"
        problem = f"{count} cells; the limit is {MAX_CELLS:,}"
    elif (
        _most_parameters(component, table) > MAX_PARAMETERS
        and (d := dimension(component.generators, table.sizes)) > MAX_PARAMETERS
    ):
        problem = f"{cells:,} cells and {d:,} parameters; the limit is {MAX_PARAMETERS:,} parameters"
    else:
        return
    names = listing(table.names[v] for v in variables)
    raise TooLarge(f"The prime component on {names} is too large to fit: it has {problem}.")


def _most_parameters(component: Component, table: Table) -> int:
    """A bound that costs far less than `dimension`."""
    return sum(math.prod(map(table.sizes.__getitem__, listed(g))) for g in component.generators)


def posterior_density(component: Component, table: Table, alpha: float) -> HyperDirichlet:
    require_small(component, table)
    counts = table.contingency(list(members(component.variables)))
    return HyperDirichlet(counts + alpha / counts.size, relabelled(component.generators, component.variables))


def fit_seconds(component: Component, sizes: Sequence[int], compiled: bool = False) -> float:
    """A rough time for a fit, which sizes default work without reading the clock."""
    cells = min(math.prod(sizes[v] for v in members(component.variables)), MAX_CELLS)
    d = min(dimension(component.generators, sizes), MAX_PARAMETERS)
    return 1e-3 + 2e-8 * d**2 if compiled else 3e-4 + 4e-7 * cells + 1e-7 * d**2


def tree_seconds(generators: int, parameters: int, cells: int) -> float:
    """The same after a compiled fit, which says how many cells it visited."""
    return 8e-6 * generators + 1e-9 * cells + 1.5e-11 * parameters**3
