from playwright.sync_api import expect


def generators(app):
    return expect(app.part("generators").locator("textarea"))


def test_from_the_slides_model_to_its_estimates(visitor):
    app = visitor("loglinear")
    app.click("Rochdale example")
    app.shows("A hierarchical model", "loglinear-model")
    app.press("term-0")
    app.shows("Drop [CF]", "loglinear-evidence")
    app.shows("(Monte Carlo estimate)", "loglinear-evidence")
    app.press("apply-term")
    app.draw("Line", "C", "F")
    generators(app).to_have_value("[AC][AD][AE][AG][BDH][BE][CE][CF][CG][DG][EF][FG]")
    app.shows("Weak evidence against this step", "loglinear-evidence")

    app.click("Logistic regression", role="tab")
    app.shows("The Markov blanket of A is C, D, E, G", "loglinear-estimates")
    app.shows("+ 0.70 [E = yes]", "loglinear-estimates")
    app.click("Coefficients", role="tab")
    app.shows("B = yes, D = yes, H = yes", "loglinear-estimates")
    app.click("Fitted counts", role="tab")
    app.shows("on 232 df", "loglinear-estimates")
    app.click("Published models", role="tab")
    app.shows("Whittaker (1990)", "loglinear-estimates")
    app.press("rival-6")
    app.shows("−2,695.9565 (exact)", "loglinear-model")

    app.type("generators", "[AB][BX]")
    app.shows("no variable named X")
    generators(app).to_have_value("[AB][BX]")
    app.type("generators", "A -- B -- C")
    generators(app).to_have_value("[AB][BC][D][E][F][G][H]")
