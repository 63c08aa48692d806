from playwright.sync_api import expect


def test_search_stop_and_race_on_rochdale(visitor):
    app = visitor("search")
    app.choose("data-picker", "Rochdale")
    app.press("search-go")
    app.shows("−2,685.7845", "search-result")
    app.shows("proven", "search-result")

    app.click("Top models", "radio")
    app.shows("holds 8 models")
    app.press("open-3")
    app.has_graph(
        "A -- C; A -- G; B -- E; B -- G; C -- E; C -- G; E -- F; E -- G; F -- G; "
        "A -> D; B -> D; B -> H; D -> H"
    )

    # The result outlives a refresh, but not a change of knowledge; a contradiction is refused.
    app.open("search")
    app.shows("−2,685.7845", "search-result")
    with app.rerun():
        app.part("search-knowledge").locator("label").click()
    app.give("knowledge-file", "k.txt", b"/knowledge\nforbiddirect\nA B\n")
    app.shows("Out of date", "search-outdated")
    app.press("rule-add")
    app.shows("A → B is required, but A → B is forbidden", "notice")
    app.press("knowledge-clear")
    app.shows("−2,685.7845", "search-result")

    app.choose("search-method", "SSS")
    app.page.get_by_role("button", name="Options").click()
    app.type("search-seconds", "600")
    app.page.keyboard.press("Escape")
    app.press("search-go")
    app.shows("Best log score so far")
    expect(app.part("search-curve-False").locator(".scatterlayer").first.locator(".trace")).to_have_count(10)
    app.shows("Options on this page. Time limit")
    app.page.get_by_role("button", name="Settings").click()
    app.type("setting-ess", "2")
    app.page.keyboard.press("Escape")
    app.shows("have changed. Best log score so far")
    app.part("search-stop").locator("button").click()
    app.press("search-restore")
    app.shows("Stopped early. The best model found", "search-result")
    app.shows("SSS search was stopped", "search-result")
    app.shows("−2,685.", "search-result")

    app.visit("Race the algorithms", "Search")
    app.choose("search-budget-10000", "1,000 models")
    app.press("race-go")
    stalled = app.part("race-standings").get_by_role("row").filter(has_text="Greedy on Perlman")
    expect(app.part("race-stop")).to_have_count(0)
    expect(stalled).to_contain_text("18.11")
    expect(app.part("race-tops").locator(".boxlayer .trace")).to_have_count(5)
    app.shows("true optimum", "race-curves")
    app.choose("search-budget-10000", "300 models")
    app.shows("Out of date", "race-standings")
    app.choose("data-picker", "Czech")
    expect(app.part("race-standings")).to_have_count(0)
