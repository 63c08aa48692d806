"""The example notebook, run in JupyterLab."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.driver import App, free_port

ROOT = Path(__file__).parents[2]
# JupyterLab would otherwise look for news and extensions on the web, and leave cells out of view undrawn.
OPTIONS = (
    "--no-browser --allow-root --ip=127.0.0.1 --ServerApp.port_retries=0 --LabApp.expose_app_in_browser=True "
    "--LabApp.news_url=None --LabApp.extension_manager=readonly "
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate "
    "--ServerApp.jpserver_extensions=jupyter_lsp=False --ServerApp.terminals_enabled=False"
)
SETTINGS = {
    "notebook-extension/tracker": {"windowingMode": "none"},
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
}


@pytest.fixture
def lab(browser, tmp_path):
    shutil.copy(ROOT / "examples/titanic.ipynb", tmp_path)
    for name, values in SETTINGS.items():
        path = tmp_path / f"config/lab/user-settings/@jupyterlab/{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(values))
    port, token = free_port(), secrets.token_hex()
    folders = {f"JUPYTER_{kind.upper()}_DIR": str(tmp_path / kind) for kind in ("config", "data", "runtime")}
    own = {"JUPYTER_TOKEN": token, "IPYTHONDIR": str(tmp_path / "ipython"), "PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-m", "jupyterlab", f"--port={port}", *OPTIONS.split()]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | folders | own) as server:
        app = App(browser, f"http://127.0.0.1:{port}")
        try:
            while True:
                assert server.poll() is None, "JupyterLab did not start"
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.02)
            app.page.goto(f"{app.url}/lab/tree/titanic.ipynb?token={token}")
            yield app
        finally:
            app.context.close()
            server.terminate()
    assert app.problems == []


def test_the_example_runs_and_its_two_widgets_answer_the_mouse_and_other_cells(lab):
    page = lab.page
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
    )
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
    first, second = (page.locator(".egviz").nth(k) for k in range(2))
    outputs = page.locator(".jp-OutputArea-output")
    expect(second.locator(".evidence")).to_contain_text("On offer")
    assert page.locator("[data-mime-type='application/vnd.jupyter.stderr']").count() == 0
    expect(outputs.nth(3)).to_contain_text("Very strong evidence for the second model")
    expect(first.locator(".evidence")).to_contain_text("Step 1, taken")

    first.get_by_role("button", name="Undo").click()
    expect(first.locator("textarea")).to_have_value("Class -> Survived; Sex -> Survived; Age")
    first.locator("[data-send=apply]").click()
    expect(first.locator(".evidence")).to_contain_text("Step 2, taken")

    # On the canvas, A is the arrow tool. To JupyterLab it would mean a new cell.
    cells = page.locator(".jp-Cell").count()
    first.locator(".board").focus()
    page.keyboard.press("a")
    page.mouse.move(*lab.place("Age"))
    page.mouse.down()
    page.mouse.move(*lab.place("Survived"), steps=2)
    page.mouse.up()
    expect(first.locator(".evidence")).to_contain_text("Draw Age → Survived")
    assert page.locator(".jp-Cell").count() == cells

    page.locator(".jp-InputArea-editor", has_text="egviz.difference").click()
    page.keyboard.press("Control+Enter")
    expect(outputs.nth(2)).to_contain_text("Age → Survived")
    expect(second.locator("textarea")).to_have_value("a -- b; a -- c; b -- c; b -- d; c -- d; d -- e")
    expect(second.get_by_role("button", name="Undo")).to_be_disabled()
