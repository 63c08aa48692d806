import pytest

from egviz import SAMPLES, Choices, read_table

SHAPES = {
    "rochdale": (665, 8),
    "czech": (1841, 6),
    "titanic": (2201, 4),
    "marks": (88, 5),
    "heads": (25, 4),
    "growth": (72, 42),
    "asia": (10_000, 8),
    "alarm": (10_000, 37),
    "snps": (42, 25_531),
    "snps300": (300, 25_531),
}


@pytest.mark.parametrize("key", SAMPLES)
def test_a_sample_loads_as_its_entry_describes(key):
    sample, table = SAMPLES[key], read_table(key)
    assert (table.rows, len(table.names)) == SHAPES[key]
    assert table.continuous == (key in ("marks", "heads", "growth"))
    assert tuple(sample.variables) == table.names[: len(sample.variables)]
    assert sample.response in (None, *table.names)
    assert sample.simulated == ("simulated" in sample.title) == ("simulated" in str(table.reading))


def test_published_figures():
    cells = read_table("rochdale").contingency(range(8))
    assert ((cells == 0).sum(), (cells <= 3).sum(), cells.max()) == (165, 217, 57)
    assert read_table("czech").contingency([0]).tolist() == [961, 880]
    assert read_table("titanic").contingency([1, 3]).tolist() == [[1364, 367], [126, 344]]
    assert read_table("marks").numbers("algebra").mean() == pytest.approx(50.60, abs=0.005)
    assert read_table("heads").numbers("l1").mean() == pytest.approx(185.72)


def test_networks_give_their_graph_and_other_draws():
    assert [len(SAMPLES[key].true_graph().arrows) for key in ("asia", "alarm")] == [8, 46]
    assert SAMPLES["rochdale"].true_graph() is None
    first, second = (SAMPLES["asia"].load(Choices(sample_size=20, seed=seed)) for seed in (0, 1))
    assert first.rows == 20 and (first.codes != second.codes).any()
    chosen = read_table("asia", sample_size=20, columns=["asia", "smoke"])
    assert chosen.codes.tolist() == first.select(["asia", "smoke"]).codes.tolist()
