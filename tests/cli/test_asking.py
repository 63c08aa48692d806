import json

import pytest

import egviz
from egviz.cli import main

THEORY = "B [exposure]; E [outcome]; B -> C -> E; B <- A -> E"


def record(capsys, *arguments):
    assert main([*arguments, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_each_command_gives_the_librarys_answer(capsys):
    tests = record(capsys, "test", "czech", THEORY, "--ess", "4")
    expected = egviz.local_tests(THEORY, "czech", ess=4)
    assert [row["log_bayes_factor"] for row in tests["tests"]] == expected["log_bayes_factor"].tolist()
    assert tests["repair"]["edge"] == "A → C"
    found = record(capsys, "query", "czech", THEORY, "E", "--given", "A=YES", "--do", "C = no")
    assert found["distribution"] == egviz.fit(THEORY, "czech").query("E", {"A": "yes"}, {"C": "no"}).to_dict()
    found = record(capsys, "effect", "czech", THEORY, "--contrast", "yes,no")
    assert found["estimate"] == pytest.approx(-egviz.effect(THEORY, "czech").estimate)
    assert found["minimal_sets"] == [["A"]]
    assert not record(capsys, "effect", "czech", THEORY, "B", "E", "--latent", "A")["identified"]
    averaged = record(capsys, "effect", "heads", "search", "l1", "b1", "--tier", "l1", "--tier", "b1")
    result = egviz.search("heads", knowledge=egviz.Knowledge(tiers=[["l1"], ["b1"]]))
    assert averaged["estimate"] == pytest.approx(egviz.effect(result, "heads", "l1", "b1").estimate)
    assert len(record(capsys, "fit", "heads", "l1 -> b1")["parameters"]) == 5


def test_a_network_answers_from_its_own_probabilities(capsys, tmp_path):
    egviz.write_bif(egviz.SAMPLES["asia"].network(), path := str(tmp_path / "asia.bif"))
    assert record(capsys, "query", path, path, "lung", "--do", "smoke=yes")["distribution"] == {
        "yes": 0.1,
        "no": 0.9,
    }


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["test", "czech", THEORY], "The data refute 1 of the graph's 2 implications."),
        (["effect", "czech", "A -- B -- C", "B", "C"], "depends on the direction of B – C"),
        (["effect", "czech", THEORY], "This assumes that the graph is right"),
        (["fit", "czech", "A -> B"], "A = yes"),
        (["query", "heads", "l1 -> b1", "b1", "--given", "l1=190"], "b1 given l1 = 190: mean 153.49"),
        (["query", "czech", THEORY, "E", "--given", "A"], "--given takes NAME=VALUE"),
        (["effect", "czech", "A -> B"], "Name the exposure"),
        (["effect", "czech", THEORY, "--ess", "2"], "--ess does not apply"),
        (["test", "czech", "A -> B -> C -> A"], "no DAG fits it"),
    ],
)
def test_what_is_printed(capsys, arguments, words):
    main(arguments)
    assert words in "".join(capsys.readouterr())
