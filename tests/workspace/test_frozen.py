"""Files and links of every released format open whole. Neither they nor the values here may be edited."""

import json

import pytest

from egviz import SearchRecord, parse_graph, read_table, search
from egviz.families.family import SETTINGS
from egviz.workspace import file, link
from egviz.workspace.dataset import Bundled, load
from egviz.workspace.saved import VERSION, digest
from egviz.workspace.switching import with_data
from tests.workspace.examples import FROZEN, NAMES, named

EVERY_FORMAT = pytest.mark.parametrize("version", range(1, VERSION + 1))


def opened(name):
    workspace, _ = file.parse_workspace((FROZEN / f"{name}.egviz.json").read_bytes())
    return workspace


def winners(workspace):
    results = (kept.result for kept in workspace.searches)
    return [(result.space.family, round(result.best.log_score, 4)) for result in results]


def test_every_format_has_its_examples():
    for kind in ("format", "link", "search"):
        assert {int(path.name.split("-")[1]) for path in FROZEN.glob(f"{kind}-*")} == {*range(1, VERSION + 1)}


@EVERY_FORMAT
def test_a_file_with_an_upload(version):
    workspace = opened(f"format-{version}-survey")
    assert (len(workspace.history.steps), workspace.history.at) == (7, 5)
    assert workspace.graph == named("a -- b -- c -- a; d") and workspace.positions[NAMES[3]] == (301.5, 360)
    assert workspace.history.current.generators == (NAMES[:2], NAMES[1:3], NAMES[:3:2], NAMES[3:])
    assert workspace.dataset.data.rows == 245 and workspace.settings.knowledge.forbidden == (NAMES[2:],)
    assert winners(workspace) == [
        ("essential", -638.9949),
        ("decomposable", -637.3829),
        ("hierarchical", -637.3829),
        ("regression", -160.1532),
    ]
    essential = workspace.results[-1]
    assert essential.best.model == named("a -- b -- c; d")
    assert essential.edges.edges[0].forward == pytest.approx(0.113576, abs=1e-6)
    assert workspace.score(essential.best.model) == pytest.approx(-638.9949, abs=1e-4)


@EVERY_FORMAT
def test_a_file_with_a_simulation_a_sample_and_measurements(version):
    workspace = opened(f"format-{version}-simulation")
    assert winners(workspace) == [
        ("gaussian", -178.369),
        ("gaussian-decomposable", -178.369),
        ("essential", -178.369),
        ("graphical", -6728.0718),
        ("essential", -583.9664),
    ]
    assert str(workspace.searches[3].result.best.model) == "[AC][AE][BC][BE][DE][F]"
    assert workspace.score(parse_graph("a -> c <- b")) == pytest.approx(-583.9664, abs=1e-4)
    assert workspace.uploads[0].data.continuous and workspace.uploads[0].data.rows == 40


@EVERY_FORMAT
def test_links(version):
    titanic = link.parse_token((FROZEN / f"link-{version}-titanic.txt").read_text())
    assert titanic.graph == parse_graph("Class -> Survived <- Sex; Age") and titanic.history.at == 1
    assert titanic.positions["Age"] == (12.5, -300) and titanic.settings.ess == 4
    assert titanic.dataset.source == Bundled("titanic") and digest(titanic.dataset.data) == "66da8dbace3e1c3a"
    # A link holds no rows, so a simulation must go on drawing the same ones.
    figure = link.parse_token((FROZEN / f"link-{version}-figure_1.txt").read_text())
    assert digest(figure.dataset.data) == "efcf4587ee868732"
    assert figure.dataset.origin.startswith("5275254ee205")  # the key of shelved settings


@pytest.mark.parametrize("name", ["survey", "simulation", "edges", "mixed"])
@pytest.mark.parametrize("saved_again", [False, True])
def test_every_number_of_a_format_1_search_comes_back(name, saved_again):
    searches = json.loads((FROZEN / f"format-1-{name}.egviz.json").read_bytes())["searches"]
    workspace = opened(f"format-1-{name}")
    if saved_again:
        workspace, _ = file.parse_workspace(file.workspace_bytes(workspace))
    for saved, kept in zip(searches, workspace.searches, strict=True):
        record, result = saved["record"], kept.result
        for before, after in zip(record["models"], result.models, strict=True):
            assert (before["model"], before["log_score"]) == (str(after.model), after.log_score)
            assert (before["log_marginal_likelihood"], before["standard_error"]) == tuple(after.estimate)
            # A share among the models kept was never a posterior probability.
            assert after.probability == (None if record["log_evidence"] is None else before["probability"])
        edges = result.edges.edges if result.edges else ()
        weights = [[edge.a, edge.b, edge.weight, edge.forward, edge.backward] for edge in edges]
        assert weights == (record["edges"] or {"edges": []})["edges"]
        for text, times in record["draws"].items():
            assert result.posterior[result.space.parse(text)] == times / sum(record["draws"].values())


def test_format_1_with_bins_chains_and_a_bootstrap():
    workspace = opened("format-1-edges")
    assert workspace.dataset.data.sizes == (2, 2, 3) and len(workspace.results) == 2
    assert [kept.result.edges.basis for kept in workspace.searches[:3]] == ["chains", "bootstrap", "chains"]
    assert workspace.searches[1].result.edges.edges[-1][2:6] == (None, 0, 0, 0.1)
    for kept in workspace.searches:
        again = kept.result.record().replay(kept.dataset.data)
        assert again.best.log_score == pytest.approx(kept.result.best.log_score, abs=1e-9)


def test_format_1_keeps_its_bins_complete_rows_and_uniform_prior():
    workspace = opened("format-1-mixed")
    assert (workspace.dataset.data.rows, workspace.score.key, len(workspace.results)) == (100, "bdeu", 4)
    assert workspace.score.log_score(workspace.graph) == pytest.approx(-1553.57895962766, abs=1e-8)
    for kept in workspace.searches:
        again = kept.result.record().replay(kept.dataset.data)
        assert again.best.log_score == pytest.approx(kept.result.best.log_score, abs=1e-8)
    assert len(with_data(workspace, workspace.searches[0].dataset).results) == 1
    assert with_data(workspace, load(Bundled("nhefs"))).score.key == "mixed"


def test_what_format_1_leaves_unsaid_does_not_follow_the_live_defaults(monkeypatch):
    monkeypatch.setitem(SETTINGS, "delta", SETTINGS["delta"]._replace(default=7.0))
    assert opened("format-1-survey").settings.delta == 3


@EVERY_FORMAT
def test_a_search_record(version):
    record = SearchRecord.model_validate_json((FROZEN / f"search-{version}-czech.json").read_bytes())
    czech = read_table("czech")
    for result in record.restore(czech), record.replay(czech), search(czech, **record.arguments()):
        assert (str(result.best.model), round(result.best.log_score, 4)) == (
            "[AC][ADE][BC][BE][F]",
            -6722.8249,
        )
        assert result.edges.between("D", "F").frequency == 0.05 and result.evaluated == 300
