"""Whole numbers with many values: codes or measurements, on tables drawn so that the answer is known."""

import numpy as np
import pandas as pd
import pytest

from egviz import EgvizError, Wishart, read_table, search

ROWS = 1200


@pytest.mark.parametrize("values", [range(1, 35), range(201, 213), np.arange(3, 28) ** 3 + 10_000])
@pytest.mark.parametrize("seed", range(3))
def test_numbers_whose_effects_follow_no_curve_are_a_category(values, seed):
    rng = np.random.default_rng(seed)
    level = rng.integers(len(values), size=ROWS)
    sales = 0.7 * rng.normal(size=len(values))[level] + rng.normal(size=ROWS)
    frame = pd.DataFrame({"x": np.take(values, level), "sales": sales, "other": rng.normal(size=ROWS)})
    table = read_table(frame)
    assert table.reading.column("x").role == "category" and "since sales" in table.reading.column("x").note
    assert search(table).best.model.edge("x", "sales")
    for choices in {"infer_order": False}, {"roles": {"x": "measurement"}}, {"numbers": "measurement"}:
        assert read_table(frame, **choices).continuous


@pytest.mark.parametrize(
    "effect", [lambda x: x / 10, lambda x: (x - 45) ** 2 / 50, lambda x: 4 * (x >= 60), lambda x: 0 * x]
)
def test_whole_measurements_stay_measurements(effect):
    rng = np.random.default_rng(0)
    for x in rng.integers(20, 70, ROWS), rng.poisson(50, ROWS):
        assert read_table({"x": x, "y": effect(x) + rng.normal(size=ROWS)}).continuous


def test_years_heaped_readings_and_a_patients_own_values_stay_measurements():
    rng = np.random.default_rng(0)
    group, noise = rng.integers(40, size=ROWS), rng.normal(size=ROWS)
    shocks = rng.normal(size=40)[group] + noise
    assert read_table({"fiscal_year": 1980 + group, "y": shocks}).continuous
    assert read_table({"patient_id": group, "cm": rng.integers(150, 190, 40)[group], "y": shocks}).continuous
    pulse = rng.normal(72, 10, ROWS)
    heaped = np.where(noise > 0, pulse.round(), 4 * (pulse / 4).round())
    assert "pulse" in read_table({"pulse": heaped, "by_machine": noise > 0}).measurements


def test_a_name_tells_a_code_unless_it_names_a_quantity():
    rng = np.random.default_rng(0)
    names = "zip", "home_region", "days_in_hospital", "visits_clinic", "x"
    table = read_table({name: rng.integers(30, 60, ROWS) for name in names})
    assert set(table.measurements) == set(names[2:]) and not table.ordered


@pytest.mark.parametrize(("name", "effects"), [("marital", [0, 0, 0, 0]), ("x", [0, 2, -2, 1])])
def test_gaussian_models_refuse_the_codes_of_unordered_categories(name, effects):
    rng = np.random.default_rng(0)
    code = rng.integers(4, size=ROWS)
    frame = pd.DataFrame({name: code + 1, "y": np.take(effects, code) + rng.normal(size=ROWS)})
    for use in Wishart, lambda data: search(data, family="gaussian"):
        with pytest.raises(EgvizError, match=f"numbers in {name} are codes.*role of ordered"):
            use(frame)
    for choices in {"infer_order": False}, {"roles": {name: "ordered"}}:
        assert Wishart(read_table(frame, **choices)).names == (name, "y")
    assert Wishart(frame.assign(**{name: code % 2})).rows == ROWS
