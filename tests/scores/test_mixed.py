"""The mixed score, its tests and its plots, against formulas written afresh and tables of known truth."""

import math
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

import egviz
from benchmarks import tables
from egviz import BDeu, MixedScore, Wishart, compare, parse_graph, read_table, search
from egviz.bits import mask_of
from egviz.graphs.separation import Independence
from egviz.plots.statement import data_view
from egviz.scores import mixed
from egviz.scores.logit import fit_logit
from egviz.scores.mixed import BEYOND_DOUBT


def adjacencies(graph):
    return {frozenset(edge[:2]) for edge in graph.edges}


def people(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    job = rng.integers(3, size=rows)
    age = job + rng.normal(size=rows)
    return pd.DataFrame(
        {
            "job": np.array(["cook", "nurse", "clerk"])[job],
            "age": age,
            "weight": 0.5 * age + (job == 1) + rng.normal(size=rows),
            "smokes": np.where(age + rng.logistic(size=rows) > 1, "yes", "no"),
            "town": rng.choice(["Ayr", "Ely", "Rye", "Wye"], rows),
        }
    )


def edge(data, a, b, given=()):
    """The step that adds a → b beside arrows from `given`."""
    without = "; ".join([a, b, *(f"{g} -> {v}" for g in given for v in (a, b))])
    without += "".join(f"; {g} -> {h}" for k, g in enumerate(given) for h in given[k + 1 :])
    return compare(without, f"{without}; {a} -> {b}", data)


def test_each_kind_of_table_gets_its_score():
    frame = people()
    assert egviz.default_score(frame).key == "mixed"
    assert egviz.default_score(frame[["job", "town"]]).key == "bdeu"
    assert egviz.default_score(frame[["age", "weight"]]).key == "wishart"
    assert (
        egviz.default_score(read_table({"a": [1, 2, 3] * 4, "b": [0, 1] * 6}, numbers="ordered")).key
        == "mixed"
    )
    assert search(frame, binned=True).scoring.columns["age"].startswith("in bins")


def test_a_subset_has_the_wishart_marginal_of_its_whitened_indicators():
    frame = people()
    score, n = MixedScore(frame), len(frame)

    def whitened(name):
        column = frame[name]
        x = (pd.get_dummies(column, drop_first=True) if name in ("job", "town") else column.to_frame()) * 1.0
        x = x.to_numpy() - x.to_numpy().mean(axis=0)
        return x @ np.linalg.inv(np.linalg.cholesky(x.T @ x / (n - 1))).T

    for names in (["job"], ["job", "age"], ["town", "weight", "job", "age"]):
        x = np.hstack([whitened(name) for name in names])
        d, nu = x.shape[1], 3 + x.shape[1] - 1
        expected = special.multigammaln((nu + n - 1) / 2, d) - special.multigammaln(nu / 2, d)
        expected -= (n - 1) * d / 2 * math.log(math.pi)
        expected -= (nu + n - 1) / 2 * np.linalg.slogdet(np.eye(d) + x.T @ x)[1]
        assert score.compute(mask_of(score.numbered(names))) == pytest.approx(expected)
    numbers = frame[["age", "weight"]]
    assert MixedScore(numbers).compute(0b11) == pytest.approx(Wishart(numbers).compute(0b11))


def awkward(seed, gaps):
    """Rare levels, a skewed measurement and an ordered one."""
    frame, rng = people(seed=seed), np.random.default_rng(seed)
    frame["age"] = np.exp(frame.age)
    frame["rare"] = np.where(rng.random(300) < 0.03, "yes", "no")
    frame["odd"] = np.where(
        (frame.rare == "yes") & (rng.random(300) < 0.4) | (rng.random(300) < 0.02), "p", "q"
    )
    frame["rating"] = np.digitize(frame.weight + rng.normal(size=300), [-1, 0, 1, 2]) * 1.0
    return tables.with_gaps(frame, gaps, seed)


@pytest.mark.parametrize("gaps", [0, 0.15])
@pytest.mark.parametrize("seed", range(2))
def test_every_dag_of_a_class_scores_alike_singly_and_in_bulk(seed, gaps):
    score = MixedScore(read_table(awkward(seed, gaps), roles={"rating": "ordered"}))
    graph = parse_graph("job -- age -- rare -- job; rare -- odd; age -> weight <- rating").over(score.names)
    f = score.log_marginal
    for dag in egviz.class_members(graph):
        total = sum(f(parents | 1 << v) - f(parents) for v, parents in enumerate(dag.pa))
        assert total == pytest.approx(score(graph), abs=1e-8)
    bulk, every = score.net_marginals(), np.zeros(1 << len(score.names))
    list(bulk.fill(every, len(score.names)))
    assert every == pytest.approx([f(subset) for subset in range(len(every))], abs=1e-7)
    for subset in (0, 0b1, 0b1110101, 0b11111111):
        assert bulk.around(subset) == pytest.approx([f(subset ^ 1 << v) for v in range(8)], abs=1e-7)


@pytest.mark.parametrize("gaps", [0, 0.15])
def test_rescaling_reordering_and_relabelling_change_nothing(gaps):
    frame = awkward(1, gaps)
    other = frame.sample(frac=1, random_state=0)[frame.columns[::-1]].assign(
        age=lambda f: 1e6 * f.age + 3,
        weight=lambda f: -f.weight / 1e3,
        rating=lambda f: 10 - f.rating,
        job=lambda f: f.job.map({"cook": "z", "nurse": "a", "clerk": "m"}),
        rare=lambda f: f.rare.map({"yes": "a", "no": "b"}),
    )
    first = search(read_table(frame, roles={"rating": "ordered"}))
    second = search(read_table(other.add_prefix("x"), roles={"xrating": "ordered"}))
    assert second.best.model.renamed({f"x{name}": name for name in frame}) == first.best.model
    assert second.best.log_score == pytest.approx(first.best.log_score, abs=1e-6)


def test_a_frequency_table_scores_as_its_rows_do():
    counted = read_table(
        "titanic", roles={"Class": "ordered"}, levels={"Class": ["1st", "2nd", "3rd", "Crew"]}
    )
    rows = read_table(counted.to_pandas())
    g = parse_graph("Class -> Survived <- Sex")
    assert MixedScore(counted)(g) == pytest.approx(MixedScore(rows)(g))


def test_the_true_graph_of_a_skewed_mixed_table_is_found():
    drawn = tables.mixed_table(14, 4000, 0, skewed=True)
    result = search(drawn.frame)
    assert adjacencies(result.best.model) == adjacencies(drawn.dag)
    assert result.best.estimate.accuracy == "approximate" and "proven:" not in result.summary
    assert set(result.scoring.columns.values()) == {"by indicators", "by normal scores"}


def test_rare_levels_give_no_false_edges_and_keep_true_ones():
    drawn = [tables.rare_levels_table(24, 400, seed, share=0.02).frame for seed in range(5)]
    assert sum(len(search(frame, "ges").best.model.edges) for frame in drawn) <= 2
    frame = drawn[0].assign(twin=drawn[0].c0.where(np.arange(400) % 5 > 0, "kind_a"))
    assert search(frame, "ges").best.model.edge("c0", "twin")


def test_one_shared_row_weighs_no_more_than_in_the_table_of_counts():
    frame = pd.DataFrame({"a": ["x"] * 2 + ["y"] * 398, "b": ["y"] + ["x"] * 2 + ["y"] * 397})
    g_squared = stats.chi2_contingency(pd.crosstab(frame.a, frame.b), False, "log-likelihood").statistic
    assert edge(MixedScore(frame), "a", "b").log_bayes_factor == pytest.approx(g_squared / 2 - 2.8, abs=0.7)


def test_a_table_too_wide_for_its_products_gives_the_same_numbers(monkeypatch):
    frame = awkward(0, 0)
    held = MixedScore(frame).net_marginals().around(0b1100011)
    monkeypatch.setattr(mixed, "MAX_VARIABLES", 5)
    assert MixedScore(frame).moments is None
    assert MixedScore(frame).net_marginals().around(0b1100011) == pytest.approx(held)


def test_a_category_of_very_many_levels_pools_its_rarest():
    rng = np.random.default_rng(0)
    place = rng.geometric(0.02, 6000)
    table = read_table({"place": [f"p{k}" for k in place], "x": (place < 10) + rng.normal(size=6000)})
    score = MixedScore(table)
    assert score.design.widths[0] < 60 and "rarest levels as one" in score.treatment("place")
    assert edge(score, "place", "x").log_bayes_factor > 50


def squares(y, *columns):
    x = pd.get_dummies(pd.concat([y * 0 + 1, *columns], axis=1), drop_first=True).to_numpy(float)
    return np.linalg.lstsq(x, y)[1][0], len(y) - x.shape[1]


@pytest.mark.parametrize(("other", "name"), [("job", "F"), ("age", "t")])
def test_a_measurement_gets_the_test_of_its_regression(other, name):
    frame = people()
    (before, more), (after, df) = (squares(frame.weight, frame.town, *x) for x in ([], [frame[other]]))
    f = (before - after) / (more - df) / (after / df)
    for a, b in permutations([other, "weight"]):
        test = edge(frame, a, b, ["town"]).classical_test
        assert (test.name, test.statistic ** (1 + (name == "t"))) == (name, pytest.approx(f))
        assert test.p_value == pytest.approx(stats.f.sf(f, more - df, df))


def test_two_categories_get_a_logistic_regression_or_their_table():
    frame = people()
    y = pd.get_dummies(frame.job).to_numpy()

    def deviance(columns):
        x = pd.get_dummies(frame[columns], drop_first=True).assign(one=1).to_numpy(float)
        loss = lambda b: -2 * special.log_softmax(x @ b.reshape(-1, 3), axis=1)[y].sum()  # noqa: E731
        return optimize.minimize(loss, np.zeros(3 * x.shape[1])).fun

    test = edge(frame, "town", "job", ["age"]).classical_test
    assert (test.df, test.statistic) == (
        6,
        pytest.approx(deviance(["age"]) - deviance(["age", "town"]), abs=1e-3),
    )
    counts = frame[["job", "smokes", "town"]]
    assert (
        edge(frame, "job", "smokes", ["town"]).classical_test
        == edge(counts, "job", "smokes", ["town"]).classical_test
    )


def test_the_test_of_several_edges_holds_its_level():
    step = "weight -- age", "weight -- age -- town -- weight"
    p = [compare(*step, people(100, seed)).classical_test.p_value for seed in range(100)]
    assert stats.kstest(p, "uniform").pvalue > 0.01


def test_a_step_is_shown_without_bins():
    frame = people()
    score = MixedScore(frame)
    points, means = data_view(score, Independence("job", "weight", frozenset())).picture.data
    assert sorted(points.y) == pytest.approx(sorted(frame.weight - frame.weight.mean()))
    assert means.y == pytest.approx((frame.groupby("job").weight.mean() - frame.weight.mean()).to_numpy())
    points, _ = data_view(score, Independence("age", "weight", frozenset(["job"]))).picture.data
    assert points.y == pytest.approx(
        (frame.weight - frame.groupby("job").weight.transform("mean")).to_numpy()
    )
    shown = data_view(score, Independence("job", "smokes", frozenset(["age"])))
    assert shown.picture.count('class="eg-bar"') == 3 and "allowing for age" in shown.caption


def test_quitting_smoking_bears_on_weight():
    causes = ["sex", "race", "age", "education", "smokeintensity", "smokeyrs", "exercise", "active", "wt71"]
    step = edge(table := read_table("nhefs"), "qsmk", "wt82_71", causes)
    assert table.rows == 1629 and step.log_bayes_factor > 5 and step.conflict is None
    binned = edge(BDeu(table), "qsmk", "wt82_71", ["exercise", "wt71"])
    assert binned.log_bayes_factor < 0 and binned.conflict.better == "mixed"
    assert "wt71, wt82_71 as unordered levels" in binned.conflict.why


def test_an_interaction_conflicts_with_the_mixed_score():
    rng = np.random.default_rng(0)
    a, b = rng.integers(2, size=(2, 1000))
    frame = pd.DataFrame(
        {"a": a, "b": b, "c": a ^ b ^ (rng.random(1000) < 0.2), "d": rng.integers(5, size=1000)}
    )
    conflict = edge(read_table(frame, roles={"d": "ordered"}), "a", "c", ["b"]).conflict
    assert "interactions" in conflict.why and conflict.better == "bdeu"
    assert edge(read_table(frame, numbers="category"), "a", "c", ["b"]).conflict is None


def test_a_tiny_effect_in_many_rows_conflicts_with_no_better_score():
    data = egviz.Covariance.from_matrix("ab", [[1, 0.003], [0.003, 1]], 10**6)
    conflict = edge(data, "a", "b").conflict
    assert "effect is small" in conflict.why and conflict.better is None


@pytest.mark.parametrize("shared", [2, 3, 6, 60])
def test_rows_that_no_column_answers_weigh_what_their_counts_support_until_that_is_decisive(shared):
    rng = np.random.default_rng(shared)
    frame = pd.DataFrame({name: rng.choice(["for", "against"], 800) for name in "abc"})
    frame.iloc[:shared] = "absent"
    g_squared = stats.chi2_contingency(pd.crosstab(frame.a, frame.b), False, "log-likelihood").statistic
    found = edge(frame.assign(x=rng.normal(size=800)), "a", "b").log_bayes_factor
    # Schwarz's price of four parameters is the most that may be taken off.
    least = g_squared / 2 - 2 * math.log(800)
    assert least < found and (found < g_squared / 2 + 2 or least > BEYOND_DOUBT)


def test_a_true_edge_between_close_categories_with_rare_levels_holds_given_a_third():
    rng = np.random.default_rng(0)
    a = rng.random(4000) < 0.1
    b = a ^ (rng.random(4000) < 0.01)
    c = np.where(rng.random(4000) < 0.5, a, b) ^ (rng.random(4000) < 0.005)
    frame = pd.DataFrame({"a": a, "b": b, "c": c, "x": rng.normal(size=4000)})
    assert edge(frame, "a", "c", ["b"]).log_bayes_factor > 5 < edge(frame, "b", "c", ["a"]).log_bayes_factor


@pytest.mark.parametrize("columns", [["age", "early", "late"], ["age", "early", "late", "job"]])
def test_a_pair_that_shares_no_row_has_only_indirect_evidence(columns):
    frame, first = people(), np.arange(300) < 150
    frame = frame.assign(early=frame.weight.where(first), late=frame.weight.mask(first))[columns]
    step = edge(frame, "early", "late")
    assert step.conflict.headline == "early and late are never observed together, so the evidence is indirect"
    assert str(step.classical_test) == "none, since no row has all of its variables"
    assert edge(frame, "early", "age").conflict is None and step.scoring.gaps == {"early": 150, "late": 150}


@pytest.mark.parametrize("effect", ["cost", "ill"])
def test_a_curve_that_the_score_misses_is_a_conflict_with_bins_on_offer(effect):
    rng = np.random.default_rng(0)
    heat = np.linspace(-2, 2, 600)
    cost = np.abs(heat) + 0.5 * rng.normal(size=600)
    columns = {"heat": heat, "cost": cost, "ill": cost > 1, "felt": heat + rng.normal(size=600)}
    frame = pd.DataFrame(columns)[["heat", "felt", effect]]
    for pair in permutations(["heat", effect]):
        step = edge(frame, *pair)
        assert step.log_bayes_factor < 0 and step.conflict.better == "bdeu"
        assert f"{effect} clearly follows a curve in heat" in step.conflict.why
    assert edge(frame, "felt", effect, ["heat"]).conflict is None


def test_noise_shows_no_curve():
    for seed in range(30):
        frame = pd.DataFrame(np.random.default_rng(seed).standard_t(5, (200, 3)), columns=list("abc"))
        conflict = edge(frame, "a", "b", ["c"]).conflict
        assert conflict is None or "curve" not in conflict.why


def test_gaps_that_select_rows_add_no_discount_to_close_categories():
    rng = np.random.default_rng(0)
    first = rng.integers(3, size=3000)
    second = np.where(rng.random(3000) < 0.7, first, rng.integers(3, size=3000))
    frame = pd.DataFrame({"a": first, "b": second}).map("pqr".__getitem__).assign(x=rng.normal(size=3000))
    gappy = frame.assign(b=frame.b.mask((first == 2) & (rng.random(3000) < 0.9)))
    g_squared = stats.chi2_contingency(pd.crosstab(gappy.a, gappy.b), False, "log-likelihood").statistic
    assert edge(gappy, "a", "b").log_bayes_factor > 0.8 * g_squared / 2


def test_a_logit_on_hundreds_of_indicators_gives_each_level_its_own_share():
    rng, level = np.random.default_rng(0), np.arange(150).repeat(40)
    y = 1 * (rng.random(len(level)) < rng.uniform(0.3, 0.7, 150)[level])
    x = 1.0 * (level == np.arange(150)[:, None])
    fit_logit(x, y, np.ones(len(y)), slopes := np.zeros((1, 150)))
    assert special.expit(slopes).ravel() == pytest.approx(y.reshape(150, 40).mean(1), abs=1e-4)
