from playwright.sync_api import expect

MATRIX = b"60\nw x y z\n1\n.6 1\n-.1 -.5 1\n.5 .1 .5 1\n"


def test_toggle_edges_on_marks_then_on_an_uploaded_matrix(visitor):
    app = visitor("gaussian")
    app.click("The butterfly of exam marks")
    app.shows("−543.2339 (exact)", "gaussian-model")
    app.tap("analysis", "statistics")
    app.shows("−0.94 (exact)", "gaussian-evidence")
    app.shows("analysis ⫫ statistics | algebra", "gaussian-evidence")
    expect(app.part("gaussian-residuals").locator(".scatterlayer .point")).to_have_count(88)
    app.press("gaussian-toggle")
    app.shows("−544.1746 (exact)", "gaussian-model")

    app.upload("matrix.txt", MATRIX)
    app.type("graph-text", "w -- x -- y -- z -- w")
    app.shows("± 0.01 (Monte Carlo estimate)", "gaussian-model")
    app.tap("x", "y")
    app.shows("no closed form", "gaussian-evidence")
    app.shows("The file has no records", "gaussian-evidence")
    app.click("Prime components", "tab")
    app.shows("The graph is not decomposable", "gaussian-components")
    app.click("Estimates", "tab")
    expect(app.part("drawn-intervals").locator(".errorbar")).to_have_count(4)

    app.visit("Gaussian experiments", "Learn")
    app.press("experiment-five-cycle-run")
    app.shows("From 10,000 draws each", "experiment")
    app.shows("11.526", "experiment")
