"""The library, the command line, the pages, the report and the script give the same numbers."""

import html
import json
import re
import threading

import numpy as np
import pandas as pd
import pytest

import egviz
from egviz import FAMILIES, EgvizError, ModelSettings
from egviz.cli import main
from egviz.cli.groups import flag
from egviz.families.essential import ges
from egviz.families.gaussian import climbing as gaussian
from egviz.ui.views import VIEWS
from egviz.workspace.dataset import Bundled, Upload, load
from egviz.workspace.exports import replay_script, report_html
from egviz.workspace.state import KeptSearch, Workspace
from egviz.workspace.switching import with_data
from tests.ui.pages import opened, ran, text

EVERY_FAMILY = pytest.mark.parametrize("family", VIEWS)


def random_work(family, seed):
    """A workspace of four variables round a cycle, under random settings, and its family's space."""
    rng = np.random.default_rng([seed, *family.encode()])
    ring = np.eye(4) + 0.4 * (np.roll(np.eye(4), 1, 0) + np.roll(np.eye(4), -1, 0))
    frame = pd.DataFrame(rng.multivariate_normal(np.zeros(4), np.linalg.inv(ring), 150), columns=list("ABCD"))
    measured = family.startswith("gaussian") or (family in ("essential", "regression") and seed % 2)
    content = (frame.round(3) if measured else frame > 0).to_csv(index=False).encode()
    dataset = load(Upload("ring.csv", content))
    settings = {"ess": rng.uniform(0.5, 4), "delta": rng.uniform(3, 6), "edge_penalty": rng.uniform(0, 1)}
    now = with_data(Workspace.of(egviz.MixedGraph.build("ABCD")), dataset).with_settings(
        response="A", **settings
    )
    return now, egviz.make_space(family, dataset.data, FAMILIES[family].own(now.settings, dataset.data))


@pytest.fixture
def command(tmp_path, capsys):
    def run(name, now, space, *arguments):
        (tmp_path / "ring.csv").write_bytes(now.dataset.source.content)
        flags = [str(x) for name, value in space.problem.settings.items() for x in (flag(name), value)]
        path = str(tmp_path / "ring.csv")
        assert main([name, path, *map(str, arguments), "--family", space.family, *flags, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run


def documents(now, capsys):
    exec(compile(replay_script(now), "replay.py", "exec"), scope := {"__name__": "replay"})
    for part in "replay_steps", "replay_searches":
        scope[part](scope["load_data"]())
    return capsys.readouterr().out, words(report_html(now))


def words(markup):
    return html.unescape(re.sub("<[^>]*>", "", markup)).replace("−", "-").replace(",", "")


def page(module, now, **widgets):
    app = opened(module)
    session = app.session_state["session"]
    session.workspace = now
    session.kept.setdefault("widgets", {}).update(
        {f"search-{name}": value for name, value in widgets.items()}
    )
    return ran(app)


def test_the_app_has_a_view_of_every_family():
    assert set(VIEWS) == set(FAMILIES)


@EVERY_FAMILY
@pytest.mark.parametrize("seed", range(2))
def test_the_models_of_a_search(family, seed, command, capsys):
    now, space = random_work(family, seed)
    finalists = [] if space.exact else ["--finalists", 3]
    result = egviz.search(space, top=3, finalists=None if space.exact else 3)
    best, second = (scored.model for scored in result.models[:2])
    estimate, step = space.estimate(second), space.bayes_factor(best, second)
    assert tuple(result.models[1].estimate) == pytest.approx(tuple(estimate))
    assert tuple(result.models[1].bayes_factor) == pytest.approx(tuple(step), abs=1e-7)
    assert egviz.compare(best, second, space).estimate == step

    scored, compared = command("score", now, space, second), command("compare", now, space, best, second)
    assert (scored["log_marginal_likelihood"], scored["standard_error"]) == pytest.approx(tuple(estimate))
    assert (compared["log_bayes_factor"], compared["standard_error"]) == pytest.approx(tuple(step))
    listed = command("search", now, space, "--top", 3, *finalists)["models"][1]
    assert (listed["log_marginal_likelihood"], listed["log_bayes_factor"]) == pytest.approx(
        (estimate.value, step.value)
    )

    now = now.keep(KeptSearch(now.dataset, now.settings, result.record().restore(now.dataset.data)))
    for document in documents(now, capsys):
        assert f"{estimate.value:.4f}" in document and f"{step.value:z.4f}" in document
    shown = words(text(page("search", now, family=family, view="Top models")))
    assert f"2. {estimate.figure(digits=2)}" in shown and f"Log Bayes factor {step.figure(digits=2)}" in shown


@pytest.mark.parametrize("family", [family for family, view in VIEWS.items() if view.opened])
@pytest.mark.parametrize("seed", range(3))
def test_a_step_on_the_canvas(family, seed, command, capsys):
    now, space = random_work(family, seed)
    rng, view = np.random.default_rng(seed), VIEWS[family]
    # Near the best, which has no closed form in the families that allow a cycle.
    before = egviz.search(space, finalists=None if space.exact else 0).best.model
    after = (near := space.neighbours(before)).model(int(rng.integers(len(near))))
    estimate, step = space.estimate(after), space.bayes_factor(before, after)
    for model in before, after:
        now = view.opened(now, model, "A step", None)

    compared = command("compare", now, space, before, after)
    assert (compared["log_bayes_factor"], compared["standard_error"]) == pytest.approx(tuple(step))
    for document in documents(now, capsys):
        assert f"{estimate.value:.4f}" in document and f"{step.value:+z.4f}" in document
    shown = words(text(page("workbench", now)))
    assert f"{estimate.figure()} ({estimate.accuracy})" in shown
    assert f"Log Bayes factor {step.figure('+z', 2)} ({step.accuracy})" in shown


@EVERY_FAMILY
@pytest.mark.parametrize("how", ["enumerated", "sampled", "resampled", "found"])
def test_every_view_of_a_result(family, how):
    now, space = random_work(family, 0)
    choices = {
        "enumerated": {},
        "sampled": {"method": "mc3", "chains": 2, "tolerance": 0.05},
        "resampled": {"method": "greedy", "edges": "bootstrap", "replicates": 5},
        "found": {"method": "ges" if family == "essential" else "greedy"},
    }[how]
    result = egviz.search(space, finalists=None if space.exact else 2, workers=1, **choices)
    now = now.keep(KeptSearch(now.dataset, now.settings, result.record().restore(now.dataset.data)))
    app = page("search", now, family=family)
    views = app.button_group(key="search-view").options
    assert len(views) >= 5
    for view in views:
        ran(app.button_group(key="search-view").set_value(view))
        assert not app.error and "None" not in words(text(app)).replace("None of", "")
        for toggle in app.toggle:
            if toggle.key == "gaussian-average":
                ran(toggle.set_value(True))
        if view in ("Estimates", "Edge probabilities") and family != "essential":
            weighed = "whole posterior" in text(app) or "osterior probabilities" in text(app)
            assert weighed or how not in ("enumerated", "sampled")


def test_what_two_models_share_cancels_on_the_command_line(capsys):
    g, h = "[AB][BC][CD][AD][E][F]", "[AB][BC][CD][AD][EF]"
    main(["compare", "czech", g, h, "--family", "graphical", "--json"])
    found = json.loads(capsys.readouterr().out)
    assert (round(found["log_bayes_factor"], 4), found["standard_error"]) == (-2.4448, 0)


@pytest.mark.parametrize(
    ("data", "choices", "name"),
    [
        ("czech", {"response": "A"}, "response"),
        ("czech", {"settings": ModelSettings(response="A")}, "response"),
        ("czech", {"delta": 3}, "delta"),
        ("czech", {"standardise": False}, "standardise"),
        ("heads", {"ess": 2}, "ess"),
        ("heads", {"score": "wishart", "binned": True}, "binned"),
        ("heads", {"family": "gaussian", "binned": True}, "binned"),
        ("heads", {"family": "gaussian", "knowledge": egviz.Knowledge(max_parents=1)}, "max_parents"),
        ("czech", {"family": "decomposable", "neighbourhood": "perlman"}, "neighbourhood"),
        ("czech", {"family": "regression", "response": "A", "knowledge": egviz.Knowledge()}, "knowledge"),
        ("czech", {"marginal": "laplace"}, "marginal"),
        ("czech", {"q": 0.5}, "q"),
        ("czech", {"method": "greedy", "temperature": 2}, "temperature"),
        ("czech", {"options": egviz.SearchOptions(method="greedy", iterations=2)}, "iterations"),
        ("czech", {"chains": 2}, "chains"),
        ("czech", {"method": "mc3", "chain_steps": 20}, "chain_steps"),
        ("czech", {"edges": "chains", "replicates": 20}, "replicates"),
        ("czech", {"finalists": 3}, "finalists"),
    ],
)
def test_a_keyword_that_does_not_apply_is_refused_by_name(data, choices, name):
    with pytest.raises(EgvizError, match=f"^{name} does not apply"):
        egviz.search(data, **choices)


def test_so_is_one_for_a_race_or_for_the_edges():
    with pytest.raises(EgvizError, match=r"^temperature does not apply"):
        egviz.race("heads", ["moss", "mc3"], temperature=2)
    with pytest.raises(EgvizError, match=r"^top does not apply"):
        egviz.search("heads").edge_probabilities(top=2)


@pytest.mark.parametrize(
    ("arguments", "more"),
    [
        ("titanic --family decomposable", "--marginal laplace"),
        ("heads --family gaussian-decomposable", "--marginal laplace"),
        ("heads --family gaussian-decomposable", "--explanatory b1,l2,l1"),
        ("titanic --family regression --response Survived", "--explanatory Age"),
    ],
)
def test_a_flag_that_is_taken_changes_the_answer(arguments, more, capsys):
    scores = []
    for extra in "", more:
        assert main(["search", *arguments.split(), *extra.split(), "--json"]) == 0
        scores.append(json.loads(capsys.readouterr().out)["models"][0]["log_score"])
    assert abs(scores[0] - scores[1]) > 0.01


def test_knowledge_that_undirected_models_cannot_use_is_named(capsys):
    assert main(["search", "titanic", "--family", "graphical", "--max-parents", "1"]) == 2
    assert "--max-parents does not apply" in capsys.readouterr().err
    assert main(["search", "titanic", "--family", "decomposable", "--tier", "Sex", "--tier", "Age"]) == 0
    assert "directions does not count" in capsys.readouterr().out


def test_json_changes_no_computation(capsys, monkeypatch):
    results, of = [], egviz.SearchResult.of
    monkeypatch.setattr(egviz.SearchResult, "of", lambda *a: results.append(of(*a)) or results[-1])
    for output in [], ["--json"], ["--show", "1"]:
        main(["search", "rochdale", *output])
    assert len({(r.options, r.evaluated, r.search_scores, r.edges) for r in results}) == 1


def test_the_atlas_keeps_to_the_knowledge():
    known = egviz.Knowledge(tiers=[["A"], ["B", "C"]], forbidden_adjacencies=[("B", "C")])
    score = egviz.BDeu("czech").changed("ABCE")
    landscape, result = egviz.Landscape(score, knowledge=known), egviz.search(score, knowledge=known)
    shares = {landscape.atlas.graphs[k]: landscape.posterior[k] for k in landscape.ranking}
    assert shares == pytest.approx({scored.model: scored.probability for scored in result.models})
    now = Workspace.of(egviz.parse_graph("A"), load(Bundled("czech"))).with_settings(knowledge=known)
    app = page("atlas", now)
    assert re.search(r"knowledge allows \d+", text(app))
    app.session_state["session"].kept["atlas"][1]["atlas-panel"] = "Search"
    assert "It scores all" in text(ran(app)) and not app.error


def test_anything_that_can_be_read_or_scored_can_be_searched_and_compared():
    heads = egviz.read_table("heads")
    values = np.array(list(heads.measurements.values())).T
    best = egviz.search(heads).best.log_score
    for same in "heads", values, heads.to_pandas(), dict(heads.measurements), egviz.Wishart("heads"):
        assert egviz.search(same).best.log_score == pytest.approx(best)
    assert egviz.search(egviz.GaussianMarginal(egviz.Wishart(heads)), finalists=0).space.family == "gaussian"
    score = egviz.LogLinearScore(egviz.read_table("czech").select("ABCD"), alpha=2)
    found = egviz.search(score, finalists=1)
    assert found.space.family == "hierarchical" and found.best.estimate == score(found.best.model)
    g, h = egviz.parse_graph("A -- B -- C -- D"), egviz.parse_graph("A -- B -- C -- D -- A")
    assert egviz.compare(g, h, score).estimate == score.bayes_factor(g, h)
    assert [str(test) for test in egviz.compare("[AB]", "[AB][BC]", score).tests] == ["B ⫫ C"]
    for nothing in 3, [1, 2], np.arange(4), {"a": [1], "b": [1, 2]}, None:
        with pytest.raises(EgvizError, match="is none of those"):
            egviz.search(nothing)


@pytest.mark.parametrize("settings", [{"binned": True}, {"standardise": False}, {"score": "bdeu", "ess": 3}])
def test_the_workbench_scores_as_a_search_does(settings):
    now = Workspace.of(egviz.parse_graph("l1"), load(Bundled("heads"))).with_settings(**settings)
    best = egviz.search("heads", **settings).best
    assert now.score(best.model) == pytest.approx(best.log_score)
    assert now.score(best.model) != pytest.approx(now.undo().score(best.model))


@pytest.mark.parametrize(
    ("data", "family"), [("rochdale", "essential"), ("titanic", "essential"), ("heads", "gaussian")]
)
def test_no_number_depends_on_how_many_models_are_asked_for(data, family):
    results = [egviz.search(data, family=family, top=top) for top in (1, 5, 250)]
    assert len({(r.best.model, r.best.log_score, r.best.probability, r.evaluated) for r in results}) == 1
    assert (results[0].best.probability is None) == (data == "rochdale")
    assert results[0].edges == results[2].edges and results[0].posterior == results[2].posterior


def test_terms_and_averages_come_from_the_whole_posterior():
    table = egviz.read_table("czech").select("ABDEF")
    result = egviz.search(table, family="decomposable", top=2)
    models = list(result.space.every_model())
    weights = np.exp([result.space.log_score(model) - result.log_evidence for model in models])
    terms = egviz.term_inclusion(result.posterior)
    for names, found in terms.items():
        assert found == pytest.approx(weights @ [m.holds(m.term(names)) for m in models], abs=1e-9)
    assert terms["B", "F"] == pytest.approx(result.edges.between("B", "F").probability)
    rows = egviz.implied_regression(result.space.score, result.posterior, "F").equations["yes"].rows
    assert {row.variables: row.inclusion for row in rows}["B",] == pytest.approx(terms["B", "F"])

    result = egviz.search("marks", family="gaussian", top=2, finalists=2)
    joined = egviz.gaussian_estimates(result.space.score, result.posterior, draws=400).edge_probability
    assert joined[0, 4] == pytest.approx(
        result.edges.between("mechanics", "statistics").probability, abs=0.002
    )


@pytest.mark.parametrize(("sample", "response", "penalty"), [("rochdale", "H", 0), ("marks", "vectors", 1)])
def test_chains_under_a_cap_on_predictors_agree_with_enumeration(sample, response, penalty):
    choices = {"max_predictors": 2, "edge_penalty": penalty, "top": 1}
    exact = egviz.select_predictors(sample, response, **choices)
    sampled = egviz.select_predictors(sample, response, method="greedy", edges="chains", **choices)
    assert (exact.basis, sampled.basis) == ("enumeration", "chains")
    for name, probability in exact.inclusion.items():
        assert sampled.inclusion.get(name, 0) == pytest.approx(probability, abs=0.02)
        assert exact.average.inclusion.get(name, 0) == pytest.approx(probability, abs=1e-9)


def test_a_gaussian_search_that_ends_while_climbing_says_so(monkeypatch):
    monkeypatch.setattr(gaussian, "_CLIMB_WORK", 10)
    data = egviz.read_table("growth", numbers="measurement")
    result = egviz.search(data.select(data.names[:12]), family="gaussian", finalists=0)
    assert (
        result.ending == "work" and "finished" not in result.summary and "still climbing" in result.notes[0]
    )
    assert result.record().replay(result.space.problem.data).search_scores == result.search_scores


@pytest.mark.parametrize("method", ["ges", "auto"])
def test_the_limit_on_parent_sets_leaves_a_note(method, monkeypatch):
    data = egviz.read_table("alarm", sample_size=2000)
    assert not egviz.search(data, method).notes
    monkeypatch.setattr(ges, "MAX_PARENT_SETS", 1)
    assert "tried only 1 of" in " ".join(egviz.search(data, method).notes)


@EVERY_FAMILY
def test_no_default_is_in_seconds(family):
    data = egviz.read_table("growth", numbers="measurement")
    space = egviz.make_space(
        family, data, ModelSettings(response="growth" if family == "regression" else None)
    )
    assert not any("seconds" in space.defaults(method) for method in egviz.METHODS)


def test_a_stop_keeps_the_path_so_far():
    stop = threading.Event()
    result = egviz.search(Impatient("rochdale", stop=stop), "ges", stop=stop)
    assert result.ending == "stopped" and 1 < len(result.path) < len(egviz.search("rochdale", "ges").path)


class Impatient(egviz.BDeu):
    def __init__(self, table, stop):
        super().__init__(table)
        self.stop = stop

    def compute(self, subset):
        if subset.bit_count() > 3:
            self.stop.set()
        return super().compute(subset)


def test_chains_give_the_same_edges_however_many_models_are_kept():
    few, many = (egviz.search("czech", "greedy", edges="chains", tolerance=0.02, top=top) for top in (1, 400))
    later = egviz.search("czech", "greedy", top=1).edge_probabilities(edges="chains", tolerance=0.02)
    assert few.edges == many.edges == later


def test_a_sparse_gaussian_bayes_factor_is_the_difference_of_the_scores():
    names = [f"x{v}" for v in range(32)]
    precision = np.eye(32) + 0.45 * (np.roll(np.eye(32), 1, 0) + np.roll(np.eye(32), -1, 0))
    data = egviz.Covariance.from_matrix(names, np.linalg.inv(precision), 150)
    space, ring = egviz.make_space("gaussian", data), " -- ".join([*names, "x0"])
    g, h = space.parse(ring), space.parse(f"{ring}; x0 -- x9")
    assert space.bayes_factor(g, h).value == pytest.approx(space.estimate(h).value - space.estimate(g).value)


def test_a_dag_stands_for_its_class_as_a_graph_and_as_text():
    score, dags = egviz.BDeu("czech"), ("A -> C", "A -> C -> B")
    expected = score(egviz.parse_graph("A -- C -- B")) - score(egviz.parse_graph("A -- C"))
    for models in dags, map(egviz.parse_graph, dags):
        assert egviz.compare(*models, score).log_bayes_factor == pytest.approx(expected)


def test_longer_chains_can_be_asked_for_when_a_short_mc3_did_not_agree():
    short = egviz.search("heads", "mc3", iterations=100)
    assert short.posterior is None
    assert short.edge_probabilities(edges="chains", chain_steps=8000).basis == "chains"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: egviz.search("heads", "greedy", edges="chains", chains=1), "at least two chains"),
        (lambda: egviz.search("heads").edge_probabilities(edges="bootstrap", chains=9), "chains does not"),
        (lambda: next(egviz.search_steps("heads", "greedy", seconds=1)), "seconds does not"),
        (lambda: egviz.search("marks", score="bdeu", delta=4), "delta does not apply to the score bdeu"),
        (lambda: egviz.BDeu("czech").changed(delta=3), "no setting named delta"),
        (lambda: egviz.search("czech", "ges", neighbourhood="perlman"), "neighbourhood does not"),
        (lambda: egviz.term_inclusion(None), "no posterior"),
        (lambda: egviz.option(1, "Depth", "How deep.", min=1), "no min"),
    ],
)
def test_what_would_have_no_effect_is_refused(call, message):
    with pytest.raises(EgvizError, match=message):
        call()


def test_settings_and_options_may_be_plain_mappings():
    result = egviz.search("czech", "greedy", settings={"ess": 2}, options={"top": 2})
    assert len(result.models) == 2 and result.space.problem.settings.ess == 2


def test_a_script_leaves_out_a_setting_that_its_method_ignores():
    result = egviz.search("czech", "ges", settings=ModelSettings(neighbourhood="perlman"))
    assert egviz.search("czech", **result.record().arguments()).best.model == result.best.model
