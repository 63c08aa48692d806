"""The inclusion boundary in groups of operators, so that listing it takes one step per group.

The group (y, parents, xs) adds or removes x → y, for each x of xs, in a DAG where y has these parents.
That is Chickering's Insert and Delete: x may be added unless a semi-directed path from y that avoids the
parents leads to it.
"""

from dataclasses import replace

from egviz.bits import mask_of, members, reach, union
from egviz.errors import EgvizError
from egviz.families.essential.operators import Editable, parent_sets
from egviz.graphs.knowledge import Rules

Group = tuple[int, int, int]
MAX_GROUPS = 50_000


class CliquesTooLarge(EgvizError):
    """A complete component of k vertices has k 2^(k - 1) groups."""


def toggle_groups(state: Editable) -> list[Group]:
    pa, nb, everything = state.pa, state.nb, (1 << len(state.pa)) - 1
    groups: list[Group] = []
    descendants = state.descendants()
    for y, adjacent in enumerate(state.adj):
        for parents in parent_sets(pa, nb, y, MAX_GROUPS):
            # Of the two ends that could remove a line, the later one does.
            removable = pa[y] | parents & (1 << y) - 1
            linked = reach(nb, 1 << y, ~parents) if nb[y] & ~parents else 1 << y
            below = linked | union(descendants, linked)
            groups.append((y, parents, removable | everything & ~(adjacent | below)))
        if len(groups) >= MAX_GROUPS:
            raise CliquesTooLarge(
                "A graph's cliques are too large to list its inclusion boundary. "
                "Set a cap on parents, or leave out columns that repeat others."
            )
    return groups


def distinct(groups: list[Group]) -> list[Group]:
    """One operator per neighbour. If x and y can have the same parents, x → y and y → x give one class."""
    sharing: dict[int, int] = {}
    kept = []
    for y, parents, xs in groups:
        earlier = sharing.get(parents, 0)
        sharing[parents] = earlier | 1 << y
        if xs & ~earlier:
            kept.append((y, parents, xs & ~earlier))
    return kept


def allowed(groups: list[Group], state: Editable, rules: Rules) -> list[Group]:
    """One operator per neighbour that complies, given that the graph itself does."""
    sharing: dict[int, int] = {}
    for y, parents, _ in groups:
        sharing[parents] = sharing.get(parents, 0) | 1 << y
    kept = []
    for y, parents, xs in groups:
        twins = sharing[parents]
        addable = rules.may[y] & ~(twins & rules.may_point_to[y] & (1 << y) - 1)
        xs &= parents & ~rules.required[y] | (
            addable & ~parents if parents.bit_count() < rules.max_parents else 0
        )
        if xs and state.nb[y] and not _can_direct(state, y, parents, rules):
            xs &= parents | twins | _harmless(state, y, parents, rules)
            xs = mask_of(x for x in members(xs) if _complies(state, x, y, parents, rules))
        if xs:
            kept.append((y, parents, xs))
    return kept


def _can_direct(state: Editable, y: int, parents: int, rules: Rules) -> bool:
    """Whether y has these parents in a DAG that complies. Toggling a permitted arrow there still does."""
    may = list(rules.may)
    may[y] &= parents
    for v in members(parents):
        may[v] &= ~(1 << y)
    return not replace(rules, may=tuple(may)).undirectable(state.nb, reach(state.nb, 1 << y))


def _harmless(state: Editable, y: int, parents: int, rules: Rules) -> int:
    """A compelled x → y directs each line between y and a vertex not adjacent to x. Which x can do so?"""
    xs = -1
    for v in members(state.nb[y] & (parents & ~rules.may[y] | ~parents & ~rules.may_point_to[y])):
        xs &= state.adj[v]
    return xs


def _complies(state: Editable, x: int, y: int, parents: int, rules: Rules) -> bool:
    trial = state.copy()
    changed = trial.toggle(x, y, parents)
    return rules.allow(trial.pa, trial.nb, changed)
