"""The compiled search over orders. Importing this module compiles it, or loads it from numba's cache.

The state is an order of the variables and a DAG that follows it. A *move* slides one variable to its best
place, and each variable that it passes grows and shrinks its parents from those it had, as in FLOP (Wienöbst,
Henckel and Weichwald, 2026). A *kick* damages the DAG. Only the variables whose families change are moved
again, and the outcome is kept unless it is worse.

Every choice goes by place in the order, never by a variable's number, so the columns' order has no say.
The kernels share one file because numba's cache notices a change only in a function's own file.
"""

from typing import Any, NamedTuple, cast

import numpy as np
from numba import int64, typeof

from egviz.runtime.native import Array, call, inner, kernel

# Nothing here allocates, so references go uncounted. numba compiles a function again for each literal that
# it is passed, and numpy's numbers are not literals.
step = inner(_nrt=False)
NOBODY, ZERO, ONE, TWO = cast("list[int]", np.arange(-1, 3))
TRIAL, CURRENT, KEPT = ZERO, ONE, TWO
"""The layers: the DAG during a move, that between moves, and that before the latest kick."""
EXCHANGE, ISOLATE, CLEAR, TURN, SCATTER = range(KINDS := 5)
LONGEST_CLEARING, LONGEST_SCATTERING = 6, 5
HUGE = 1e300
"""The cost of a forbidden arrow, the bound of a family not yet scored, and a marginal not yet known."""
CLOSE_CALL = 30.0
"""A family that scores within this of a better one is worth trying every candidate for."""

_SETTINGS = [
    ("address", "i8"),  # of the score's `Routine`
    ("arrays", "i8"),
    ("sparing", "i8"),  # whether most scans try only the candidates that are `near`
    ("reach", "i8"),  # how many arrows a slide turns in vain, for each parent of the average variable
    ("max_parents", "i8"),
    ("free_parents", "i8"),  # beyond so many, a parent must gain `weak`
    ("weak", "f8"),
    ("least", "f8"),  # a smaller gain may be rounding error
    ("lenient", "i8"),  # whether to keep the next outcome that is worse
]
_PROGRESS = [
    *(
        (name, "i8")
        for name in ("random", "rows_used", "rows_pooled", "failed", "models", "work", "growing", "waiting")
    ),
    *((name, "i8") for name in ("kind", "kicked_at", "won_at", "idle")),  # the latest kick, and gain
    ("highest", "f8"),
    ("highest_at", "i8"),  # the first model of the step that reached it
    *((name, "i8", KINDS) for name in ("tries", "failures", "spent")),
]
_FAMILY = [("size", "i8"), ("key", "i8"), ("score", "f8"), ("touched", "i8")]
_VERTEX = [(name, "i8") for name in ("code", "checked", "waits", "tour", "kept")]


class State(NamedTuple):
    """All that a search holds between calls. A pair is indexed by the child and then the parent."""

    now: Any
    """One record of settings and progress."""
    costs: Array
    required: Array
    near: Array
    """The pairs that have ever been in one family."""
    families: Array
    """By layer and variable. A key is the exclusive or of the parents' codes."""
    parents: Array
    wanted: Array
    """By layer: the parents that would gain, if the order allowed them."""
    vertices: Array
    """Also two orders: the `tour` in which each kind of kick visits them, and that of the `kept` layer."""
    order: Array
    place: Array
    bounds: Array
    """While the DAG grows: the most that a step at each variable can gain."""
    slots: Array
    """A hash table from a set's key to its place in `rows`, which holds the marginals around it."""
    rows: Array
    sets: Array
    """The set of each row as a word, if the variables are so few."""
    marks: Array
    gains: Array
    members: Array

    @classmethod
    def empty(cls, count: int, rows: int) -> "State":
        pairs, by_variable = (count, count), np.zeros((3, count), np.int64)
        return cls(
            now=np.zeros(1, _SETTINGS + _PROGRESS)[0],
            costs=np.zeros(pairs),
            required=np.zeros(pairs, np.bool_),
            near=np.zeros(pairs, np.bool_),
            families=np.zeros((3, count), _FAMILY),
            parents=np.zeros((3, *pairs), np.int16),
            wanted=np.zeros((3, *pairs), np.bool_),
            vertices=np.zeros(count, _VERTEX),
            order=by_variable[0],
            place=by_variable[1],
            bounds=np.zeros(count),
            slots=np.zeros((1 << (2 * rows - 1).bit_length(), 2), np.int64),
            rows=np.empty((rows, count + 1)),
            sets=np.zeros(rows, np.int64),
            marks=np.zeros(count, np.uint8),
            gains=np.zeros(count),
            members=by_variable[2],
        )


@step
def random_below(now: Any, below: int) -> int:
    """Knuth's linear congruential generator."""
    now.random = now.random * 6364136223846793005 + 1442695040888963407
    return int((now.random >> 32 & 0xFFFFFFFF) * below >> 32)


@step
def _has(s: State, y: int, x: int, layer: int = TRIAL) -> bool:
    found = False
    for k in range(s.families[layer, y].size):
        found |= s.parents[layer, y, k] == x
    return found


@step
def _toggle(s: State, y: int, x: int) -> None:
    family, parents = s.families[TRIAL, y], s.parents[TRIAL, y]
    family.key ^= s.vertices[x].code
    for k in range(family.size):
        if parents[k] == x:
            family.size -= 1
            parents[k] = parents[family.size]
            return
    parents[family.size] = x
    family.size += 1


@step
def slot_of(s: State, key: int) -> int:
    slot = key & len(s.slots) - 1
    while s.slots[slot, 1] and s.slots[slot, 0] != key:
        slot = slot + 1 & len(s.slots) - 1
    return slot


@step
def least_gain(now: Any, parents: int) -> float:
    """What one more parent must gain."""
    return float(
        HUGE if parents >= now.max_parents else now.least if parents < now.free_parents else now.weak
    )


@step
def _row(s: State, y: int, with_y: int) -> int:
    """Where `rows` has the marginals around the parents of y, at least for the variables in `marks`."""
    now, slots, marks, count = s.now, s.slots, s.marks, len(s.order)
    family = s.families[TRIAL, y]
    key = family.key ^ s.vertices[y].code * with_y
    slot = slot_of(s, key)
    fresh = not slots[slot, 1]
    if fresh:
        now.rows_used += 1
        slots[slot, 0], slots[slot, 1] = key, now.rows_used
    row, missing = s.rows[slots[slot, 1]], 0
    if fresh or now.sparing:
        for x in range(count):
            lacks = fresh | (row[x] == HUGE)
            missing += lacks & (marks[x] != 0)
            row[x] = (np.nan if marks[x] or not now.sparing else HUGE) if lacks else row[x]
    if fresh or missing:
        members, word = s.members, with_y << (y & 63)
        for k in range(family.size):
            members[k] = s.parents[TRIAL, y, k]
            word |= 1 << (members[k] & 63)
        members[family.size], s.sets[slots[slot, 1]] = y, word
        work = call(now.address, now.arrays, members.ctypes.data, family.size + with_y, row.ctypes.data)
        now.failed |= work < 0
        now.work += work
    return int(slots[slot, 1])


@inner(_nrt=False, fastmath={"nnan", "nsz"})
def _best_addition(s: State, y: int, family: Array, given: Array, bar: float) -> float:
    """Fill `gains` and `wanted` for the variables in `marks`, and give the best gain of an earlier one."""
    costs, wanted, place, marks, gains = s.costs[y], s.wanted[TRIAL, y], s.place, s.marks, s.gains
    own, here, best = family[-1] - given[-1], place[y], 0.0
    for x in range(len(place)):
        gain = family[x] - given[x] - own - costs[x]
        gains_enough = (gain > bar) & (marks[x] == 1)
        wanted[x] = gains_enough
        gains[x] = gain = gain if gains_enough & (place[x] < here) else 0.0
        best = gain if gain > best else best
    return best


@step
def _settle(s: State, y: int, other: int, banned: int, floor: float) -> float:
    """Add and remove parents of y, best first, while that gains at least `floor`. Give the whole gain.

    A `sparing` search tries only those `near` y and the family of `other`, unless that is nobody.
    """
    now, marks, gains, count = s.now, s.marks, s.gains, len(s.order)
    family, parents, near = s.families[TRIAL, y], s.parents[TRIAL, y], s.near[y]
    everybody = other == NOBODY or not now.sparing
    for x in range(count):
        marks[x] = everybody | near[x]
    if not everybody:
        marks[other] = 1
        for k in range(s.families[TRIAL, other].size):
            marks[s.parents[TRIAL, other, k]] = 1
    marks[y] = 0
    if banned != NOBODY:
        marks[banned] = 0
    before, family.touched, s.bounds[y], candidates = family.score, True, 0.0, 0
    for x in range(count):
        candidates += marks[x]
    # Rounding in a nearly singular matrix could otherwise lead round in a circle.
    for steps in range(2 * count, -1, -1):
        if now.rows_used + 2 >= len(s.rows):
            now.rows_used = now.rows_pooled = 0
            for slot in range(len(s.slots)):
                s.slots[slot, 1] = 0
        for k in range(family.size):
            marks[parents[k]] = 2  # needed, but no candidate for adding
        given, whole = s.rows[_row(s, y, ZERO)], s.rows[_row(s, y, ONE)]
        now.models += max(candidates, 1)
        now.work += 200 + (4 + 4 * now.sparing) * count
        best = _best_addition(s, y, whole, given, least_gain(now, family.size))
        family.score = own = whole[count] - given[count]
        for k in range(family.size):
            x = parents[k]
            family.score -= s.costs[y, x]
            if not s.required[y, x]:
                gains[x] = whole[x] - given[x] - own + s.costs[y, x]
                best = max(best, gains[x])
        if not best > 2 * now.least or not steps or now.failed:
            break
        if best < floor:
            s.bounds[y] = best
            break
        for x in s.order:
            if gains[x] >= best - now.least:
                marks[x] = 1
                _toggle(s, y, x)
                break
    return float(family.score - before)


@step
def _copy(s: State, source: int, target: int, changed: int) -> None:
    """Copy the families that were touched in the layer `changed`."""
    for y in range(len(s.order)):
        if s.families[changed, y].touched:
            old, new = s.families[target, y], s.families[source, y]
            old.size, old.key, old.score, old.touched = new.size, new.key, new.score, True
            s.families[changed, y].touched = False
            for k in range(new.size):
                s.parents[target, y, k] = s.parents[source, y, k]
            wanted, theirs = s.wanted[target, y], s.wanted[source, y]
            for x in range(len(wanted)):
                wanted[x] = theirs[x]


@step
def _wake(now: Any, vertex: Any) -> None:
    now.waiting += not vertex.waits
    vertex.waits = True


@step
def _commit(s: State, gain: float) -> None:
    """Make the trial current. After a gain, the ends of the arrows that it changed wait for a move."""
    for y in range(len(s.order)):
        family, parents = s.families[TRIAL, y], s.parents[TRIAL, y]
        if family.touched and family.key != s.families[CURRENT, y].key:
            for k in range(family.size):
                s.near[y, parents[k]] = s.near[parents[k], y] = True
                for j in range(family.size):
                    s.near[parents[k], parents[j]] = True
            for layer in range(2 * (gain > s.now.least)):
                _wake(s.now, s.vertices[y])
                for k in range(s.families[layer, y].size):
                    x = ZERO + s.parents[layer, y, k]
                    if not _has(s, y, x, 1 - layer):
                        _wake(s.now, s.vertices[x])
    _copy(s, TRIAL, CURRENT, TRIAL)


@step
def _put(order: Array, place: Array, v: int, goal: int) -> None:
    way = 1 if goal > place[v] else -1
    while place[v] != goal:
        passed = order[place[v]] = order[place[v] + way]
        place[passed] -= way
        place[v] += way
    order[goal] = v


@step
def _loosen(s: State, v: int) -> None:
    """Reorder as the ancestors of v, the unrelated, v and its descendants, which changes no arrow.

    Most of an order is arbitrary. This way it bars no parent of v that the DAG itself allows.
    """
    order, kin, families, parents = s.order, s.marks, s.families[TRIAL], s.parents[TRIAL]
    ancestor, unrelated, descendant = 0, 1, 2
    for x in range(len(kin)):
        kin[x] = unrelated
    kin[v] = descendant
    for y in order[: s.place[v] + 1][::-1]:
        if kin[y] != unrelated:
            for k in range(families[y].size):
                kin[parents[y, k]] = ancestor
    for y in order[s.place[v] + 1 :]:
        for k in range(families[y].size):
            if kin[parents[y, k]] == descendant:
                kin[y] = descendant
    filled = 0
    for group in range(3):
        for x in order:
            if kin[x] == group:
                s.place[x] = filled
                filled += 1
    for x in range(len(order)):
        order[s.place[x]] = x


@step
def _slide(s: State, v: int, goal: int, reach: int) -> tuple[float, int]:
    """Take v towards `goal`, until it has turned `reach` arrows in vain. Give the best gain and its place."""
    now, order, place = s.now, s.order, s.place
    total, best, where, ties, in_vain = 0.0, 0.0, place[v], ONE, 0
    while place[v] != goal:
        i = place[v] - (goal < place[v])
        a, b = order[i], order[i + 1]
        turns = _has(s, b, a)
        if turns and (s.required[b, a] or in_vain >= reach):
            break
        order[i], order[i + 1], place[a], place[b] = b, a, i + 1, i
        if turns:
            _toggle(s, b, a)
            total += _settle(s, b, a, NOBODY, 0.0)
        if s.wanted[TRIAL, a, b]:
            total += _settle(s, a, b, NOBODY, 0.0)
        if total > best + now.least:
            best, ties = total, 0
        if total < best - now.least:
            in_vain += turns
        else:
            ties, in_vain = ties + 1, 0
            if not random_below(now, ties):
                where = place[v]
    return best, where


@step
def _density(families: Array) -> float:
    """The parents of the average variable, but at least 1."""
    arrows = 0
    for y in range(families.shape[1]):
        arrows += families[TRIAL, y].size
    return max(arrows / len(families[TRIAL]), 1.0)


@step
def _move(s: State, v: int) -> None:
    """Slide v to its best place, or to any of several that are as good."""
    now, count, reach = s.now, len(s.order), int(s.now.reach * _density(s.families))
    _loosen(s, v)
    _commit(s, _settle(s, v, v, NOBODY, 0.0))
    home, best, goal, first = s.place[v], 0.0, s.place[v], random_below(now, TWO)
    for side in (first, 1 - first):
        gain, where = _slide(s, v, side * (count - 1), reach)
        if gain > best + now.least or side == first:
            best, goal = gain, where
        _put(s.order, s.place, v, home)
        _copy(s, CURRENT, TRIAL, TRIAL)
    _slide(s, v, goal, count)
    _commit(s, best)


@step
def _grow(s: State) -> None:
    """Take the steps of the variable with the highest bound, for as long as they beat the other bounds."""
    y, first, second = NOBODY, 0.0, 0.0
    for x in s.order:
        if s.bounds[x] > first + s.now.least:
            y, first, second = x, s.bounds[x], first
        else:
            second = max(second, s.bounds[x])
    s.now.growing = y != NOBODY
    if s.now.growing:
        _loosen(s, y)
        _settle(s, y, NOBODY, NOBODY, HUGE if first == HUGE else second - 2 * s.now.least)
    if first < HUGE:  # every family has its score
        _commit(s, HUGE)


@step
def _neighbour(s: State, v: int) -> int:
    """A random one, or any variable if v has none."""
    found, seen = s.order[random_below(s.now, len(s.order))], ZERO
    for x in s.order:
        if _has(s, v, x) or _has(s, x, v):
            seen += 1
            if not random_below(s.now, seen):
                found = x
    return int(found)


@step
def _cut(s: State, y: int, x: int) -> None:
    """Remove x → y, if it is there and may go, and leave both ends to grow again."""
    if _has(s, y, x) and not s.required[y, x]:
        _toggle(s, y, x)
        s.bounds[x] = s.bounds[y] = HUGE
        s.now.growing = True


@step
def _exchange(s: State, y: int) -> None:
    """Try doing without each parent of y in turn, which finds substitutes that single steps cannot."""
    _loosen(s, y)
    for x in s.order:
        if _has(s, y, x) and not s.required[y, x]:
            _toggle(s, y, x)
            gain = _settle(s, y, x, x, 0.0)
            if s.now.sparing and gain > -CLOSE_CALL:
                gain += _settle(s, y, NOBODY, x, 0.0)
            if gain > s.now.least:
                return
            _copy(s, CURRENT, TRIAL, TRIAL)


@step
def _jump(s: State, v: int, goal: int) -> None:
    """Put v at a place, or as near as the required arrows allow, and choose its parents afresh."""
    for x in s.order:
        goal = max(goal, s.place[x] + 1) if s.required[v, x] else goal
        goal = min(goal, s.place[x] - 1) if s.required[x, v] else goal
    _put(s.order, s.place, v, goal)
    for x in s.order:
        if _has(s, v, x) and not s.required[v, x]:
            _toggle(s, v, x)
    _settle(s, v, v, NOBODY, 0.0)
    for y in s.order:
        loses = s.place[y] < goal and _has(s, y, v)
        if loses:
            _toggle(s, y, v)
        if loses or (s.place[y] > goal and s.wanted[TRIAL, y, v]):
            _settle(s, y, v, NOBODY, 0.0)


@step
def _kick(s: State) -> None:
    """The kinds share the work. The first two have few outcomes, so they rest once those have failed."""
    now, count, kind = s.now, len(s.order), ZERO + SCATTER
    for k in range(KINDS):
        rests = k <= ISOLATE and now.failures[k] >= (1 if k == EXCHANGE else 3) * count
        if now.spent[k] < now.spent[kind] and not rests:
            kind = k
    v = s.vertices[now.tries[kind] % count].tour
    now.kind, now.kicked_at = kind, now.work
    now.tries[kind] += 1
    now.failures[kind] += 1
    now.work += 200 + 20 * count
    if kind == EXCHANGE:
        _exchange(s, v)
    elif kind == TURN:
        u = _neighbour(s, v)
        if random_below(now, TWO):
            u, v = v, u
        _loosen(s, v)
        _jump(s, v, s.place[u])
    else:  # along a random walk
        longest = LONGEST_CLEARING if kind == CLEAR else LONGEST_SCATTERING
        for _ in range(1 if kind == ISOLATE else 2 + random_below(now, longest - 1)):
            following = _neighbour(s, v)
            if kind == SCATTER:
                _jump(s, v, random_below(now, count))
            else:
                for x in s.order:
                    _cut(s, v, x)
                    _cut(s, x, v)
            v = following
    if not now.growing:
        _commit(s, HUGE)


@step
def _lead(families: Array) -> float:
    total = 0.0
    for y in range(families.shape[1]):
        total += families[CURRENT, y].score - families[KEPT, y].score
    return total


@step
def _judge(s: State, lead: float) -> None:
    """Keep the outcome of a kick, or go back."""
    now, worse = s.now, lead < -s.now.least
    keep = not worse or now.lenient
    if now.tries[now.kind]:
        # The denser the graph, the more it needs large kicks. But their large tables are dear to count.
        large = (now.kind == CLEAR or now.kind == SCATTER) and not now.sparing
        share = _density(s.families) if large else 1.0
        now.spent[now.kind] += int((now.work - now.kicked_at) / share)
    now.idle += 1
    if keep and abs(lead) > now.least:
        now.won_at, now.idle, now.lenient = now.work, 0, False
        for k in range(KINDS):
            now.failures[k] = 0
    now.waiting = 0
    for i in range(len(s.order)):
        vertex = s.vertices[i]
        vertex.waits = False
        if keep:
            vertex.kept = s.order[i]
        else:
            s.order[i], s.place[vertex.kept] = vertex.kept, i
            s.families[TRIAL, i].touched = s.families[CURRENT, i].touched
    if keep:
        _copy(s, CURRENT, KEPT, CURRENT)
    else:
        _copy(s, KEPT, CURRENT, CURRENT)
        _copy(s, KEPT, TRIAL, TRIAL)


@step
def _check(s: State) -> bool:
    """Try every candidate for one family that has had only the near ones. False if none is left."""
    for y in s.order:
        if s.vertices[y].checked != s.families[CURRENT, y].key:
            _loosen(s, y)
            _commit(s, _settle(s, y, NOBODY, NOBODY, 0.0))
            s.vertices[y].checked = s.families[CURRENT, y].key
            return True
    return False


@step
def _step(s: State) -> None:
    now = s.now
    if now.growing:
        _grow(s)
        return
    lead = _lead(s.families)
    if now.waiting and abs(lead) > now.least:  # a climb that is back at the kept score ends there
        v, skipped = NOBODY, random_below(now, now.waiting)
        for v in s.order:
            skipped -= s.vertices[v].waits
            if skipped < 0:
                break
        _move(s, v)
        s.vertices[v].waits = False
        now.waiting -= 1
    elif not (now.sparing and lead > now.least and _check(s)):
        _judge(s, lead)
        _kick(s)


@kernel((typeof(State.empty(2, 2)), int64, int64, int64), _nrt=False)  # type: ignore[no-untyped-call]
def advance(s: State, models: int, work: int, idle: int) -> None:
    """Go on until the models scored, the work done or the kicks that failed in a row reach these."""
    now = s.now
    while now.models < models and now.work < work and now.idle < idle and not now.failed:
        first, total = now.models + 1, 0.0
        _step(s)
        for y in range(len(s.order)):
            total += s.families[CURRENT, y].score
        if total > now.highest + now.least:
            now.highest, now.highest_at = total, first
