import re

from playwright.sync_api import expect

from egviz.plots.palette import PINK

G = "a -- b; a -- c; b -- c; b -- d; c -- d; d -- e"
LIT = """(root, colour) =>
  root.board.nodes.get({filter: n => n.color.border === colour}).map(n => n.label).join('')"""


def test_the_first_screen_and_a_move(visitor):
    app = visitor()
    app.has_graph(G)
    app.shows("Simulated from Figure 1's G")
    for statement in ("b ⫫ c | a", "b ⫫ c | d", "3 legal moves"):
        app.shows(statement, "moves")
    app.shows("Log Bayes factor", "evidence")
    expect(app.part("evidence").locator(".eg-bar")).to_have_count(4)
    for key in ("drawing", "moves", "evidence"):
        box = app.part(key).bounding_box()
        assert box["y"] + box["height"] <= 768, key

    app.click("Effect of the prior", role="tab")
    expect(app.part("evidence").locator(".scatterlayer .point")).to_have_count(10)
    app.press("blocked-0")
    app.shows("is a cycle of 4 lines with no chord", "evidence")
    app.shows("✗ Chordal components", "drawing")
    app.click("b ⫫ c | a")
    app.shows("The preview's log marginal likelihood −3,025.66", "drawing")
    app.has_graph(G)
    app.click("Apply")
    applied = "a -- b; a -- c; b -> d; c -> d; d -> e"
    app.has_graph(applied)
    app.tap("d", "e")
    app.shows("would create the immorality b → d ← e", "drawing")

    x, y = app.place("e")
    app.drag((x, y), (x - 20, y + 90))
    moved = app.board.evaluate("root => root.board.network.getPositions()")
    app.type("canvas", "a -- ")
    app.part("evidence").click(position={"x": 5, "y": 5})
    with app.rerun():
        app.page.keyboard.press("Control+z")
    app.has_graph(G)
    app.open()
    assert app.board.evaluate("root => root.board.network.getPositions()") == moved
    app.click("Redo")
    app.has_graph(applied)
    app.click("History", role="tab")
    with app.rerun():
        app.part("history-at").get_by_text("0. Start").click()
    app.has_graph(G)


def test_drawing_an_invalid_graph_and_repairing_it(visitor):
    app = visitor()
    app.draw("Line", "a", "e")
    app.shows("✗ Chordal components")
    app.shows("is a cycle of 4 lines with no chord", "moves")
    assert app.board.evaluate(LIT, PINK) in ("abde", "acde")
    app.draw("Line", "a", "d")
    expect(app.page.locator(".eg-checks .broken")).to_have_count(0)

    app.draw("Arrow", "b", "a")
    app.shows("is a semi-directed cycle")
    app.click("Complete it")
    app.has_graph(re.compile("^[^>]+$"))

    app.tap("a", "e")
    with app.rerun():
        app.page.keyboard.press("Delete")
    app.has_graph(G.replace("a -- c;", "a -- c; a -- d;"))
    x, y = app.place("e")
    with app.rerun():
        app.page.mouse.dblclick(x, y + 130)
    app.shows("The data has no variable named f")
    app.tap("f")
    app.page.keyboard.press("r")
    with app.rerun():
        app.page.keyboard.type("new one\n")
    app.has_graph(re.compile('; "new one"$'))
    app.click("Simulate from this graph")
    app.shows("1,000 rows, 6 variables")

    app.click("Edit")
    app.click("Delete edge")
    app.has_graph(re.compile("^a -- c"))


def test_bad_input_changes_nothing_and_names_stay_text(visitor):
    app = visitor()
    for text, cause in (("a -> ", "needs a vertex after it"), ("a -- zed", "no variable named zed")):
        app.type("canvas", text)
        app.shows(cause, "notice")
        app.has_graph(text)
    app.upload("empty.csv", b"")
    app.shows("empty", "notice")
    expect(app.page.get_by_role("button", name="Undo")).to_be_disabled()
    assert app.board.evaluate("root => root.board.edges.length") == 6

    names = ["<img src=//pixel.invalid/a onerror=alert(1)>", "![x](http://pixel.invalid/b) :smile: a_b$%#}"]
    app.upload("<b>own</b>.csv", (",".join(names) + "\n" + "u,u\nu,u\nv,v\nu,v\n" * 9).encode())
    app.press("move-0")
    for name in names:
        assert name in app.part("moves").inner_text().replace("\u2060", "")
        app.shows(name, "evidence")
    app.click("Apply")
    app.click("Class", role="tab")
    app.shows("It stands for 2 DAGs")
    expect(app.page.get_by_test_id("stMain").locator("img, a[href*=invalid], .katex-error")).to_have_count(0)

    # Another visitor, with the same address in their address bar, sees none of it.
    assert "?" not in app.page.url
    visitor().has_graph(G)


def test_figure_1(visitor):
    app = visitor("figure-1")
    app.shows("G1 ★ best")
    app.click("G2", role="radio", exact=True)
    app.shows("G2 ★ best")
    app.press("open-G2")
    app.shows("It asserts b ⫫ c | d", "evidence")
    app.shows("evidence for this step", "evidence")
    app.choose("family", "Gaussian")
    app.has_graph(G)
    app.choose("family", "Essential")
    app.has_graph("b -- d; c -- d; d -- e; b -> a; c -> a")
