import sys

import pytest
from playwright.sync_api import expect

from tests.browser.driver import App, serving


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS has only one loopback address")
def test_a_room_shares_the_opened_file_and_nothing_else(browser, tmp_path, monkeypatch):
    (lecture := tmp_path / "lecture.txt").write_text("p -- q")
    (private := tmp_path / "private.csv").write_text("hidden,secret\na,b\nb,a\n")
    # Streamlit forgets a dropped connection at once, as it does after a laptop's long sleep.
    monkeypatch.setenv("STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL", "0")
    with serving(lecture, host="127.0.0.2", folder=tmp_path / "kept") as (url, _):
        first, second = App(browser, url), App(browser, url)
        first.page.add_init_script(
            "window.WebSocket = class extends WebSocket { constructor(...a) { window.link = super(...a); } }"
        )
        first.open().type("canvas", "p -- q -- mine")
        with first.rerun():
            first.page.evaluate("window.link.close()")
        first.click("Undo")
        first.has_graph("p -- q")

        second.page.add_init_script("sessionStorage.setItem('egviz-work', 'a guess')")
        second.open().has_graph("p -- q")
        second.visit("Data")
        second.part("data-pasted").locator("textarea").fill(str(private))
        second.press("data-paste-go")
        expect(second.part("notice").get_by_test_id("stAlert")).to_be_visible()
        assert "secret" not in second.page.content()
        first.upload("own.csv", b"p,q\n" + b"hush,b\nb,hush\nb,b\n" * 200_000)
        first.page.locator("[data-saving=Saved]").wait_for()
        saved = [path.read_bytes() for path in (tmp_path / "kept").rglob("*") if path.is_file()]
        assert saved and not any(b"hush" in content or b"own.csv" in content for content in saved)
        assert first.problems + second.problems == []
        first.context.close()
        second.context.close()
