"""How long a user waits in Chromium: for the first screen, and from a click to the updated evidence."""

import statistics
import time

from playwright.sync_api import sync_playwright

from benchmarks.report import markdown_table, publish
from tests.browser.driver import App, launch_chromium, serving

MOVES = 15
STARTS = 5

# Timed inside the page, from the click to the first frame in which the evidence panel has its new words.
TIMED_CLICK = """([selector, expected]) => new Promise((done) => {
  const words = () => document.querySelector('.st-key-evidence').textContent;
  const before = words(), start = performance.now();
  document.querySelector(selector).click();
  const look = () => {
    const evidence = words();
    if (evidence.slice(0, 150) !== before.slice(0, 150) && evidence.includes(expected) &&
        evidence.includes('Classical test') &&
        document.querySelector('.st-key-moves').textContent.includes('legal moves'))
      done(performance.now() - start);
    else requestAnimationFrame(look);
  };
  look();
})"""

TIMED_STOP = """() => new Promise((done) => {
  const start = performance.now();
  document.querySelector('.st-key-search-stop button').click();
  const look = () => {
    const result = document.querySelector('.st-key-search-result')?.textContent ?? '';
    if (result.includes('was stopped') && !document.querySelector('.st-key-search-stop'))
      done(performance.now() - start);
    else requestAnimationFrame(look);
  };
  look();
})"""


def first_screen(browser):
    """Seconds from starting the command to a drawn canvas and a Bayes factor, with an empty browser cache."""
    start = time.perf_counter()
    with serving() as (url, _):
        app = App(browser, url)
        app.page.goto(url, wait_until="commit")
        app.page.wait_for_function(
            "() => document.querySelector('.st-key-evidence')?.textContent.includes('Log Bayes factor')"
        )
        app.page.locator(".board[aria-label]").wait_for()
        seconds = time.perf_counter() - start
        app.context.close()
    return seconds


def climb(browser, url, sample):
    """Preview and apply the second-best move, repeatedly. Applying ranks all the new graph's moves."""
    app = App(browser, url).open()
    app.choose("data-picker", sample)
    previews, applications = [], []
    for step in range(2, MOVES + 2):
        for times, selector, expected in (
            (previews, "[data-send=move-1]", "On offer"),
            (applications, "[data-send=apply]", f"Step {step}, taken"),
        ):
            app.page.wait_for_timeout(700)  # a person reads before the next click
            with app.rerun():
                times.append(app.page.evaluate(TIMED_CLICK, [selector, expected]))
    app.context.close()
    return previews, applications


def stops(browser, url):
    """Milliseconds from pressing Stop on a search of Alarm to its result on screen."""
    app = App(browser, url).open("search")
    app.choose("data-picker", "Alarm")
    app.choose("search-method", "SSS")
    app.page.get_by_role("button", name="Options").click()
    app.type("search-seconds", "600")
    app.page.keyboard.press("Escape")
    times = []
    for _ in range(STARTS):
        app.press("search-go")
        app.shows("Best log score so far")
        app.page.wait_for_timeout(1500)
        times.append(app.page.evaluate(TIMED_STOP))
    return times


def row(what, milliseconds):
    return [what, *(f"{value:,.0f} ms" for value in (statistics.median(milliseconds), max(milliseconds)))]


def main():
    with sync_playwright() as playwright:
        browser = launch_chromium(playwright)
        starts = [1000 * first_screen(browser) for _ in range(STARTS)]
        rows = [row("From the command to a usable first screen", starts)]
        with serving() as (url, _):
            for sample in ("Rochdale", "Alarm"):
                previews, applications = climb(browser, url, sample)
                rows.append(row(f"{sample}: preview a move", previews))
                rows.append(row(f"{sample}: apply it, all moves ranked", applications))
            rows.append(row("Alarm: from Stop to the search's result", stops(browser, url)))
    publish("clicks", markdown_table(["What", "Median", "Slowest"], rows))


if __name__ == "__main__":
    main()
