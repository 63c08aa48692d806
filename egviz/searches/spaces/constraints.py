"""What background knowledge and explanatory variables ask of an undirected graph."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from egviz.bits import members
from egviz.errors import EgvizError, unknown_variables
from egviz.graphs.mixed import MixedGraph
from egviz.searches.settings import ModelSettings

Adjacency = tuple[int, ...]
"""Each vertex's neighbours, as bit sets."""
Pair = tuple[int, int]

MAX_VARIABLES = 300


@dataclass(frozen=True)
class Constraints:
    """The edges that every model must have, and those that none may have."""

    names: tuple[str, ...]
    explanatory: int
    required: Adjacency
    forbidden: Adjacency

    @classmethod
    def of(cls, names: tuple[str, ...], settings: ModelSettings) -> Constraints:
        """The explanatory block is complete. Of background knowledge, only adjacency has a meaning here."""
        if len(names) > MAX_VARIABLES:
            raise EgvizError(
                f"The data has {len(names):,} variables; a search over undirected graphs takes at most "
                f"{MAX_VARIABLES}. Choose columns, or use the regression search."
            )
        if unknown := [name for name in settings.explanatory if name not in names]:
            raise unknown_variables(unknown, names)
        required = list(combinations(dict.fromkeys(settings.explanatory), 2))
        forbidden: list[tuple[str, str]] = []
        if known := settings.knowledge:
            known.check(names)
            required += known.required
            tier = {name: k for k, group in enumerate(known.tiers) for name in group}
            barred = set(known.forbidden)
            barred |= {(a, b) for a in tier for b in tier if tier[a] > tier[b]}
            forbidden += [*known.forbidden_adjacencies, *((a, b) for a, b in barred if (b, a) in barred)]
            forbidden += [pair for k in known.closed_tiers for pair in combinations(known.tiers[k], 2)]
        must = MixedGraph.build(names, lines=required)
        found = cls(
            names, must.mask(settings.explanatory), must.nb, MixedGraph.build(names, lines=forbidden).nb
        )
        found.check(found.required)
        return found

    def free_pairs(self) -> list[Pair]:
        fixed = [must | never for must, never in zip(self.required, self.forbidden, strict=True)]
        return [(a, b) for a, b in combinations(range(len(fixed)), 2) if not fixed[a] >> b & 1]

    def check(self, nb: Sequence[int]) -> None:
        for a, name in enumerate(self.names):
            for b in members(self.required[a] & ~nb[a]):
                both = self.explanatory >> a & self.explanatory >> b & 1
                reason = "both are explanatory" if both else "the background knowledge requires it"
                raise EgvizError(f"The model must join {name} and {self.names[b]}: {reason}.")
            for b in members(self.forbidden[a] & nb[a]):
                raise EgvizError(
                    f"The model would join {name} and {self.names[b]}, which the knowledge forbids."
                )
