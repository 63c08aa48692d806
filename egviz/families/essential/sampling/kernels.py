"""The compiled moves on DAGs. They share one file because numba's cache notices a change only there.

A DAG is an array whose row v holds the number of v's parents, and then those parents. The prior is over
classes, so a DAG has its class's posterior times its share of the class, which `log_share` gives.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np

from egviz.runtime.native import Array, inner, kernel

FORBIDDEN, FREE, REQUIRED = 0, 1, 2
UNLISTED = -1
# Beside a term of 1, the exponential of anything less is lost to rounding.
_VANISHING = -37.0
# numba compiles a kernel again for each constant or narrow integer that it is given, unless that is cast.
_int = cast("Callable[[Any], int]", np.int64)


# No kernel allocates, so none needs numba's counting of references, which would cost more than its sums.
_kernel, _inner = kernel(no_cfunc_wrapper=True, _nrt=False), inner(_nrt=False)


class Candidates(NamedTuple):
    """Parent sets in the form of a DAG's rows. Those of v are `first[v]` to `first[v + 1]`, best first."""

    first: Array
    sets: Array
    log_weights: Array
    """By temperature and set."""


class Chain(NamedTuple):
    """One chain: a DAG at each temperature, the posterior's first."""

    dags: Array
    chosen: Array
    """The number of each vertex's parents among the candidates, or UNLISTED."""
    gains: Array
    """For the first DAG: entry (v, u) is the gain from toggling u as a parent of v, if v is `fresh`."""
    fresh: Array
    rule: Array
    """Entry (v, u) says whether u → v is FORBIDDEN, FREE or REQUIRED."""
    seed: Array
    scratch: Array
    block: Array
    offered: Array
    """The vertices that a move would change, and their new sets of parents."""


class Table(NamedTuple):
    """The sums over the DAGs on a block of vertices. A subset of the block is a bit set of places in it."""

    block: Array
    above: Array
    """For each vertex, the members that reach it without passing through another. A member has itself."""
    needs: Array
    """For each candidate set, the members that must come before a vertex with those parents."""
    ends: Array
    """For each member, where its candidates become negligible."""
    within: Array
    """For each member and subset: the log weight of its parent sets that need no other member."""
    after: Array
    """For each subset: the log weight of all the ways to give parents to the members outside it."""
    terms: Array
    layers: Array


@_inner
def _uniform(seed: Array) -> float:
    """SplitMix64 (Steele, Lea and Flood, 2014)."""
    seed[0] += np.uint64(0x9E3779B97F4A7C15)
    z = seed[0]
    z = (z ^ z >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return float((z ^ z >> np.uint64(31)) >> np.uint64(11)) * 2.0**-53


@_inner
def _pick(chances: Array, count: int, seed: Array) -> int:
    """An index below `count` in proportion to its chance, or -1 if none has any."""
    total, last = 0.0, -1
    for i in range(count):
        total += chances[i]
    total *= _uniform(seed)
    for i in range(count):
        if chances[i] > 0:
            total, last = total - chances[i], i
            if total < 0:
                break
    return last


@_inner
def _exp(x: float) -> float:
    """For a term beside one of 1."""
    return 1.0 if x == 0 else math.exp(x) if x > _VANISHING else 0.0


@_inner
def _log_add(a: float, b: float) -> float:
    high, low = (a, b) if a > b else (b, a)
    return high + math.log(1 + math.exp(low - high)) if low - high > _VANISHING else high


@_inner
def _has(dag: Array, v: int, parent: int) -> bool:
    found = False
    for i in range(1, dag[v, 0] + 1):
        found |= dag[v, i] == parent
    return found


@_inner
def _shared(dag: Array, a: int, b: int) -> int:
    count = 0
    for i in range(1, dag[a, 0] + 1):
        count += _has(dag, b, _int(dag[a, i]))
    return count


@_inner
def _assign(dag: Array, v: int, sets: Array, i: int) -> None:
    for j in range(sets[i, 0] + 1):
        dag[v, j] = sets[i, j]


@_inner
def _can_lead(dag: Array, rule: Array, inside: Array, size: int, root: int, scratch: Array) -> bool:
    """Whether the knowledge lets a component be directed from `root`, by the test of `Rules.undirectable`."""
    left, around, count, before = scratch[4], scratch[5], size, size + 1
    for i in range(size):
        left[i] = inside[i]
    while 1 < count < before:
        before = count
        for i in range(before - 1, -1, -1):
            v, degree = left[i], 0
            sink = v != root
            for j in range(count):
                u = left[j]
                if sink and (_has(dag, v, u) or _has(dag, u, v)):
                    sink = rule[v, u] != FORBIDDEN
                    for k in range(degree):
                        sink &= _has(dag, around[k], u) or _has(dag, u, around[k])
                    around[degree] = u
                    degree += 1
            if sink:
                count -= 1
                left[i] = left[count]
    return count == 1


@_inner
def _leads(dag: Array, up: Array, root: int, v: int) -> bool:
    """Whether v is in the component that `root` is the source of."""
    u = v
    while u >= 0 and u != root:
        u = up[u]
    return u == root and _shared(dag, root, v) == dag[root, 0]


@_inner
def log_share(dag: Array, rule: Array, scratch: Array) -> float:
    """The log of a DAG's share of its class. It leaves the source of v's chain component in `scratch[0, v]`.

    Picking a chain component's source directs some lines and leaves smaller components, and so on down
    (He, Jia and Yu, 2015). The share is the chance of this DAG if each source is picked evenly among those
    that the knowledge allows. So the shares of a class sum to 1, and its DAGs need not be counted.
    """
    source, up, sizes, inside, bound = scratch[0], scratch[1], scratch[2], scratch[3], scratch[6]
    p, total, product = len(dag), 0.0, 1.0
    for v in range(p):
        source[v], up[v], sizes[v], bound[v] = v, -1, 1, 0
        # Some arrows into v can turn only if one parent is a child of all the others.
        for i in range(1, dag[v, 0] + 1):
            u = _int(dag[v, i])
            if dag[u, 0] >= dag[v, 0] - 1 and _shared(dag, v, u) == dag[v, 0] - 1:
                up[v] = u
    for v in range(p):
        one_way, u = False, up[v]
        for i in range(1, dag[v, 0] + 1):
            one_way |= rule[dag[v, i], v] == FORBIDDEN
        while u >= 0:
            if dag[u, 0] < dag[v, 0] and _shared(dag, u, v) == dag[u, 0]:
                source[v] = u
                sizes[u] += 1
                bound[u] |= one_way
            u = up[u]
    for v in range(p):
        choices = sizes[v]
        if bound[v]:
            size, choices = 0, 1
            for u in range(p):
                if _leads(dag, up, v, u):
                    inside[size] = u
                    size += 1
            for i in range(size):
                choices += inside[i] != v and _can_lead(dag, rule, inside, size, inside[i], scratch)
        product *= choices
        if product > 1e200:
            total, product = total + math.log(product), 1.0
    return -total - math.log(product)


@_inner
def _count_edges(dag: Array, source: Array, weight: float, counts: Array) -> None:
    for v in range(len(dag)):
        for i in range(1, dag[v, 0] + 1):
            u = dag[v, i]
            counts[int(source[u] == source[v]), u, v] += weight


@_kernel
def tally(chain: Chain, level: int, counts: Array) -> None:
    """Count the essential graph's arrows in `counts[0]`, and its lines in `counts[1]` either way round."""
    log_share(chain.dags[level], chain.rule, chain.scratch)
    _count_edges(chain.dags[level], chain.scratch[0], 1.0, counts)


@_inner
def _spread(dag: Array, above: Array, stack: Array) -> None:
    """Give each vertex whose entry is negative the union of its parents' entries."""
    for start in range(len(dag)):
        depth, stack[0] = int(above[start] < 0), start
        while depth:
            v, union = stack[depth - 1], 0
            for i in range(1, dag[v, 0] + 1):
                union |= above[dag[v, i]]
                if union < 0:
                    stack[depth] = dag[v, i]
                    break
            above[v] = union
            depth += 1 if union < 0 else -1


@_inner
def _first_layers(table: Table, size: int, placed: int) -> tuple[int, float]:
    """For each set of other members, the weight of the DAGs in which they all need only those `placed`.

    The sets go in `layers` and the weights in `terms`. It returns their number, and the log of their unit.
    """
    terms, layers, after, count, unit = table.terms, table.layers, table.after, 1, -np.inf
    terms[0], layers[0] = 0.0, 0
    for m in range(size):
        if not placed >> m & 1:
            own = table.within[m, placed]
            for i in range(count):
                terms[count + i], layers[count + i] = terms[i] + own, layers[i] | 1 << m
            count *= 2
            if own + after[placed | 1 << m] > unit:
                unit = own + after[placed | 1 << m]
    terms[0] = 0.0
    for i in range(1, count):
        terms[i] = _exp(terms[i] + after[placed | layers[i]] - unit)
    return count, unit


@_kernel
def sum_within(table: Table, size: int, listed: Candidates, level: int, depth: float) -> int:
    """Fill `within` from `block` and `above`, and return how many candidates that took.

    It leaves out the sets that are `depth` below one that is open to their vertex whatever the others do.
    """
    sets, weights, above, sums, work = listed.sets, listed.log_weights[level], table.above, table.terms, 0
    for m in range(size):
        v, within, floor = table.block[m], table.within[m], -np.inf
        for subset in range(1 << size):
            within[subset] = -np.inf
        i, end = listed.first[v], listed.first[v + 1]
        while i < end and weights[i] > floor:
            needs = 0
            for j in range(1, sets[i, 0] + 1):
                needs |= above[sets[i, j]]
            table.needs[i] = needs
            if not needs >> m & 1:
                if within[needs] == -np.inf:
                    within[needs], sums[needs] = weights[i], 1.0
                    floor = floor if needs else weights[i] - depth
                else:
                    sums[needs] += _exp(weights[i] - within[needs])
            i += 1
        table.ends[m] = i
        work += i - listed.first[v]
        for subset in range(1 << size):
            if within[subset] > -np.inf:
                within[subset] += math.log(sums[subset])
        for bit in range(size):
            both = 1 << bit | 1 << m
            subset = 1 << bit if bit != m else 1 << size
            while subset < 1 << size:
                within[subset] = _log_add(within[subset], within[subset ^ 1 << bit])
                subset = ((subset | both) + 1) & ~both | 1 << bit
    return work


@_kernel
def sum_dags(table: Table, size: int) -> None:
    """Fill `after`, by inclusion and exclusion over the roots (Tian and He, 2009)."""
    sums = table.terms
    table.after[(1 << size) - 1] = 0.0
    for placed in range((1 << size) - 2, -1, -1):
        count, unit = _first_layers(table, size, placed)
        while count > 1:  # the alternating sum, a member at a time
            count //= 2
            for i in range(count):
                sums[i] -= sums[count + i]
        table.after[placed] = unit + math.log(-sums[0]) if sums[0] < 0 else -np.inf


@_inner
def _unmet(table: Table, m: int, placed: int, earlier: int) -> float:
    """Of the weight of a member's sets within `placed`, the share that is not within `earlier`, if any."""
    if earlier < 0 or table.within[m, earlier] == -np.inf:
        return 1.0
    return 1 - math.exp(table.within[m, earlier] - table.within[m, placed])


@_inner
def _draw_parents(
    table: Table, m: int, placed: int, earlier: int, listed: Candidates, level: int, seed: Array
) -> int:
    """One of the sets that `_unmet` counts."""
    left, drawn = _uniform(seed) * _unmet(table, m, placed, earlier), _int(UNLISTED)
    needs, weights, total = table.needs, listed.log_weights[level], table.within[m, placed]
    for i in range(listed.first[table.block[m]], table.ends[m]):
        if not needs[i] & ~placed and (earlier < 0 or needs[i] & ~earlier):
            left, drawn = left - math.exp(weights[i] - total), i
            if left < 0:
                break
    return int(drawn)


@_inner
def _draw(table: Table, size: int, listed: Candidates, level: int, seed: Array, drawn: Array) -> bool:
    """Put a set for each member in `drawn`, layer by layer from the roots. False if rounding fails it."""
    terms, placed, earlier = table.terms, _int(0), _int(-1)
    while placed != (1 << size) - 1:
        count, _ = _first_layers(table, size, placed)
        step = 1
        for m in range(size):
            if not placed >> m & 1:
                # From "at least these" to "just these", each of which needs one of the last layer.
                unmet = _unmet(table, m, placed, earlier)
                for start in range(0, count, 2 * step):
                    for i in range(start, start + step):
                        terms[i] -= terms[i + step]
                        terms[i + step] *= unmet
                step *= 2
        terms[0] = 0.0
        picked = _pick(terms, count, seed)
        if picked < 0:
            return False
        layer = table.layers[picked]
        for m in range(size):
            if layer >> m & 1:
                drawn[m] = _draw_parents(table, m, placed, earlier, listed, level, seed)
                if drawn[m] == UNLISTED:
                    return False
        earlier, placed = placed, placed | layer
    return True


@_kernel
def draw_dags(
    table: Table, listed: Candidates, level: int, chain: Chain, drawn: Array, shares: Array, counts: Array
) -> None:
    """Independent DAGs from a table of all the vertices. Each counts with its share of its class."""
    dag = chain.dags[0]
    for k in range(len(drawn)):
        shares[k] = 0.0
        if _draw(table, len(dag), listed, level, chain.seed, drawn[k]):
            for v in range(len(dag)):
                _assign(dag, v, listed.sets, drawn[k, v])
            shares[k] = math.exp(log_share(dag, chain.rule, chain.scratch))
            _count_edges(dag, chain.scratch[0], shares[k], counts)


@_inner
def _exchange(chain: Chain, level: int, sets: Array, size: int) -> None:
    """Give the block the sets on offer, and leave its former ones in their place."""
    for m in range(size):
        v = chain.block[m]
        if chain.chosen[level, v] != chain.offered[m]:
            chain.chosen[level, v], chain.offered[m] = chain.offered[m], chain.chosen[level, v]
            _assign(chain.dags[level], v, sets, chain.chosen[level, v])
            chain.fresh[v] &= level > 0


@_inner
def _accepted(chain: Chain, level: int, sets: Array, size: int) -> bool:
    """Make the exchange. The first DAG keeps it by the ratio of its shares of its classes."""
    before = 0.0 if level else log_share(chain.dags[0], chain.rule, chain.scratch)
    _exchange(chain, level, sets, size)
    if level or _uniform(chain.seed) < math.exp(log_share(chain.dags[0], chain.rule, chain.scratch) - before):
        return True
    _exchange(chain, level, sets, size)
    return False


@_inner
def _grow_block(affinity: Array, size: int, seed: Array, block: Array, pull: Array) -> None:
    """Some vertices that belong together. The DAG has no say, so the choice needs no correction."""
    for u in range(len(affinity)):
        pull[u] = affinity[u, u]
    for m in range(size):
        v = block[m] = _pick(pull, len(affinity), seed)
        for u in range(len(affinity)):
            pull[u] = pull[u] + affinity[v, u] if m else affinity[v, u]
        for k in range(m + 1):
            pull[block[k]] = 0.0


@_kernel
def redraw_blocks(
    chain: Chain, listed: Candidates, table: Table, affinity: Array, moves: Array, depth: float
) -> tuple[int, int]:
    """For each level and size in `moves`, redraw all the parents of that many vertices, given the rest.

    A vertex whose parents are not listed stays as it is. It returns how often the first DAG changed, and how
    many candidates were weighed.
    """
    block, changes, work = chain.block, 0, 0
    for move in range(len(moves)):
        level, size = moves[move, 0], _int(0)
        dag, chosen = chain.dags[level], chain.chosen[level]
        _grow_block(affinity, moves[move, 1], chain.seed, block, table.terms)
        for v in range(len(dag)):
            table.above[v] = -1
        for m in range(moves[move, 1]):
            if chosen[block[m]] != UNLISTED:
                block[size] = table.block[size] = block[m]
                table.above[block[m]] = 1 << size
                size += 1
        _spread(dag, table.above, chain.scratch[0])
        work += sum_within(table, size, listed, level, depth)
        sum_dags(table, size)
        reversible, differs = True, False
        for m in range(size):
            reversible &= chosen[block[m]] < table.ends[m]
        if reversible and _draw(table, size, listed, level, chain.seed, chain.offered):
            for m in range(size):
                differs |= chain.offered[m] != chosen[block[m]]
        if differs:
            changes += _accepted(chain, level, listed.sets, size) and not level
    return changes, work


@_kernel
def swap_parts(chain: Chain, listed: Candidates, parity: int, reach: Array) -> None:
    """Offer every other pair of neighbouring temperatures an exchange of parents, a part at a time.

    The parts are the strong components of the union of the two DAGs. An exchange leaves that union as it
    is and can close no cycle, and it is accepted far more often than one of whole graphs.
    """
    p, done, weights = len(chain.rule), chain.scratch[7], listed.log_weights
    for cold in range(parity, len(chain.dags) - 1, 2):
        for v in range(p):
            done[v] = False
            for w in range(reach.shape[1]):
                reach[v, w] = 0
            for level in range(cold, cold + 2):
                for i in range(1, chain.dags[level, v, 0] + 1):
                    u = chain.dags[level, v, i]
                    reach[v, u >> 6] |= 1 << (u & 63)
        for u in range(p):
            for v in range(p):
                if reach[v, u >> 6] >> (u & 63) & 1:
                    for w in range(reach.shape[1]):
                        reach[v, w] |= reach[u, w]
        for v in range(p):
            size, log_odds = _int(0), 0.0
            for u in range(v, v if done[v] else p):
                if u == v or reach[v, u >> 6] >> (u & 63) & reach[u, v >> 6] >> (v & 63) & 1:
                    done[u], a, b = True, chain.chosen[cold, u], chain.chosen[cold + 1, u]
                    if a == UNLISTED:
                        log_odds = -np.inf
                    elif a != b:
                        chain.block[size], chain.offered[size] = u, b
                        size += 1
                        log_odds += weights[cold, b] - weights[cold, a]
                        log_odds += weights[cold + 1, a] - weights[cold + 1, b]
            wanted = size > 0 and _uniform(chain.seed) * (1 + math.exp(-log_odds)) < 1
            if wanted and _accepted(chain, cold, listed.sets, size):
                _exchange(chain, cold + 1, listed.sets, size)


@_inner
def _toggle(dag: Array, v: int, parent: int) -> None:
    for i in range(1, dag[v, 0] + 1):
        if dag[v, i] == parent:
            dag[v, i] = dag[v, dag[v, 0]]
            dag[v, 0] -= 1
            return
    dag[v, 0] += 1
    dag[v, dag[v, 0]] = parent


@_inner
def _descends(dag: Array, v: int, ancestor: int, scratch: Array) -> bool:
    above = scratch[0]
    for u in range(len(dag)):
        above[u] = 1 if u == ancestor else -1
    _spread(dag, above, scratch[1])
    return bool(above[v])


@_kernel
def redraw_pairs(chain: Chain, cap: int, start: int) -> int:
    """From pair number `start` on, redraw whether each has no edge, or an arrow one way or the other.

    After a change some gains are stale, so it returns the number of the next pair; and -1 after the last.
    """
    dag, gains, fresh, rule = chain.dags[0], chain.gains, chain.fresh, chain.rule
    p, seed, scratch = len(dag), chain.seed, chain.scratch
    for a in range(start // p, p):
        for b in range(start % p if a == start // p else 0, a):
            to_a, to_b = _has(dag, a, b), _has(dag, b, a)
            if rule[a, b] == REQUIRED or rule[b, a] == REQUIRED:
                continue
            open_a, open_b = rule[a, b] and dag[a, 0] < cap, rule[b, a] and dag[b, 0] < cap
            gain_a = -gains[a, b] if to_a else gains[a, b] if open_a else -np.inf
            gain_b = -gains[b, a] if to_b else gains[b, a] if open_b else -np.inf
            top = max(gain_a, gain_b, 0.0)
            odds_a, odds_b, odds_none = _exp(gain_a - top), _exp(gain_b - top), _exp(-top)
            coin = _uniform(seed) * (odds_a + odds_b + odds_none)
            new_a, new_b = coin < odds_a, odds_a <= coin < odds_a + odds_b
            if new_a == to_a and new_b == to_b:
                continue
            before = log_share(dag, rule, scratch)
            tail, head = (b, a) if to_a else (a, b)
            if to_a or to_b:
                _toggle(dag, head, tail)
            new_tail, new_head = (b, a) if new_a else (a, b)
            if not ((new_a or new_b) and _descends(dag, new_tail, new_head, scratch)):
                if new_a or new_b:
                    _toggle(dag, new_head, new_tail)
                if _uniform(seed) < math.exp(log_share(dag, rule, scratch) - before):
                    fresh[a] &= new_a == to_a
                    fresh[b] &= new_b == to_b
                    return a * p + b + 1
                if new_a or new_b:
                    _toggle(dag, new_head, new_tail)
            if to_a or to_b:
                _toggle(dag, head, tail)
    return -1


@_inner
def _log_order_chance(chain: Chain, order: Array, draw: bool) -> float:
    """The chance of a topological order of the first DAG, which with `draw` is first drawn at random.

    A vertex whose parents are placed comes next in proportion to 1 + its descendants. In a forest that makes
    all orders equally likely, and in other graphs roughly so.
    """
    dag, parents, above, weight = chain.dags[0], chain.scratch[0], chain.scratch[1], chain.scratch[2]
    p, placed, log_chance = len(dag), 0, 0.0
    for v in range(p):
        parents[v] = weight[v] = 0
        for i in range(1, dag[v, 0] + 1):
            parents[v] |= 1 << _int(dag[v, i])
        above[v] = parents[v] | 1 << v
    for u in range(p):
        for v in range(p):
            above[v] |= above[u] * (above[v] >> u & 1)
    for v in range(p):
        for u in range(p):
            weight[u] += above[v] >> u & 1
    for place in range(p):
        total, left = 0, _uniform(chain.seed)
        for v in range(p):
            above[v] = total = total + (0 if placed >> v & 1 or parents[v] & ~placed else weight[v])
        if draw:
            order[place] = 0
            while above[order[place]] <= left * total:
                order[place] += 1
        placed |= 1 << order[place]
        log_chance += math.log(weight[order[place]] / total)
    return log_chance


@_kernel
def sum_orders(table: Table, size: int) -> None:
    """Fill `after` as if each DAG counted once for each of its orders. That takes 2^k steps, not 3^k."""
    after = table.after
    after[(1 << size) - 1] = 0.0
    for placed in range((1 << size) - 2, -1, -1):
        after[placed] = -np.inf
        for m in range(size):
            if not placed >> m & 1:
                after[placed] = _log_add(after[placed], table.within[m, placed] + after[placed | 1 << m])


@_kernel
def leap(chain: Chain, listed: Candidates, table: Table, tries: int) -> int:
    """Offer whole new DAGs, drawn with an order from the sums over all orders (Eaton and Murphy, 2007).

    The chain's DAG is given a random order too, whose chance then undoes the count of orders.
    """
    dag, order, seed, first = chain.dags[0], chain.scratch[7], chain.seed, _int(0)
    p, accepted = len(dag), 0
    for v in range(p):
        chain.block[v] = v
        if chain.chosen[0, v] == UNLISTED:
            return 0
    now = _log_order_chance(chain, order, p > 0) + log_share(dag, chain.rule, chain.scratch)
    for _ in range(tries):
        placed = _int(0)
        for place in range(p):
            for v in range(p):
                log_chance = table.within[v, placed] + table.after[placed | 1 << v] - table.after[placed]
                table.terms[v] = 0.0 if placed >> v & 1 else _exp(log_chance)
            v = order[place] = _pick(table.terms, p, seed)
            chain.offered[v] = _draw_parents(table, v, placed, _int(-1), listed, first, seed)
            placed |= 1 << v
        _exchange(chain, first, listed.sets, p)
        then = _log_order_chance(chain, order, p == 0) + log_share(dag, chain.rule, chain.scratch)
        if _uniform(seed) < math.exp(then - now):
            now, accepted = then, accepted + 1
        else:
            _exchange(chain, first, listed.sets, p)
    return accepted
