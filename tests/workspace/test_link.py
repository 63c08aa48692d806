import base64
import json
import random
import zlib

import pytest

from egviz import EgvizError, MixedGraph, parse_graph
from egviz.workspace.dataset import Bundled, Simulation, Upload, load
from egviz.workspace.link import parse_token, share_token
from egviz.workspace.state import Workspace
from egviz.workspace.switching import with_data
from tests.mutation import mutants, refusals
from tests.workspace.examples import titanic


def unpacked(token):
    return zlib.decompress(base64.urlsafe_b64decode(token[2:] + "==")).decode()


def token_of(text):
    return "2." + base64.urlsafe_b64encode(zlib.compress(text.encode())).decode().rstrip("=")


@pytest.mark.parametrize(
    "example", [titanic, Workspace.figure_1, lambda: Workspace.of(parse_graph('"年齢" -> "a&b"'))]
)
def test_a_link_gives_the_graph_its_layout_its_history_and_its_data(example):
    before = example()
    after = parse_token(share_token(before))
    for part in ("history", "positions", "dataset", "settings"):
        assert getattr(after, part) == getattr(before, part)


def test_a_link_holds_nothing_of_an_upload_but_the_names_of_its_variables():
    own = with_data(Workspace.figure_1(), load(Upload("secret.csv", b"x,y\nsecret,b\nb,secret\nb,b\nb,b")))
    assert "secret" in own.history.current.label
    replaced = with_data(own, load(Upload("other.csv", b"p,q\na,b\nb,a\nb,b\nb,b")))
    for workspace in (own, with_data(own, load(Bundled("titanic"))), replaced):
        assert "secret" not in unpacked(share_token(workspace))
    assert parse_token(share_token(own)).dataset is None


def test_a_link_is_under_8_kb_or_refused():
    rng, names = random.Random(0), [f"v{k}" for k in range(200)]

    def graph():
        return MixedGraph.build(names, {tuple(sorted(rng.sample(names, 2))) for _ in range(400)})

    workspace = Workspace.of(graph())
    for _ in range(5):
        workspace = workspace.push(graph(), "Another")
    with pytest.raises(EgvizError, match="8 kB"):
        share_token(workspace)
    token = share_token(workspace, history=False)
    assert len(token) < 8000 and parse_token(token).graph == workspace.graph


def with_recipe(**data):
    content = json.loads(unpacked(share_token(titanic())))
    return token_of(json.dumps(content | {"data": {"choices": {}} | data}))


STAR = {"nodes": [], "arrows": [[f"v{k}", "hub"] for k in range(16)], "lines": []}


@pytest.mark.parametrize(
    ("token", "message"),
    [
        (lambda: share_token(titanic())[:-9], "cut short"),
        (lambda: "3" + share_token(titanic())[1:], "newer egviz"),
        (lambda: "1." + "A" * 9000, "limit of 8 kB"),
        (lambda: token_of(" " * 5_000_000), "limit of 1 MB"),
        (lambda: with_recipe(source="upload", filename="a.csv", content=""), "damaged at 'data'"),
        (
            lambda: with_recipe(source="sample", name="alarm", choices={"sample_size": 5_000_000}),
            "100,000 rows",
        ),
        (lambda: with_recipe(source="sample", name="snps", choices={"sample_size": 5_000}), "1,000 rows"),
        (lambda: with_recipe(source="simulation", graph=STAR, rows=10, seed=0), "100,000 probabilities"),
    ],
)
def test_a_refusal_names_its_cause(token, message):
    with pytest.raises(EgvizError, match=message):
        parse_token(token())


def test_a_damaged_link_ends_in_a_workspace_or_our_error():
    token = share_token(Workspace.of(parse_graph("a -- b"), load(Simulation(parse_graph("a -- b"), 20))))
    assert refusals(parse_token, mutants(token, 200)) > 0
    assert refusals(parse_token, map(token_of, mutants(unpacked(token), 800))) > 0
