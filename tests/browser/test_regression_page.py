from playwright.sync_api import expect

from egviz.data.simulate import simulated_snps


def test_from_an_upload_to_a_roc_curve(visitor):
    app = visitor("regression")
    app.upload("study.csv", simulated_snps(300, 20).to_pandas().to_csv(index=False).encode())
    app.shows("Which variables predict response?")
    app.press("regression-go")
    app.shows("3 of the 20 other variables are more likely than not", "regression-answer")
    app.shows("The search chose 3 of those", "regression-answer")
    app.shows("summed over every model", "regression-inclusion")
    expect(app.part("regression-plot").locator(".legend")).to_contain_text("Planted")
    box = app.part("regression-inclusion").bounding_box()
    assert box["y"] + box["height"] <= 768

    app.click("One regression", "tab")
    app.type("formula-text", "response ~ nobody")
    app.shows("no variable named nobody", "regression-view")
    app.type("formula-text", "response ~ sim01 + sim02")
    app.shows("evidence against these predictors", "regression-view")

    app.click("Predict", "tab", exact=True)
    for name in ("sim05", "sim12", "sim18"):
        app.page.get_by_role("combobox", name=name).click()
        with app.rerun():
            app.page.get_by_role("option", name="1/1").click()
    app.shows("response is sensitive", "regression-prediction")

    app.click("Cross-validate", "tab")
    app.press("regression-validate")
    app.shows(": better than guessing", "regression-view")
    expect(app.part("regression-roc").locator(".scatterlayer .trace")).to_have_count(2)

    app.choose("data-picker", "Growth")
    app.press("regression-go")
    app.shows("models so far")
    app.part("predictors-stop").get_by_role("button").click()
    app.shows("was stopped", "regression-inclusion")
