import subprocess
import sys
import threading
from functools import cache

import numpy as np
import pytest

from egviz.bits import mask_of
from egviz.data.table import Table
from egviz.families.essential.gains import Gains
from egviz.families.search import search
from egviz.runtime import compiling
from egviz.scores import counting
from egviz.scores.bdeu import BDeu
from egviz.scores.counting import CountMarginals
from egviz.scores.wishart import Wishart
from tests.families.essential.cases import counts, measurements


def skewed_table(sizes, records, heaviest=1):
    rng = np.random.default_rng(records)
    codes = np.array([(size * rng.random(records) ** 2).astype(int) for size in sizes])
    levels = {f"v{v}": [str(k) for k in range(size)] for v, size in enumerate(sizes)}
    return Table.from_codes(levels, codes, rng.integers(1, heaviest + 1, records))


class Compiled(BDeu):
    """It uses the kernels however small the table is."""

    def marginals(self):
        return CountMarginals(self.table, self.ess)


FAST = {
    "plain": lambda: Compiled(skewed_table([2, 3, 1, 4, 2, 5], 700)),
    "one record": lambda: Compiled(skewed_table([2, 3, 2], 1)),
    "frequencies": lambda: Compiled(skewed_table([2, 3, 2, 4, 3], 90, 100_000), ess=5),
    "merged": lambda: Compiled(skewed_table([2, 3, 40, 2], 45_000, 3), ess=1e-6),
    "several blocks": lambda: Compiled(skewed_table([2, 3, 60_000, 4], 45_000, 3)),
    "large tables": lambda: Compiled(skewed_table([20, 20, 300, 20, 20, 2, 20], 400), ess=1e4),
    "tallies": lambda: Compiled(skewed_table([30, 4, 31, 3, 32, 5, 30], 6000, 40)),
    "measurements": lambda: Wishart(measurements(6, 0)),
}


@pytest.mark.parametrize("case", FAST)
def test_fast_marginals_equal_the_scores_own(case):
    score = FAST[case]()
    fast = score.marginals()
    subsets = range(1 << fast.count)
    expected = np.array([score.log_marginal(subset) for subset in subsets])
    close = {"rtol": 1e-12, "atol": 1e-8}
    np.testing.assert_allclose([fast.single(subset) for subset in subsets], expected, **close)
    for subset in subsets:
        np.testing.assert_allclose(
            fast.around(subset), expected[subset ^ 1 << np.arange(fast.count)], **close
        )
        more = [x for x in range(fast.count) if not subset >> x & 1][::2]
        np.testing.assert_allclose(
            fast.with_each(subset, more), expected[[subset | 1 << x for x in more]], **close
        )
    fast.subset_cost = 0.1 / 7  # ranges that start anywhere
    for largest in (2, fast.count):
        values, wanted = np.zeros(len(expected)), np.bitwise_count(subsets) <= largest
        assert list(fast.fill(values, largest))[-1] == len(values)
        np.testing.assert_allclose(values[wanted], expected[wanted], **close)


def test_a_table_with_more_cells_than_a_float_can_count_is_scored():
    score = Compiled(skewed_table([2] * 1100, 50))
    for subset in (mask_of(range(40)), mask_of(range(1099))):
        assert score.marginals().single(subset) == pytest.approx(score.compute(subset), rel=1e-12)


def test_caches_are_bounded_and_emptying_them_changes_nothing(monkeypatch):
    score = Compiled(counts(6, 0))
    families = [(y, parents) for y in range(6) for parents in range(64) if not parents >> y & 1]
    roomy = Gains(score)
    expected = [roomy.toggles(*family).gains for family in families]
    monkeypatch.setattr("egviz.scores.marginals.CACHE_BYTES", 3000)
    monkeypatch.setattr("egviz.scores.marginals.MAX_CACHED_SUBSETS", 5)
    small = Gains(score)
    np.testing.assert_allclose([small.toggles(*family).gains for family in families], expected, atol=1e-8)
    assert max(map(len, (small.known, small.marginals._rows, small.marginals._singles))) <= 5


def test_a_search_reports_the_compiler_and_can_be_stopped_while_it_works(monkeypatch):
    stop, release, stages = threading.Event(), threading.Event(), []
    monkeypatch.setattr(counting, "kernels", cache(release.wait))
    monkeypatch.setattr(compiling, "_LOADING_SECONDS", 0.0)

    def report(progress):
        stages.append(progress.stage)
        if progress.compiling:
            stop.set()

    try:
        result = search(BDeu(counts(12, 0, rows=9000, density=0.2)), progress=report, stop=stop)
    finally:
        release.set()
    assert "Compiling" in stages[-1]
    assert result.ending == "stopped"
    assert not result.best.model.edges


def test_a_small_problem_does_not_load_the_compiler():
    program = (
        "import sys, egviz; egviz.search(egviz.read_table('rochdale')); sys.exit('numba' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_subclass_that_scores_otherwise_gets_no_fast_path():
    class Halved(BDeu):
        def compute(self, subset):
            return super().compute(subset) / 2

    table = counts(12, 0, rows=9000, density=0.2)
    assert Halved(table).marginals().single(0b111) == pytest.approx(BDeu(table).compute(0b111) / 2)
