from playwright.sync_api import expect

MATRIX = b"60\nw x y z\n1\n.6 1\n-.1 -.5 1\n.5 .1 .5 1\n"


def test_toggle_edges_on_marks_then_on_an_uploaded_matrix(visitor):
    app = visitor("gaussian")
    app.click("The butterfly of exam marks")
    app.shows("−543.2339 (exact)", "drawing")
    app.tap("analysis", "statistics")
    app.shows("−0.94 (exact)", "evidence")
    app.shows("analysis ⫫ statistics | algebra", "evidence")
    expect(app.part("gaussian-residuals").locator(".scatterlayer .point")).to_have_count(88)
    app.press("apply")
    app.shows("−544.1746 (exact)", "drawing")
    labels = app.board.evaluate("root => root.board.labels.map((edge) => edge.label)")
    app.visit("Open and save")
    app.click("Export the graph", "tab")
    with app.page.expect_download() as saving:
        app.page.get_by_role("button", name="SVG").click()
    svg = saving.value.path().read_text("utf-8")
    assert len(labels) == 5 and all(
        f">{words}<" in svg for words in (*labels, "Positive partial correlation")
    )
    app.visit("Workbench")

    app.upload("matrix.txt", MATRIX)
    app.type("canvas", "w -- x -- y -- z -- w")
    app.shows("± 0.01 (Monte Carlo estimate)", "drawing")
    app.tap("x", "y")
    app.shows("no closed form", "evidence")
    app.shows("The file has no records", "evidence")
    app.click("Estimates", "tab")
    app.click("Prime components", "radio")
    app.shows("The graph is not decomposable", "details")
    app.click("Partial correlations", "radio")
    expect(app.part("drawn-intervals").locator(".errorbar")).to_have_count(4)

    app.visit("Gaussian experiments", "Learn")
    app.press("experiment-five-cycle-run")
    app.shows("From 10,000 draws each", "experiment")
    app.shows("11.526", "experiment")
