"""A search among the families that the search over orders has scored. Importing this compiles or loads it.

Few of those families beat all their subsets. With these listed best first, a variable's best parents under
an order are the first that fit, so a slide counts nothing and misses no listed family. That pays for kicks as
large as reversing half of the order, which is what turns a long path of arrows around.

A set is one word. As in `order_kernels`, no choice goes by a variable's number.
"""

import math
from typing import Any

import numpy as np
from numba import float64, int64, typeof

from egviz.families.essential.order_kernels import (
    HUGE,
    ONE,
    TWO,
    ZERO,
    State,
    least_gain,
    random_below,
    slot_of,
    step,
)
from egviz.runtime.native import Array, call, kernel

_STATE = typeof(State.empty(2, 2))  # type: ignore[no-untyped-call]
_POOL = int64[:, ::1], float64[:, ::1]
"""By variable: sets of parents and their scores, best first. The empty set ends each list."""
SWAPS = 3


@step
def _offer(sets: Array, scores: Array, y: int, parents: int, score: float, least: float) -> None:
    """List a family, unless a subset of it is as good, and drop the supersets that it beats."""
    at = 0
    while not scores[y, at] < score - least:
        if not sets[y, at] & ~parents:
            return
        at += 1
    if sets[y, -2] or not parents:  # no room, or listed from the start
        return
    end = last = at
    while sets[y, end]:
        end += 1
    for k in range(at, end + 1):
        stays, sets[y, last], scores[y, last] = sets[y, k] & parents != parents, sets[y, k], scores[y, k]
        last += stays
    for k in range(last, end + 1):
        sets[y, k] = 0
    for k in range(last, at, -1):
        sets[y, k], scores[y, k] = sets[y, k - 1], scores[y, k - 1]
    sets[y, at], scores[y, at] = parents, score


@step
def _cost(costs: Array, required: Array, y: int, parents: int) -> tuple[float, int]:
    """What the arrows of a family cost, which is huge if it breaks a rule on arrows, and their number."""
    cost, size = 0.0, ZERO
    for x in range(len(costs)):
        inside = parents >> x & 1
        cost += costs[y, x] if inside else HUGE * required[y, x]
        size += inside
    return cost, size


@kernel((_STATE, *_POOL), _nrt=False)
def gather(s: State, sets: Array, scores: Array) -> None:
    """From the rows that are new, list each family and those a step from it that may be of use."""
    now, count = s.now, len(sets)
    for new in range(now.rows_pooled + 1, now.rows_used + 1):
        key = ZERO
        for x in range(count):
            key ^= s.vertices[x].code * (s.sets[new] >> x & 1)
        for i in range(count):
            y = s.vertices[i].tour
            old = s.slots[slot_of(s, key ^ s.vertices[y].code), 1]
            if not 0 < old < new:
                continue
            upper, lower = (new, old) if s.sets[new] >> y & 1 else (old, new)
            whole, given, parents = s.rows[upper], s.rows[lower], s.sets[lower]
            cost, size = _cost(s.costs, s.required, y, parents)
            if cost >= HUGE or size > now.max_parents:
                continue
            own, bar = whole[count] - given[count] - cost, least_gain(now, size)
            _offer(sets, scores, y, parents, own, now.least)
            for k in range(count):
                x = s.vertices[k].tour
                inside = parents >> x & 1
                score = whole[x] - given[x] - cost + (s.costs[y, x] if inside else -s.costs[y, x])
                if x != y and (not s.required[y, x] if inside else score > own + bar):
                    _offer(sets, scores, y, parents ^ 1 << x, score, now.least)
    now.rows_pooled = now.rows_used


@kernel((_STATE, *_POOL, float64[::1], int64, int64, int64))
def screen(
    s: State, sets: Array, scores: Array, alone: Array, children: int, size: int, most_work: int
) -> None:
    """Offer every set of `size` parents to each of the `children`, if they gain well on its score `alone`."""
    now, count = s.now, len(sets)
    ranks, row = np.empty(size + 1, np.int64), np.empty(count + 1)
    for k in range(size + 1):
        ranks[k] = k if k < size else count
    while ranks[size - 1] < count and now.work < most_work and not now.failed:
        parents = ZERO
        for k in range(size):
            s.members[k] = s.vertices[ranks[k]].tour
            parents |= ONE << s.members[k]
        wanted = children & ~parents
        if wanted:
            for x in range(count):
                row[x] = np.nan if wanted >> x & 1 else 0.0
            work = call(now.address, now.arrays, s.members.ctypes.data, size, row.ctypes.data)
            now.failed |= work < 0
            now.work += work
            for y in range(0 if now.failed else count):
                if wanted >> y & 1:
                    now.models += 1
                    score = row[y] - row[count] - _cost(s.costs, s.required, y, parents)[0]
                    if score > alone[y] + size * now.weak:
                        _offer(sets, scores, y, parents, score, now.least)
        for k in range(size):
            ranks[k] += 1
            if ranks[k] < ranks[k + 1] or k == size - 1:
                break
            ranks[k] = k


@step
def _first(sets: Array, y: int, allowed: int, at: int) -> int:
    place = np.uint64(at)
    while sets[y, place] & ~allowed:
        place += np.uint64(1)
    return int(np.int64(place))


@step
def _slide(now: Any, sets: Array, scores: Array, order: Array, chosen: Array, v: int) -> float:
    """Put v at one of its best places, and give the score.

    `chosen` has each variable's place in its list, and then the same if v comes before it and if after.
    """
    count, earlier, total, passed, scanned = len(order), ZERO, 0.0, False, 0
    for i in range(count - 1):
        passed |= order[i] == v
        order[i] = u = order[np.uint64(i + passed)]
        before = after = ZERO + chosen[0, u]
        if not passed:
            before = _first(sets, u, earlier | 1 << v, ZERO)
        else:
            after = _first(sets, u, earlier, before)
        chosen[1, u], chosen[2, u] = before, after
        earlier |= 1 << u
        total += scores[u, np.uint64(after)]
        scanned += after - before * passed
    own, best, goal, ties, there, least = ZERO, -HUGE, 0, ONE, ZERO, now.least
    for i in range(count - 1, -1, -1):
        own = _first(sets, v, earlier, own)
        score = total + scores[v, np.uint64(own)]
        if score > best + least:
            best, ties = score, 0
        if score >= best - least:
            ties += 1
            stays = random_below(now, ties) > 0
            goal, there = goal if stays else i, there if stays else own
        if i:
            u = order[np.uint64(i - 1)]
            earlier ^= 1 << u
            total += scores[u, chosen[1, u]] - scores[u, chosen[2, u]]
    for i in range(count - 2, -1, -1):
        u = order[np.uint64(i + (i >= goal))] = order[np.uint64(i)]
        chosen[0, u] = chosen[np.uint64(2 - (i >= goal)), u]
    order[goal], chosen[0, v] = v, there
    now.models += count
    now.work += 16 * count + (scanned + own) // 2
    return best


@kernel((_STATE, *_POOL, float64, int64, int64, int64[::1]))
def recombine(
    s: State, sets: Array, scores: Array, heat: float, models: int, work: int, found: Array
) -> float:
    """An iterated local search until these `models` or `work`. Give the best score, with its parents `found`.

    An outcome that is worse by `heat` is kept with a chance of 1/e.
    """
    now, count = s.now, len(sets)
    # An unsigned index needs no test for counting from the end.
    order, kept, tour = (
        s.order.astype(np.uint32),
        s.order.astype(np.uint32),
        s.vertices["tour"].astype(np.uint32),
    )
    chosen = np.empty((3, count), np.uint32)
    best = held = highest = -HUGE
    while now.models < models and now.work < work:
        earlier, score, idle, turn = ZERO, -HUGE, 0, random_below(now, count)
        for y in order:
            chosen[0, y] = _first(sets, y, earlier, ZERO)
            earlier |= 1 << y
        while idle < count and now.models < models and (score == -HUGE or abs(score - held) > now.least):
            turn = turn + 1 if turn + 1 < count else 0
            first = now.models + 1
            after = _slide(now, sets, scores, order, chosen, tour[turn])
            if after > highest + now.least:
                highest, now.highest_at = after, first
            score, idle = after, 0 if after > score + now.least else idle + 1
        if score > best + now.least:
            best = score
            for y in range(count):
                found[y] = sets[y, chosen[0, y]]
        keep = score - held > heat * math.log((1 + random_below(now, ONE << 10)) / 1024) - now.least
        held = score if keep else held
        for i in range(count):
            order[i] = kept[i] = order[i] if keep else kept[i]
        reverses = random_below(now, TWO)
        for _ in range(1 if reverses else SWAPS):
            a, b = random_below(now, count), random_below(now, count)
            a, b = min(a, b), max(a, b)
            for k in range((b - a + 1) // 2 if reverses else 1):
                order[a + k], order[b - k] = order[b - k], order[a + k]
    return best
