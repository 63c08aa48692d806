"""The exported page, driven from a file."""

import html
import json
import random
import re

import pytest
from playwright.sync_api import expect

import egviz
from egviz.cli import main
from egviz.explorer.codes import code_of, graph_of
from egviz.scores.exponents import graph_exponents
from tests.browser.driver import App

# Every essential graph is a relabelling of one in the table.
EVERY_SCORE = """() => {
  const codes = egviz.classes.flatMap((code) => egviz.ORDERS.map((order) => egviz.movedCode(code, order)));
  return JSON.stringify([...new Set(codes)].map((code) => [code, egviz.score(code)]));
}"""
VIEWS = """codes => codes.map((code) => {
  const view = Object.assign(new egviz.Explorer(), { steps: [{ code }], selection: [] }).view();
  const { essential } = egviz.lookUp(code);
  const moves = essential === code ? egviz.movesOf(code).legal.map(({ target, gain }) => [target, gain]) : [];
  return JSON.stringify({ ...view, essential, legal: moves });
})"""


@pytest.fixture
def reader(browser):
    app = App(browser, "file:///")
    app.page.on("console", lambda message: app.problems.append(message.text))
    yield app
    app.context.close()
    assert app.problems == []


def visit(app, path, page=None):
    if page:
        path.write_text(page, "utf-8")
    app.page.goto(path.as_uri())
    expect(app.board).to_be_visible()


def words(markup):
    return html.unescape(re.sub("<[^>]*>", "", markup))


def take_figure_1s_moves(app):
    evidence, caption = app.page.locator(".evidence"), app.page.locator(".caption")
    expect(evidence).to_contain_text("−39.07 (exact): the data are 9.3 × 10¹⁶ times less likely")
    expect(evidence).to_contain_text(
        re.compile(r"asserts b ⫫ c \| a.*G² = 94.11.*f.\(a,[bc]\) f.\(a,[bc]\)f.\(a\)")
    )
    app.plain("blocked-0").click()
    expect(evidence).to_contain_text("is a cycle of 4 lines with no chord")
    expect(caption).to_contain_text("✗ Chordal components")
    app.plain("move-0").click()
    app.plain("apply").click()
    expect(evidence).to_contain_text("Step 1, taken: Delete · Remove b – c")
    for keys, score in ("Control+z", "−2,986.5945"), ("Control+y", "−3,025.66"):
        app.page.keyboard.press(keys)  # the button that had the focus is gone
        expect(caption).to_contain_text(score)
    app.board.get_by_role("button", name="Arrow").click()
    app.page.mouse.move(*app.place("e"))
    app.page.mouse.down()
    app.page.mouse.move(*app.place("a"), steps=2)
    app.page.mouse.up()
    expect(app.page.locator(".moves")).to_contain_text(
        re.compile("e → a – [bc] → d → e is a semi-directed cycle")
    )
    app.page.keyboard.press("Control+z")
    expect(caption).to_contain_text("−3,025.66")
    app.page.get_by_role("button", name="Undo").click()
    expect(caption).to_contain_text("−2,986.5945")


def check_drawings(app, names, score, codes):
    """Whatever is drawn, the page says what the library says, and its witness is in the drawing."""
    for code, view in zip(codes, map(json.loads, app.page.evaluate(VIEWS, codes)), strict=True):
        graph = graph_of(code, names)
        broken = {violation.condition for violation in egviz.violations(graph)}
        assert re.findall("[✓✗]", view["caption"]) == ["✗" if k in broken else "✓" for k in (1, 2, 3, 4)]
        essential = egviz.completion(graph)
        assert view["essential"] == (essential and code_of(essential))
        drawn = [
            egviz.Edge(names[e["from"]], names[e["to"]], e["arrows"]["to"]["enabled"])
            for e in view["canvas"]["edges"]
        ]
        assert egviz.MixedGraph.from_edges(names, drawn) == graph
        if essential is None:
            walk = words(re.search('"eg-witness">(.*?) is ', view["moves"])[1])
            witness = egviz.parse_graph(walk.replace("→", "->").replace("–", "--"))
            lit = [edge for edge, look in zip(drawn, view["canvas"]["edges"], strict=True) if "color" in look]
            assert witness == egviz.MixedGraph.from_edges([], lit)
        if not broken:
            ranked = egviz.ranked_moves(graph, score)
            expected = {code_of(move.result): gain for move, gain in ranked}
            assert dict(view["legal"]) == pytest.approx(expected, abs=1e-8)
            rows = [words(row) for row in view["moves"].split("<button")[1:]]
            for move in (move for move, _ in ranked if len(move.tests) == 1):
                assert any(row.endswith(str(move.tests[0])) and f"{move.kind} ·" in row for row in rows)


# One test, since each process would work out the theory of five variables afresh.
def test_five_variables(reader, tmp_path):
    path = tmp_path / "figure-1.html"
    assert main(["explorer", str(path)]) == 0
    visit(reader, path)
    take_figure_1s_moves(reader)

    cases = {
        "czech": ("E", "A", "C", "F", "B"),
        "marks": egviz.read_data("marks").names,
        "penguins": ("sex", "body_mass_g", "species", "island", "bill_depth_mm"),  # mixed, and with gaps
    }
    exponents = {}
    for sample, names in cases.items():
        score, bare = egviz.default_score(sample), egviz.MixedGraph.build(names)
        visit(reader, path, egviz.explorer_page(bare, score))
        assert path.stat().st_size < 2_000_000
        scores = dict(json.loads(reader.page.evaluate(EVERY_SCORE)))
        assert len(scores) == 8782
        exponents = exponents or {code: graph_exponents(graph_of(code, names)) for code in scores}
        assert (
            max(abs(score.log_product(exponents[code], names) - found) for code, found in scores.items())
            < 1e-8
        )
        rng = random.Random(sample)
        some = rng.sample(sorted(scores), 15)
        for code in some:
            assert scores[code] - scores[0] == pytest.approx(score(graph_of(code, names)) - score(bare))
        check_drawings(reader, names, score, some + rng.sample(range(4**10), 100))


def test_names_stay_text_in_a_dark_iframe(reader, tmp_path):
    names = ["</script><img src=x onerror=alert(1)>", "{gain} $& \ue001", "__proto__"]
    rng = random.Random(0)
    data = {name: rng.choices(["no", "yes"], k=60) for name in names}
    graph = egviz.MixedGraph.build(names, lines=[names[:2]])
    (tmp_path / "inner.html").write_text(egviz.explorer_page(graph, data), "utf-8")
    (outer := tmp_path / "outer.html").write_text(
        '<iframe src="inner.html" sandbox="allow-scripts" width=900 height=600>'
    )
    reader.page.emulate_media(color_scheme="dark")
    reader.page.goto(outer.as_uri())
    frame = reader.page.frame_locator("iframe")
    frame.get_by_role("button", name=f"Remove {names[0]} – {names[1]}").click()
    expect(frame.locator(".evidence")).to_contain_text(f"{names[0]} ⫫ {names[1]}")
    expect(frame.locator(".panel")).to_have_css("background-color", "rgb(17, 17, 17)")
    assert frame.locator("img").count() == 0
