from playwright.sync_api import expect


def generators(app):
    return expect(app.part("canvas").locator("textarea"))


def test_from_the_slides_model_to_its_estimates(visitor):
    app = visitor("loglinear")
    app.click("Rochdale example")
    app.shows("A hierarchical model", "drawing")
    app.press("move-0")
    app.shows("Drop [CF]", "evidence")
    app.shows("(Monte Carlo estimate)", "evidence")
    app.press("apply")
    app.draw("Line", "C", "F")
    generators(app).to_have_value("[AC][AD][AE][AG][BDH][BE][CE][CF][CG][DG][EF][FG]")
    app.shows("Weak evidence against this step", "evidence")

    app.click("Estimates", role="tab")
    app.click("Logistic regression", role="radio")
    app.shows("The Markov blanket of A is C, D, E, G", "details")
    app.shows("+ 0.70 [E = yes]", "details")
    app.click("Coefficients", role="radio")
    app.shows("B = yes, D = yes, H = yes", "details")
    app.click("Fitted counts", role="radio")
    app.shows("on 232 df", "details")
    app.click("Published models", role="radio")
    app.shows("Whittaker (1990)", "details")
    app.press("rival-6")
    app.shows("−2,695.9565 (exact)", "drawing")

    app.type("canvas", "[AB][BX]")
    app.shows("no variable named X")
    generators(app).to_have_value("[AB][BX]")
    app.type("canvas", "A -- B -- C")
    generators(app).to_have_value("[AB][BC][D][E][F][G][H]")
