"""The prior over models allows for the number of pairs, and every result says how it was scored."""

import math

import pytest

import egviz
from benchmarks import tables
from egviz import ModelSettings, make_space, search
from egviz.workspace.dataset import Bundled, Upload, load
from egviz.workspace.exports import report_html
from egviz.workspace.state import KeptSearch, Workspace
from egviz.workspace.switching import with_data


@pytest.mark.parametrize("family", egviz.FAMILIES)
@pytest.mark.parametrize(("size", "penalty"), [(10, 0), (11, math.log(55 / 45)), (30, math.log(435 / 45))])
def test_an_edge_costs_nothing_up_to_ten_variables(family, size, penalty):
    frame = tables.noise_table("measurements", size, 50, 0).frame
    own = {"response": "m0"} if family == "regression" else {}
    space, uniform = (make_space(family, frame, ModelSettings(**own, edge_penalty=p)) for p in (None, 0))
    model = space.parse("m0 ~ m1" if own else "m0 -- m1")
    assert space.log_score(model) == pytest.approx(uniform.log_score(model) - penalty)
    assert bool(space.scoring.prior_sentence) == (size > 10) and not uniform.scoring.prior_sentence


def test_among_many_candidates_one_predictor_is_expected():
    frame = tables.noise_table("measurements", 301, 100, 0).frame
    result = search(frame, "greedy", family="regression", response="m0")
    assert result.space.edge_penalty == pytest.approx(math.log(300)) and not result.best.model.predictors


def test_the_slides_growth_study_keeps_its_uniform_prior():
    assert make_space("gaussian", "growth").edge_penalty == egviz.Wishart("growth").edge_penalty == 0


@pytest.mark.parametrize("kind", tables.KINDS)
def test_wide_noise_has_hardly_an_edge(kind):
    frames = [tables.noise_table(kind, 70, 200, seed).frame for seed in range(3)]
    assert sum(len(search(frame, "ges").best.model.edges) for frame in frames) <= 3


def test_the_score_and_the_prior_stay_with_their_data():
    now = with_data(Workspace.figure_1(), load(Bundled("penguins"))).with_score("bdeu")
    away = with_data(now.with_settings(edge_penalty=0), load(Bundled("marks")))
    assert (away.score.key, away.settings.edge_penalty) == ("wishart", None)
    back = with_data(away, now.dataset)
    assert (back.score.key, back.settings.edge_penalty) == ("bdeu", 0)


def test_the_notebook_the_report_and_the_record_say_how_it_was_scored():
    frame = tables.with_gaps(tables.mixed_table(12, 300, 0, skewed=True).frame, 0.05, 0).assign(same=1)
    dataset = load(Upload("mine.csv", frame.rename(columns=lambda n: f"<i>{n}").to_csv(index=False).encode()))
    result, now = search(dataset.data, "ges"), with_data(Workspace.figure_1(), dataset)
    report = report_html(now.keep(KeptSearch(dataset, now.settings, result)))
    # The report has the reading's account, which does not name what is left out.
    pages = {result._repr_html_(): ("Gaps cost", "same (constant)"), report: ("are missing", "Left out: 1")}
    for page, own in pages.items():
        assert "<i>" not in page
        for words in ("Score: Mixed", "approximate", "by normal scores", "takes 0.383", *own):
            assert words in page
    scoring = result.record().scoring
    assert (scoring["score"], scoring["exact"], scoring["left_out"]) == (
        "mixed",
        False,
        {"<i>same": "constant"},
    )
    assert scoring["columns"].keys() == scoring["gaps"].keys() == set(dataset.data.names)
