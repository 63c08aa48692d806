import os

import pytest
from playwright.sync_api import Error, sync_playwright

from tests.browser.driver import App, launch_chromium, serving


@pytest.fixture(scope="session")
def url(tmp_path_factory):
    log = tmp_path_factory.mktemp("server") / "log.txt"
    with log.open("w") as output, serving(log=output) as (address, _):
        yield address
    assert "Traceback" not in log.read_text(), log.read_text()


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        try:
            chromium = launch_chromium(playwright)
        except Error:
            if os.environ.get("CI"):
                raise
            pytest.skip("No Chromium: install one, or run `playwright install chromium`.")
        yield chromium


@pytest.fixture
def visitor(browser, url):
    """Makes visitors. None of them may see an outside request, a script error or a dialog."""
    apps = []

    def arrive(path=""):
        apps.append(App(browser, url))
        return apps[-1].open(path)

    yield arrive
    for app in apps:
        app.context.close()
    assert [problem for app in apps for problem in app.problems] == []
