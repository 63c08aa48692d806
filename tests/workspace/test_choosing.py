import pandas as pd

from egviz import Binning, Choices, read_table
from egviz.workspace import choosing

FRAME = pd.DataFrame({"x": [*"abcdab"], "y": [1, 2, 1, 2, 2, 1], "z": [1, 5, 2, 2, 3, 4]})


def merged(choices, levels, name):
    return choosing.with_merge(choices, read_table(FRAME, choices).reading.column("x"), levels, name)


def test_merges_build_on_each_other_and_on_declared_levels():
    choices = merged(Choices(), ["b"], "a")
    choices = choosing.with_levels(choices, "x", ["e", "d", "c", "a", " "])
    choices = merged(choices, ["a", "c"], "")
    table = read_table(FRAME, choices)
    assert table.levels[0] == ("e", "d", "a or c")
    assert table.contingency([0]).tolist() == [0, 1, 5]
    assert choosing.as_found(choices, "x") == Choices()


def test_the_latest_decision_wins():
    choices = choosing.with_role(choosing.with_role(Choices(), "z", "omit"), "z", "frequency")
    assert read_table(FRAME, choices).rows == 17
    choices = choosing.with_variables(choosing.with_role(Choices(), "x", "omit"), ["x"])
    assert read_table(FRAME, choices).names == ("x",)
    assert read_table(FRAME, choosing.with_role(choices, "y", "category")).names == ("x", "y")


def test_another_layout_forgets_the_old_columns():
    choices = choosing.with_binning(Choices(missing="level", columns=["z"]), "z", Binning())
    assert choosing.with_layout(choices, header=False) == Choices(missing="level", header=False)
