"""Retake the manual's screenshots: python -m docs.screenshots"""

from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from tests.browser.driver import App, launch_chromium, serving
from tests.questions.test_checks import SMOKING


def take(app, name):
    path = Path(__file__).parent / "images" / f"{name}.png"
    app.page.mouse.move(900, 5)
    app.page.wait_for_timeout(2000)  # charts draw after the page has settled
    app.page.screenshot(path=path)
    Image.open(path).convert("RGB").quantize(dither=Image.Dither.NONE).save(path, optimize=True)


def main():
    with serving() as (url, _), sync_playwright() as playwright:
        app = App(launch_chromium(playwright), url).open()
        take(app, "workbench")
        with app.rerun():
            app.board.get_by_role("button", name="Delete").click()
        take(app, "witness")
        app.choose("data-picker", "Titanic")
        app.visit("Data")
        take(app, "data")
        app.choose("data-picker", "Rochdale")
        app.visit("Find the best", "Search")
        app.press("search-go")
        app.shows("The best model is proven")
        take(app, "search")
        app.click("Open in the workbench")
        app.choose("family", "Log-linear")
        take(app, "loglinear")
        app.visit("Figure 1", "Learn")
        take(app, "figure-1")
        app.visit("Workbench")
        app.choose("data-picker", "NHEFS")
        app.choose("family", "Essential")
        app.type("canvas", f"{SMOKING}; age -> wt82_71")
        app.visit("Ask")
        app.click("Effect", "tab")
        app.shows("Adjusted for")
        take(app, "ask")


if __name__ == "__main__":
    main()
