"""What the user has asked of a graph, besides what its roles say. The report and the script answer it."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass, replace

from egviz.graphs.mixed import MixedGraph

Settings = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Asked:
    """`target` is predicted, with values `given` and set by `do`. The graph is compared with a `rival`.

    `adjust`, `levels` and `level` are as for `effect`, and hold for this `pair` of exposure and outcome.
    """

    target: str | None = None
    given: Settings = ()
    do: Settings = ()
    pair: tuple[str, str] | None = None
    adjust: tuple[str, ...] | None = None
    levels: tuple[str, str] | None = None
    level: str | None = None
    rival: MixedGraph | None = None
    held_out: bool = False

    def of(self, graph: MixedGraph, variables: Container[str]) -> Asked:
        """What still applies to a graph and its data. Nothing else is named."""
        seen = set(graph.nodes).difference(graph.roles.unobserved)
        given, do = (tuple(each for each in values if each[0] in seen) for values in (self.given, self.do))
        asked = replace(self, target=self.target if self.target in seen else None, given=given, do=do)
        if self.pair is None or self.pair != pair_of(graph):
            asked = replace(asked, pair=None, adjust=None, levels=None, level=None)
        if asked.adjust:
            asked = replace(asked, adjust=tuple(name for name in asked.adjust if name in seen))
        if rival := self.rival:
            known = (
                name
                for name in rival.nodes
                if name in seen or name in variables or name in rival.roles.unobserved
            )
            asked = replace(asked, rival=rival.induced(known))
        return asked

    def observing(self, name: str, value: str | None, setting: bool = False) -> Asked:
        """With a value that is seen or else set, or with none."""
        given, do = ([each for each in values if each[0] != name] for values in (self.given, self.do))
        if value is not None:
            (do if setting else given).append((name, value))
        return replace(self, given=tuple(given), do=tuple(do))


NOTHING = Asked()


def pair_of(graph: MixedGraph) -> tuple[str, str] | None:
    """The exposure and the outcome; of several, the first."""
    exposure, outcome, _ = graph.roles
    return (exposure[0], outcome[0]) if exposure and outcome else None
