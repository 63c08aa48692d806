"""A student does every lesson, and another the exercises and the atlas."""

from playwright.sync_api import expect

from egviz.teaching.exercises.catalogue import Assignment
from egviz.teaching.feedback import edge_list
from egviz.teaching.moves import inverse


def answer(app, label):
    """By the keyboard."""
    with app.rerun():
        app.part("task").get_by_role("button", name=label).first.press("Enter")


def choose(app, label):
    with app.rerun():
        app.part("stage").get_by_text(label, exact=True).first.click()


def verdict(app, right, reason):
    """The verdict and its reason, on one screen with the whole of the picture."""
    app.shows("✓ Right." if right else "✗ Not yet.", "task")
    app.shows(reason, "task")
    for key in ("task", "stage"):
        box = app.part(key).bounding_box()
        assert box["y"] + box["height"] <= 768, (app.page.url, key)
    assert not app.page.locator(".katex-error").count()


def check(app, right, reason):
    answer(app, "Check")
    verdict(app, right, reason)


def question(app, wrong, why_not, right, why):
    answer(app, wrong)
    verdict(app, False, why_not)
    answer(app, right)
    verdict(app, True, why)


def turn_to(app, address):
    with app.rerun():
        app.page.keyboard.press("PageDown")
    expect(app.page).to_have_url(f"{app.url}/lessons?lesson={address}")


def test_every_task_of_every_lesson(visitor):
    app = visitor("lessons?lesson=1")
    check(app, False, "c still has the parent a")
    app.tap("a", "c")
    check(app, True, "the immoralities are the same")
    turn_to(app, "equivalence&part=2")
    question(app, "c → e", "would destroy the immorality", "e → f", "would create the immorality")

    turn_to(app, "conditions&part=1")
    check(app, False, "a → b – d is a flag")
    app.draw("Arrow", "b", "d")
    check(app, True, "The graph is essential")
    turn_to(app, "conditions&part=2")
    question(app, "Configuration 3", "a path of two arrows", "Configuration 4", "q → p ← r")

    turn_to(app, "independences&part=1")
    app.tap("dysp")
    check(app, False, "dysp, a descendant of the collider either, is given")
    choose(app, "lung")
    choose(app, "bronc")
    check(app, True, "Every path is blocked")
    turn_to(app, "independences&part=2")
    check(app, False, "B ⫫ E, and the data refute it")
    app.type("typing", "A -- C -- B; D -- E -- A")
    check(app, True, "All 11 implications survive")

    turn_to(app, "score&part=1")
    question(app, "{a, b, d}", "divides by it", "{a, b, c, e}", "no clique or separator")
    turn_to(app, "score&part=2")
    check(app, False, "on the same side")
    choose(app, "30")
    check(app, True, "from +1.21 at size 1")

    turn_to(app, "moves&part=1")
    question(app, "Aβ", "of one chain component", "Bδ", "the same parents")
    turn_to(app, "moves&part=2")
    question(app, "(ii)", "(ii) holds", "(iv)", "a → c is not strongly protected")

    turn_to(app, "evidence&part=1")
    question(app, "G3", "head to head at a and d", "G2", "G2 tests b ⫫ c | d")
    turn_to(app, "evidence&part=2")
    question(app, "100 times", "½ log N", "A few units", "2 parameters")

    turn_to(app, "inclusion&part=1")
    question(app, "no edges", "Aα reaches it", "a → b, c → b", "Aα, then Cβ")
    turn_to(app, "inclusion&part=2")
    app.shows("stopped, 18.11 short", "stage")
    question(app, "(iii)", "(iii) holds", "(iv)", "the climb goes on")

    turn_to(app, "searches&part=1")
    check(app, False, "a larger c′")
    choose(app, "0.05")
    check(app, True, "MOSS finds all 4")
    turn_to(app, "searches&part=2")
    question(app, "It stops", "That is greedy search", "downhill", "SSS always moves")
    turn_to(app, "searches&part=3")
    question(app, "0.18", "ratio of posteriors alone", "0.72", "0.18 × 24 / 6")

    turn_to(app, "beyond&part=1")
    question(app, "Four-cycle", "still off by", "With a chord", "is decomposable")
    turn_to(app, "beyond&part=2")
    question(app, "Neither", "Monte Carlo", "Towards the larger", "that is the divisor")

    turn_to(app, "confounding&part=1")
    check(app, False, "is open")
    app.tap("age")
    check(app, True, "Every biasing path is closed")
    turn_to(app, "confounding&part=2")
    app.tap("age")
    check(app, False, "narrower interval")
    app.tap("diet")
    check(app, True, "most efficient")
    turn_to(app, "intervention&part=1")
    question(app, "It rises", "Seeing breathlessness", "stays the same", "cuts the arrows")
    app.shows("22 of the 22 tasks done")

    app.choose("lessons-lesson", "3. Reading")
    app.press("handover")
    app.has_graph("A -- C; A -- E; B -- C; D -- E; F")
    app.shows("1,841 rows", "data-bar")


def test_an_exercise_of_each_kind_and_the_atlas(visitor):
    def turn_to_exercise(kind, title):
        app.choose("exercises-kind", title)
        expect(app.page).to_have_url(f"{app.url}/exercises?kind={kind}&vertices=4&seed=7")
        return Assignment(kind, 4, 7).exercise

    def wrong_then_right(options):
        for right in (False, True):
            label = next(label for label, feedback in options.items() if feedback.right == right)
            answer(app, label)
            verdict(app, right, options[label].reason)

    app = visitor("exercises?kind=essential&seed=7")
    exercise = Assignment("essential", 4, 7).exercise
    app.shows(edge_list(exercise.graph), "stage")
    wrong_then_right(exercise.options)
    wrong_then_right(turn_to_exercise("statement", "Which statement").options)

    for kind, title, fault in (
        ("complete", "Draw this", "is a line"),
        ("hidden", "Find the", "data reject it"),
    ):
        exercise = turn_to_exercise(kind, title)
        check(app, False, fault)
        app.type("typing", str(exercise.solution))
        check(app, True, exercise.check(exercise.solution).reason)

    def move(label):
        with app.rerun():
            app.part("legal-moves").get_by_role("button", name=str(label)).first.click()

    first, *rest = turn_to_exercise("reach", "Reach the").solution
    for step in (first, inverse(first), first):
        move(step)
    verdict(app, False, "The detour began with move 2")
    answer(app, "Start again")
    for step in (first, *rest):
        move(step)
    verdict(app, True, "none shorter")

    app.visit("Atlas", "Learn")
    app.shows("185 essential graphs, 1,512 moves")
    dots, card = app.page.locator("[data-graph]"), app.page.locator(".atlas .card")
    expect(dots).to_have_count(185)
    dots.nth(1).hover()
    expect(card.locator("svg")).to_be_visible()
    expect(card.locator("svg title")).to_have_text("a -- b; c; d")
    with app.rerun():
        dots.nth(1).click()
    app.shows("It stands for 2 DAGs", "panel")

    app.click("Search", "radio")
    app.press("atlas-view-step-on")
    app.shows("moves to the best", "panel")
    app.click("Shortest path", "radio")
    for end in (1, 184):
        with app.rerun():
            dots.nth(end).click()
    app.shows("The fewest moves: 5", "panel")
    app.press("atlas-view-hop-on")
    app.shows("It drops", "panel")
    app.press("handover")
    app.has_graph("a -- b; a -- c; a -- d; b -- c; b -- d; c -- d")
