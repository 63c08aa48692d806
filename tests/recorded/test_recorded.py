"""A seed gives the answer that it gave before, from the library and on the command line."""

import json

import pytest

from tests.recorded.cases import ANSWERS, CASES

RECORDED = json.loads(ANSWERS.read_text("utf-8"))


def assert_holds(found, recorded, place=""):
    """Equal up to rounding, though an object may have gained fields."""
    if isinstance(recorded, dict):
        for name, value in recorded.items():
            assert name in found, f"{place} lacks {name}"
            assert_holds(found[name], value, f"{place}/{name}")
    elif isinstance(recorded, list):
        assert len(found) == len(recorded), place
        for k, (one, other) in enumerate(zip(found, recorded, strict=True)):
            assert_holds(one, other, f"{place}/{k}")
    else:
        assert found == (pytest.approx(recorded, abs=1e-6) if isinstance(recorded, float) else recorded), (
            place
        )


@pytest.mark.parametrize("name", CASES)
def test_the_answer_is_the_recorded_one(name):
    answer, case = CASES[name]
    assert_holds(answer(case), RECORDED[name])
