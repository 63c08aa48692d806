"""Start the app and drive it in Chromium as a user would. The benchmarks use this too."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from playwright.sync_api import expect

expect.set_options(timeout=30_000)

_SETTLED = """run => {
  const app = document.querySelector('[data-testid=stApp]'), end = document.querySelector('[data-run]');
  if (document.querySelector('[data-testid=stException]')) return true;
  const boards = document.querySelectorAll('[class*=st-key][class*=-canvas]').length;
  const drawn = window.egvizTab?.idle && (!boards || egvizTab.boards.size > 0);
  return app?.dataset.testScriptState === 'notRunning' && end && end.dataset.run !== run && drawn;
}"""
_LAST_RUN = """() => document.querySelector('[data-test-script-state=notRunning]')
  && [...document.querySelectorAll('[data-run]')].pop()?.dataset.run"""
_PLACE = """(root, names) => {
  const { network, surface } = root.board, box = surface.getBoundingClientRect();
  const ids = names.map((name) => 'v' + name);
  const edge = Object.values(network.body.edges).find((e) => ids.includes(e.fromId) && ids.includes(e.toId));
  const { x, y } = network.canvasToDOM(edge ? edge.edgeType.getPoint(0.5) : network.getPosition(ids[0]));
  return [box.left + x, box.top + y];
}"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serving(*arguments, log=subprocess.DEVNULL, host="127.0.0.1", environment=None, folder=None, port=None):
    """Run the `egviz` command on loopback, and give its address and process. It saves work in `folder`."""
    port, scratch = port or free_port(), TemporaryDirectory()
    environment = {**(environment or os.environ), "EGVIZ_DATA_DIR": str(folder or scratch.name)}
    command = [sys.executable, "-m", "egviz", *map(str, arguments), "--port", str(port), "--no-browser"]
    command += ["--host", host]
    with scratch, subprocess.Popen(command, stdout=log, stderr=log, env=environment) as process:
        try:
            while True:
                assert process.poll() is None, "the server did not start"
                with socket.socket() as probe:
                    if probe.connect_ex((host, port)) == 0:
                        break
                time.sleep(0.02)
            yield f"http://{host}:{port}", process
        finally:
            process.terminate()


def launch_chromium(playwright):
    """CHROMIUM, or one on PATH, or what `playwright install chromium` fetched."""
    found = os.environ.get("CHROMIUM") or next(
        filter(None, map(shutil.which, ("chromium-headless-shell", "chromium", "google-chrome"))), None
    )
    return playwright.chromium.launch(executable_path=found, args=["--disable-gpu", "--disable-quic"])


class App:
    """One visitor in a browser context of their own. Each action waits for the app to answer it."""

    def __init__(self, browser, url, theme="light", width=1366, beside=None):
        """It is another tab in the browser of an app that it is `beside`."""
        self.url, screen = url, {"width": width, "height": 768}
        options = {"viewport": screen, "color_scheme": theme, "reduced_motion": "reduce"}
        self.context = beside.context if beside else browser.new_context(**options)
        self.page = self.context.new_page()
        self.page.set_default_timeout(int(os.environ.get("EGVIZ_TEST_PATIENCE_MS", 60_000)))
        self.problems = []
        self.page.on("request", self._check_request)
        self.page.on("pageerror", lambda error: self.problems.append(f"script error: {error}"))
        self.page.on("dialog", lambda dialog: self.problems.append(f"dialog: {dialog.message}"))

    def _check_request(self, request):
        if request.url.startswith("http") and urlsplit(request.url).netloc != urlsplit(self.url).netloc:
            self.problems.append(f"outside request: {request.url}")

    def open(self, path=""):
        """Load a page afresh, as a refresh does."""
        self.page.goto(f"{self.url}/{path}")
        self._settle(None)
        return self

    def _settle(self, run):
        self.page.wait_for_function(_SETTLED, arg=run)
        assert not self.page.get_by_test_id("stException").count(), "the page raised an exception"

    @contextmanager
    def rerun(self):
        # A run that is under way, as when a search has just ended, must not pass for the answer.
        run = self.page.wait_for_function(_LAST_RUN).json_value()
        yield
        self._settle(run)

    def visit(self, title, group=None):
        """Go to a page by the navigation bar."""
        if group:
            self.page.get_by_test_id("stTopNavSection").filter(has_text=group).last.click()
        with self.rerun():
            self.page.locator("a[data-testid^=stTopNav]:visible").filter(has_text=title).last.click()

    def click(self, name, role="button", exact=False):
        with self.rerun():
            self.page.get_by_role(role, name=name, exact=exact).first.click()

    def press(self, key):
        """Click the button that has this Streamlit key."""
        with self.rerun():
            self.part(key).locator("button:visible").or_(self.plain(key)).first.click()

    def plain(self, key):
        """One of the app's own HTML buttons."""
        return self.page.locator(f"[data-send='{key}']")

    def choose(self, key, option):
        """Pick from the select box that has this Streamlit key."""
        box = self.part(key).get_by_role("combobox")
        box.click()
        box.fill(option)
        with self.rerun():
            self.page.get_by_role("option", name=option).first.click()

    def type(self, key, text):
        box = self.part(key).locator("textarea, input:not(.find)").first
        box.fill(text)
        with self.rerun():
            box.blur()

    def give(self, key, name, content):
        """Hand a file to the uploader that has this Streamlit key."""
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
        with self.rerun():
            self.part(key).locator("input[type=file]").set_input_files(file)

    def upload(self, name, content):
        """Upload a table from the data bar."""
        self.page.get_by_role("button", name="Upload").first.click()
        self.give("quick-upload", name, content)
        self.page.keyboard.press("Escape")

    def part(self, key):
        # Streamlit keeps an outgoing chart, under the same key, until its successor is drawn.
        keyed = f":is(.st-key-{key}, [class*='st-key-{key}--'])"
        return self.page.locator(f"{keyed}:not([data-retained=true], [data-retained=true] *)")

    def shows(self, text, key=None):
        expect(self.part(key) if key else self.page.get_by_test_id("stMain")).to_contain_text(text)

    def has_graph(self, text):
        expect(self.part("canvas").locator("textarea")).to_have_value(text)

    @property
    def graph_text(self):
        return self.part("canvas").locator("textarea").input_value()

    @property
    def board(self):
        return self.page.locator(".board").first

    def place(self, *names):
        """Where on the screen a vertex is, or the middle of an edge."""
        return self.board.evaluate(_PLACE, list(names))

    def tap(self, *names):
        """Click a vertex, or the edge between two."""
        with self.rerun():
            self.page.mouse.click(*self.place(*names))

    def drag(self, start, end):
        with self.rerun():
            self.page.mouse.move(*start)
            self.page.mouse.down()
            self.page.mouse.move(*end, steps=4)
            self.page.mouse.up()

    def draw(self, tool, a, b):
        """Draw a "Line" or an "Arrow" with the mouse."""
        self.board.get_by_role("button", name=tool).click()
        self.drag(self.place(a), self.place(b))
        self.board.get_by_role("button", name="Select").click()
