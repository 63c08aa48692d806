from playwright.sync_api import expect


def test_a_mixed_table_with_gaps_from_a_step_to_a_search(visitor):
    app = visitor()
    app.choose("data-picker", "NHEFS")
    app.shows("Score: Mixed", "drawing")
    app.shows("(approximate)", "evidence")
    expect(app.part("evidence-data")).to_be_visible()

    app.page.get_by_role("button", name="Settings").click()
    app.choose("setting-score", "BDeu")
    app.page.keyboard.press("Escape")
    given = "qsmk -> wt82_71; exercise -> wt82_71; wt71 -> wt82_71"
    for text in f"{given}; age", f"{given}; age -> wt82_71":
        app.type("canvas", text)
    app.shows("The evidence on this step conflicts", "evidence")
    app.press("better-score")
    app.shows("Very strong evidence for this step", "evidence")
    app.click("Undo")
    app.shows("Score: BDeu", "in-force")
    app.press("reset-score")
    app.shows("Score: Mixed", "drawing")

    app.visit("Find the best models", "Search")
    app.press("search-go")
    app.shows("a prior that takes 1.22", "search-result")
    app.part("search-result").locator("summary").click()
    expect(app.part("search-result").get_by_text("Gaps cost their cells")).to_be_visible()


def test_a_log_linear_model_asks_before_it_drops_many_rows(visitor):
    app = visitor("loglinear")
    rows = (f"{'xy'[k % 2]},{'pq'[k % 3 % 2]},{['u', 'v', ''][k % 5 % 3]}" for k in range(60))
    app.upload("gappy.csv", "\n".join(["a,b,c", *rows]).encode())
    app.shows("What should be done about the gaps?")
    app.press("gaps-drop")
    app.shows("Dropped for gaps: 12 rows", "drawing")
