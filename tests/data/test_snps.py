import numpy as np
import pytest

from egviz.data.simulate import planted_snps, simulated_snps
from egviz.errors import EgvizError


def test_the_default_has_the_shape_of_the_slides():
    table = simulated_snps()
    assert table.sizes == (2, *[3] * 25_530)
    assert table.contingency([0]).tolist() == [25, 17]
    assert np.array_equal(table.codes, simulated_snps().codes)
    assert not np.array_equal(table.codes, simulated_snps(seed=1).codes)


def test_genotypes_are_in_hardy_weinberg_proportions_and_only_the_planted_matter():
    table = simulated_snps(20_000, 30)
    minor = table.codes[1:].mean(axis=1) / 2
    assert (table.codes[1:] == 1).mean(axis=1) == pytest.approx(2 * minor * (1 - minor), abs=0.015)
    related = np.flatnonzero(np.abs(np.corrcoef(table.codes)[0]) > 0.03)[1:]
    assert tuple(table.names[v] for v in related) == planted_snps(table)
    assert planted_snps(table.select(table.names[::2])) == ()


@pytest.mark.parametrize("arguments", [(1, 10), (10, 2), (10**6, 10**6), (10, 10, -1)])
def test_impossible_sizes_are_refused(arguments):
    with pytest.raises(EgvizError):
        simulated_snps(*arguments)
