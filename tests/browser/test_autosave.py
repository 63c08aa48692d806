"""Work outlives a closed tab and a killed server, and says so when it would not."""

import random
import shutil
import time

from playwright.sync_api import expect

from tests.browser.driver import App, free_port, serving

TABLE = b"x,y,z\n" + b"u,u,v\nv,u,u\nv,v,u\nu,v,v\n" * 9


def test_a_killed_server_reopens_with_all_but_the_last_two_seconds(browser, tmp_path):
    rng, port, typed, app = random.Random(0), free_port(), [], None
    run = killed = None
    for life in range(3):
        with serving(folder=tmp_path, port=port) as (url, server):
            if life == 0:
                app = App(browser, url).open("lessons?lesson=conditions&part=2")
                app.visit("Workbench")
                app.upload("mine.csv", TABLE)
                app.page.locator("[data-saving=Saved]").wait_for()
            else:
                # First the tab that was open, which finds the server again by itself; then a new one.
                if life == 1:
                    app._settle(run)
                else:
                    app.page.close()
                    app = App(browser, url, beside=app).open()
                app.shows("36 rows, 3 variables")
                with app.rerun():
                    app.page.get_by_role("tab", name="History").click()
                app.shows("0. Start", "history-at")
                steps = app.part("history-at").get_by_role("radio").count() - 2
                assert sum(at < killed - 2 for at in typed) <= steps <= len(typed)
                del typed[steps:]
                app.click("Moves", "tab")
            end = time.monotonic() + rng.uniform(2.5, 3.5) * (life < 2)
            while time.monotonic() < end:
                app.type("canvas", f"x -- {'yz'[len(typed) % 2]}")
                typed.append(time.monotonic())
            if life == 2:
                app.visit("Lessons", "Learn")
                app.page.wait_for_url("**lesson=conditions&part=2")
            run = app.page.locator("[data-run]").last.get_attribute("data-run")
            server.kill()
            killed = time.monotonic()
    app.context.close()


def test_a_stopped_server_keeps_a_searchs_finds_and_the_tab_repeats_nothing(browser, tmp_path):
    with serving("rochdale", folder=tmp_path, port=(port := free_port())) as (url, _):
        app = App(browser, url).open()
        app.press("apply")
        app.visit("Find the best models", "Search")
        with app.rerun():
            app.page.keyboard.press("Control+z")
        app.click("Redo")
        app.choose("search-method", "SSS")
        app.page.get_by_role("button", name="Options").click()
        app.type("search-seconds", "600")
        app.press("search-go")
        app.shows("Best log score so far")
    with serving("rochdale", folder=tmp_path, port=port):
        app.shows("Stopped early", "search-result")
        expect(app.part("undo").locator("button")).to_be_enabled()
    app.context.close()


def test_tabs_recent_work_and_a_folder_that_cannot_be_written(browser, tmp_path):
    with serving(folder=tmp_path / "data") as (url, _):
        first = App(browser, url).open()
        first.type("canvas", "a -- b")
        first.open().has_graph("a -- b")
        expect(first.page.get_by_test_id("stToast")).to_have_count(0)
        with first.page.expect_popup() as opened:  # which copies the tab's storage, as duplicating it does
            first.page.evaluate("window.open(location.href)")
        second = App(browser, url, beside=first)
        second.page.close()
        second.page = opened.value
        second._settle(None)
        second.type("canvas", "a -- b -- c")
        first.open("files").shows("2 vertices")

        first.click("Recent work", "tab")
        first.shows(str(tmp_path / "data"))
        first.type("work-name", "Pair")
        first.press("start-afresh")
        first.shows("5 vertices")
        first.shows("Open in another tab", "recent")
        second.page.close()
        first.open("files").click("Recent work", "tab")
        first.part("recent").get_by_role("button", name="Forget").last.click()
        first.click("Delete it")
        expect(first.part("recent").get_by_role("button", name="Forget")).to_have_count(1)
        first.click("Reopen")
        first.shows("2 vertices")
        first.page.locator("[data-saving=Saved]").wait_for()

        shutil.rmtree(tmp_path / "data")
        (tmp_path / "data").write_text("in the way")
        first.click("Undo")
        first.shows("Your latest work is not saved", "notice")
        (tmp_path / "data").unlink()
        first.page.locator("[data-saving=Saved]").wait_for()
        assert first.problems == []
        first.context.close()
