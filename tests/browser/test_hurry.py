"""Clicks, keys and drawing in a hurry end where they would have at leisure."""

import json
import random

import pytest

from tests.browser.test_files import save


def gestures(app, first, second, third):
    """At places on the screen that are fixed beforehand, so that nothing here waits for the app."""
    page, box = app.page, app.board.locator(".surface").bounding_box()
    a, b, c = map(app.place, (first, second, third))
    corners = [(box["x"] + 22, box["y"] + y) for y in (24, box["height"] - 24)]

    def centre(locator):
        at = locator.bounding_box()
        return at["x"] + at["width"] / 2, at["y"] + at["height"] / 2

    def click(at):
        return lambda: page.mouse.click(*at)

    def key(name):
        return lambda: page.keyboard.press(name)

    def drag(start, end):
        def run():
            page.mouse.move(*start)
            page.mouse.down()
            page.mouse.move(*end, steps=2)
            page.mouse.up()

        return run

    undo, redo = (click(centre(app.part(name))) for name in ("undo", "redo"))
    apply, move = (click(centre(app.plain(name))) for name in ("apply", "move-1"))
    tool = {name: click(centre(app.board.get_by_role("button", name=name))) for name in ("Line", "Vertex")}
    return [
        *(move, apply, move, apply, undo, undo, redo, undo),
        *(tool["Line"], drag(a, b), drag(b, c), key("Control+z"), key("Control+y"), key("a"), drag(c, a)),
        *(
            tool["Vertex"],
            click(corners[0]),
            click(corners[1]),
            key("l"),
            drag(*corners),
            drag(corners[0], a),
        ),
        *(key("s"), click(corners[1]), key("Delete"), click(a), click(b), key("f"), undo, undo, undo, redo),
    ]


@pytest.mark.parametrize(
    ("sample", "names"), [("Rochdale", "ACF"), ("Alarm", ("CVP", "HR", "SAO2"))], ids=["Rochdale", "Alarm"]
)
def test_a_hurry_changes_nothing(visitor, sample, names, tmp_path):
    rng, drawings = random.Random(sample), []
    for hurried in False, True:
        app = visitor()
        app.choose("data-picker", sample)
        app.plain("apply").wait_for()
        for gesture in gestures(app, *names):
            gesture()
            app.page.wait_for_timeout(rng.choice([20, 20, 20, 50, 100, 200]) if hurried else 20)
            if not hurried:
                app.page.wait_for_function("egvizTab.idle")
        app.page.wait_for_function("egvizTab.idle")
        app.visit("Open and save")
        drawings.append(json.loads(save(app, "workspace-egviz-json", tmp_path).read_bytes())["drawing"])
    assert drawings[1] == drawings[0]
    verbs = [step["label"].split()[0] for step in drawings[0]["steps"][2:]]
    assert verbs == ["Add", "Add", *["Draw"] * 3, "Add", "Add", "Draw", "Draw", "Delete", "Turn"]


def test_apply_is_heard_before_its_offer_is_drawn(visitor):
    app = visitor()
    at = app.plain("apply").bounding_box()
    app.press("apply")
    app.page.evaluate("egvizTab.expectRun()")  # the page is then busy until the tab's patience ends
    app.plain("move-1").click()
    app.page.mouse.click(at["x"] + at["width"] / 2, at["y"] + at["height"] / 2)
    app.page.evaluate("egvizTab.awaited = null")
    app.shows("Step 2, taken")
