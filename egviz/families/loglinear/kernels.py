"""The mode of one prime component and its Hessian, compiled, for searches of large tables.

They are found on a junction tree, whose cliques hold far fewer cells than the table and lie end to end in one
array. A *view* is the margin of a clique on some of its variables, and the margins lie end to end in another.
The views are the generators, and then each clique's separator as it sees it and as its parent does. The
root's separator is empty. Tests hold the result to `HyperDirichlet.laplace`.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from egviz.data.table import Floats, Ints
from egviz.runtime.native import summing_kernel

Indices = NDArray[np.uint32]  # unsigned, so that numba need not check for counting from the end
_SWEEPS, _TOLERANCE = 2_000, 1e-9
_MOST_ENTRIES = 8_000_000  # cells × parameters


class Tree(NamedTuple):
    cliques: Ints
    """Bit sets, each before its parent."""
    terms: Ints
    """The variables of each view."""
    homes: Ints
    """The clique of each view."""
    cells: Indices
    """Where each clique's cells start, and where the last ones end."""
    margins: Indices
    """The same for each view's margin."""
    starts: Indices
    """The same for each view's part of `places`."""
    places: Indices
    """For each view and each cell of its clique, the place of that cell's margin."""
    tour: Ints
    """Pairs of views, which lead from the root round the tree. The second takes the first one's margin, or
    if that is -1, it is a generator that takes a margin from outside."""
    generators: int


@summing_kernel
def _cells(sizes: Ints, term: int) -> int:
    count = 1
    for v in range(len(sizes)):
        if term >> v & 1:
            count *= sizes[v]
    return count


@summing_kernel
def _holder(cliques: Ints, term: int, first: int) -> int:
    while term & ~cliques[first]:
        first += 1
    return first


@summing_kernel
def _cliques(sizes: Ints, generators: Ints) -> Ints:
    """Eliminate the variable with the smallest clique, again and again. Any later clique that holds what one
    shares with all the later ones can be its parent."""
    around, cliques = np.zeros(len(sizes), np.int64), np.zeros(len(sizes), np.int64)
    for generator in generators:
        for v in range(len(sizes)):
            around[v] |= generator * (generator >> v & 1)
    left, count = (1 << len(sizes)) - 1, 0
    while left:
        chosen, fewest = 0, 1 << 62
        for v in range(len(sizes)):
            cells = _cells(sizes, around[v] & left)
            if left >> v & 1 and cells < fewest:
                chosen, fewest = v, cells
        clique, k = around[chosen] & left, count - 1
        while k >= 0 and clique & ~cliques[k]:
            k -= 1
        if k < 0:
            cliques[count], count = clique, count + 1
        else:  # the last clique that holds this one takes its place
            for j in range(k, count - 1):
                cliques[j], cliques[j + 1] = cliques[j + 1], cliques[j]
        for v in range(len(sizes)):
            around[v] |= clique * (clique >> v & 1)
        left ^= 1 << chosen
    return cliques[:count]


@summing_kernel
def _tour(homes: Ints, generators: int, cliques: int) -> Ints:
    """Depth first, with each generator on the first visit to its clique."""
    tour, visited = np.empty((generators + 2 * cliques - 2, 2), np.int64), np.zeros(cliques, np.int64)
    here, step = cliques - 1, 0
    while step < len(tour):
        for g in range(0 if visited[here] else generators):
            if homes[g] == here:
                tour[step, 0], tour[step, 1] = -1, g
                step += 1
        visited[here], own, down = 1, generators + 2 * here, 0
        for child in range(here):
            if not visited[child] and homes[generators + 2 * child + 1] == here:
                own, down = generators + 2 * child, 1
        if step < len(tour):
            tour[step, 0], tour[step, 1] = own + down, own + 1 - down
            here, step = homes[own + 1 - down], step + 1
    return tour


@summing_kernel
def _junction_tree(sizes: Ints, wanted: Ints) -> Tree:
    cliques, generators = _cliques(sizes, wanted), len(wanted)
    views, later = len(wanted) + 2 * len(cliques), 0
    terms, homes = np.empty(views, np.int64), np.empty(views, np.int64)
    for g in range(generators):
        terms[g], homes[g] = wanted[g], _holder(cliques, wanted[g], 0)
    for c in range(len(cliques) - 1, -1, -1):
        own = generators + 2 * c
        terms[own] = terms[own + 1] = cliques[c] & later
        homes[own], homes[own + 1] = c, _holder(cliques, terms[own], min(c + 1, len(cliques) - 1))
        later |= cliques[c]
    cells = np.zeros(len(cliques) + 1, np.uint32)
    for c in range(len(cliques)):
        cells[c + 1] = cells[c] + _cells(sizes, cliques[c])
    margins, starts = np.zeros(views + 1, np.uint32), np.zeros(views + 1, np.uint32)
    for view in range(views):
        margins[view + 1] = margins[view] + _cells(sizes, terms[view])
        starts[view + 1] = starts[view] + _cells(sizes, cliques[homes[view]])
    places = np.zeros(starts[views], np.uint32)
    for view in range(views):
        first, done, stride = np.int64(starts[view]), 1, 1
        places[first] = margins[view]
        for v in range(len(sizes) - 1, -1, -1):  # the last variable runs fastest, as in numpy
            if cliques[homes[view]] >> v & 1:
                step = stride * (terms[view] >> v & 1)
                for cell in range(first + done, first + done * sizes[v]):
                    places[cell] = places[cell - done] + step
                done, stride = done * sizes[v], max(stride, step * sizes[v])
    tour = _tour(homes, generators, len(cliques))
    return Tree(cliques, terms, homes, cells, margins, starts, places, tour, generators)


@summing_kernel
def _view(tree: Tree, view: int) -> tuple[int, Indices]:
    """Where its clique's cells start, and the place of each one's margin."""
    return tree.cells[tree.homes[view]], tree.places[tree.starts[view] : tree.starts[view + 1]]


@summing_kernel
def _margin(tree: Tree, view: int, p: Floats, sums: Floats) -> None:
    first, places = _view(tree, view)
    for m in range(tree.margins[view], tree.margins[view + 1]):
        sums[m] = 0.0
    for i in range(np.uint32(len(places))):
        sums[places[i]] += p[first + i]


@summing_kernel
def _ipf(tree: Tree, counts: Floats) -> tuple[Floats, Floats, float, int]:
    """The fitted counts of the cliques and views; h, which is NaN if IPF was too slow; and the sweeps."""
    p, sums, total = np.empty(tree.cells[-1]), np.empty(tree.margins[-1]), 0.0
    factors, margins = np.zeros(len(counts)) + 1.0, tree.margins
    for m in range(margins[1]):
        total += counts[m]
    level = total
    for c in range(len(tree.cliques)):
        cells, own = tree.cells[c + 1] - tree.cells[c], tree.generators + 2 * c
        level *= (margins[own + 1] - margins[own]) / cells
        for i in range(tree.cells[c], tree.cells[c + 1]):
            p[i] = total / cells
    for sweep in range(_SWEEPS):
        worst = 0.0
        for step in range(len(tree.tour)):
            source, view = tree.tour[step, 0], tree.tour[step, 1]
            _margin(tree, view, p, sums)
            if source < 0:
                for m in range(margins[view], margins[view + 1]):
                    sums[m] = counts[m] / sums[m]
                    factors[m] *= sums[m]
                    worst = max(worst, abs(sums[m] - 1))
            else:
                _margin(tree, source, p, sums)
                for m in range(margins[view + 1] - margins[view]):
                    sums[margins[view] + m] = sums[margins[source] + m] / sums[margins[view] + m]
            first, places = _view(tree, view)
            for i in range(np.uint32(len(places))):
                p[first + i] *= sums[places[i]]
        if worst < _TOLERANCE:
            for view in range(len(tree.terms)):
                _margin(tree, view, p, sums)
            # By the factors, the error is of the second order in the margins' errors.
            height = total * math.log(level / total)
            for m in range(len(counts)):
                height += counts[m] * math.log(factors[m])
            return p, sums, height, sweep
    return p, sums, math.nan, _SWEEPS


@summing_kernel
def _add(to: Floats, i: int, rows: Floats, k: int, factor: float) -> None:
    for j in range(to.shape[1]):
        to[i, j] += factor * rows[k, j]


@summing_kernel
def _average(tree: Tree, view: int, p: Floats, sums: Floats, by_cell: Floats, by_margin: Floats) -> None:
    """Add each column's mean given the view's variables."""
    first, places = _view(tree, view)
    for i in range(len(places)):
        _add(by_margin, places[i], by_cell, first + i, p[first + i] / sums[places[i]])


@summing_kernel
def _spread(tree: Tree, view: int, by_margin: Floats, shift: int, by_cell: Floats, factor: float) -> None:
    """Add to each cell the row that is `shift` places after its margin's."""
    first, places = _view(tree, view)
    for i in range(len(places)):
        _add(by_cell, first + i, by_margin, places[i] + shift, factor)


@summing_kernel
def _transform(tree: Tree, sizes: Ints, rows: Floats, moments: bool) -> None:
    """`Grid.moments`, or else `Grid.sums`, on each generator's margin."""
    for g in range(tree.generators):
        first, stride = np.int64(tree.margins[g]), 1
        for v in range(len(sizes) - 1, -1, -1):
            if tree.terms[g] >> v & 1:
                for m in range(first, tree.margins[g + 1]):
                    baseline = m - (m - first) // stride % sizes[v] * stride
                    if baseline < m:
                        _add(rows, baseline if moments else m, rows, m if moments else baseline, 1.0)
                stride *= sizes[v]


@summing_kernel
def _parameters(tree: Tree, sizes: Ints) -> Ints:
    """The place of each free θ, in the margin of the first generator that holds its term."""
    found, count = np.empty(tree.margins[tree.generators], np.int64), 0
    for g in range(tree.generators):
        for m in range(tree.margins[g] + 1, tree.margins[g + 1]):
            rest, term, first = m - np.int64(tree.margins[g]), 0, 0
            for v in range(len(sizes) - 1, -1, -1):
                if tree.terms[g] >> v & 1:
                    term |= (rest % sizes[v] > 0) << v
                    rest //= sizes[v]
            while term & ~tree.terms[first]:
                first += 1
            if first == g:
                found[count] = m
                count += 1
    return found[:count]


@summing_kernel
def fit(sizes: Ints, generators: Ints, counts: Floats) -> tuple[float, Floats, int]:
    """h at the mode, or NaN if that is too costly to find here; minus the Hessian; and the cells visited.

    `counts` is the generators' margins, end to end. The Hessian is N times the covariance of the indicators
    f. Messages up and down the tree give the mean of every f given each cell of each clique.
    """
    tree = _junction_tree(sizes, generators)
    free, cliques, margins = _parameters(tree, sizes), len(tree.cliques), tree.margins
    d = len(free)
    if (np.int64(tree.cells[-1]) + margins[-1]) * d > _MOST_ENTRIES:
        return math.nan, np.empty((0, 0)), 0
    p, sums, height, sweeps = _ipf(tree, counts)
    by_cell, by_margin = np.zeros((len(p), d)), np.zeros((len(sums), d))
    for j in range(d):
        by_margin[free[j], j] = 1.0
    _transform(tree, sizes, by_margin, False)
    for g in range(tree.generators):
        _spread(tree, g, by_margin, 0, by_cell, 1.0)
    root = tree.generators + 2 * cliques - 2
    for own in range(tree.generators, root, 2):
        _average(tree, own, p, sums, by_cell, by_margin)
        _spread(tree, own + 1, by_margin, np.int64(margins[own]) - margins[own + 1], by_cell, 1.0)
    _average(tree, root, p, sums, by_cell, by_margin)
    for own in range(root - 2, tree.generators - 1, -2):
        _average(tree, own + 1, p, sums, by_cell, by_margin)
        shift = np.int64(margins[own + 1]) - margins[own]
        for m in range(margins[own], margins[own + 1]):  # what came from below is there already
            _add(by_margin, m + shift, by_margin, m, -1.0)
        _spread(tree, own, by_margin, shift, by_cell, 1.0)
    centred, hessian = np.zeros((len(counts), d)), np.zeros((d, d))
    for g in range(tree.generators):
        _average(tree, g, p, sums, by_cell, centred)
    for m in range(len(counts)):
        for j in range(d):
            centred[m, j] = sums[m] * (centred[m, j] - by_margin[margins[root], j])
    _transform(tree, sizes, centred, True)
    for j in range(d):
        _add(hessian, j, centred, free[j], 1.0)
    return height, hessian, len(tree.places) * (3 * sweeps + d // 2)
