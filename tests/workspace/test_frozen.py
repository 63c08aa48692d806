"""Files and links of every released format open whole. Neither they nor the values here may be edited."""

import pytest

from egviz import parse_graph
from egviz.searches.settings import ModelSettings
from egviz.workspace import file, link
from egviz.workspace.dataset import Bundled
from egviz.workspace.saved_data import digest
from tests.workspace.examples import FROZEN, NAMES, named


def opened(name):
    workspace, _ = file.parse_workspace((FROZEN / f"{name}.egviz.json").read_bytes())
    return workspace


def winners(workspace):
    results = (kept.result for kept in workspace.searches)
    return [(result.space.family, round(result.best.log_score, 4)) for result in results]


def test_every_format_has_its_examples():
    for kind, newest in (("format", file.VERSION), ("link", link.VERSION)):
        assert {int(path.name.split("-")[1]) for path in FROZEN.glob(f"{kind}-*")} == {*range(1, newest + 1)}


def test_format_1_with_an_upload():
    workspace = opened("format-1-survey")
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


def test_format_1_with_a_simulation_a_sample_and_measurements():
    workspace = opened("format-1-simulation")
    assert winners(workspace) == [
        ("gaussian", -178.369),
        ("gaussian-decomposable", -178.369),
        ("essential", -178.369),
        ("graphical", -6728.0718),
        ("essential", -583.9664),
    ]
    assert str(workspace.searches[3].result.best.model) == "[AC][AE][BC][BE][DE][F]"
    assert workspace.score(parse_graph("a -> c <- b")) == pytest.approx(-583.9664, abs=1e-4)
    assert workspace.upload.data.continuous and workspace.upload.data.rows == 40


def test_links_of_format_1():
    titanic = link.parse_token((FROZEN / "link-1-titanic.txt").read_text())
    assert titanic.graph == parse_graph("Class -> Survived <- Sex; Age") and titanic.history.at == 1
    assert titanic.positions["Age"] == (12.5, -300) and titanic.settings.ess == 4
    assert titanic.dataset.source == Bundled("titanic") and digest(titanic.dataset.data) == "66da8dbace3e1c3a"
    # A link holds no rows, so a simulation must go on drawing the same ones.
    figure = link.parse_token((FROZEN / "link-1-figure_1.txt").read_text())
    assert digest(figure.dataset.data) == "efcf4587ee868732"
    assert figure.dataset.origin.startswith("5275254ee205")  # the key of shelved settings


def test_the_defaults_that_format_1_leaves_unsaid():
    defaults = {"ess": 1, "delta": 3, "edge_penalty": 0, "neighbourhood": "boundary", "marginal": "best"}
    defaults |= {"standardise": True, "binned": False, "max_predictors": None}
    assert ModelSettings().model_dump(include=set(defaults)) == defaults
