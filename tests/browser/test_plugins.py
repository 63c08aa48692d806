from tests.browser.driver import App, serving
from tests.plugins import installed
from tests.test_plugins import best_forest


def test_the_manuals_family_score_and_method_work_in_the_app(browser, tmp_path):
    with serving("czech", environment=installed(tmp_path)) as (url, _):
        app = App(browser, url).open("search")
        app.choose("search-family", "Forests")
        app.choose("search-method", "Annealing")
        app.page.get_by_role("button", name="Options").click()
        app.type("search-steps", "600")
        app.type("search-most_edges", "2")
        app.page.keyboard.press("Escape")
        app.press("search-go")
        app.shows(f"2 edges and log marginal likelihood −{-best_forest(2):,.4f}", "search-result")
        app.shows("Annealing search finished after 601 model evaluations")
        for view in "Top models", "Markov blanket", "Edge probabilities":
            app.click(view, "radio")

        app.visit("Workbench")
        app.type("canvas", "B -- C")
        app.page.get_by_role("button", name="Settings").click()
        app.choose("setting-score", "BIC")
        app.type("setting-weight", "2")
        app.shows("−335.47", "evidence")
        assert app.problems == []
        app.context.close()
