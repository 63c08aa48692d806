from pathlib import Path

import pandas as pd
import pytest

from egviz import SAMPLES, Choices, read_table

SHAPES = {
    "rochdale": (665, 8),
    "czech": (1841, 6),
    "titanic": (2201, 4),
    "marks": (88, 5),
    "heads": (25, 4),
    "growth": (72, 42),
    "nhefs": (1629, 18),
    "penguins": (344, 8),
    "asia": (10_000, 8),
    "alarm": (10_000, 37),
    "snps": (42, 25_531),
    "snps300": (300, 25_531),
}


@pytest.mark.parametrize("key", SAMPLES)
def test_a_sample_loads_as_its_entry_describes(key):
    sample, table = SAMPLES[key], read_table(key)
    assert (table.rows + table.reading.rows_dropped, len(table.names)) == SHAPES[key]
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


def test_the_files_with_gaps_keep_their_sources_rows_and_codes():
    folder = Path(__file__).parents[2] / "sample_data"
    nhefs, penguins = (pd.read_csv(folder / SAMPLES[key].file) for key in ("nhefs", "penguins"))
    gaps = nhefs.isna().sum()
    assert gaps[gaps > 0].to_dict() == {"wt82_71": 63, "income": 62, "cholesterol": 16, "sbp": 77}
    assert nhefs.groupby("qsmk")["wt82_71"].mean().round(2).to_dict() == {0: 1.98, 1: 4.53}
    assert (nhefs[["sex", "race", "exercise", "active"]].min() == 0).all()
    assert penguins["species"].value_counts().to_dict() == {"Adelie": 152, "Gentoo": 124, "Chinstrap": 68}
    assert penguins.isna().sum().tolist() == [0, 0, 2, 2, 2, 2, 11, 0]


def test_networks_give_their_graph_and_other_draws():
    assert [len(SAMPLES[key].true_graph().arrows) for key in ("asia", "alarm")] == [8, 46]
    assert SAMPLES["rochdale"].true_graph() is None
    first, second = (SAMPLES["asia"].load(Choices(sample_size=20, seed=seed)) for seed in (0, 1))
    assert first.rows == 20 and (first.codes != second.codes).any()
    chosen = read_table("asia", sample_size=20, columns=["asia", "smoke"])
    assert chosen.codes.tolist() == first.select(["asia", "smoke"]).codes.tolist()
