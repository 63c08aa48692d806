"""Which work a tab gets, and that it is saved."""

import errno
import os
import shutil
import stat
import sys
import time
from pathlib import Path
from unittest.mock import Mock

import pytest
from streamlit import net_util
from streamlit.web.server.server_util import is_url_from_allowed_origins

import egviz
from egviz.ui import sessions as module
from egviz.ui.sessions import Sessions
from egviz.ui.shell import stay_offline
from egviz.workspace.dataset import Upload, load
from egviz.workspace.edits import apply_edit
from egviz.workspace.opening import open_files
from egviz.workspace.state import Workspace
from egviz.workspace.switching import with_data
from tests.workspace.examples import BROWSER, FROZEN, named, own_table, searched


def tab(server, browser="mine", token="", holder=""):
    session = server.attend(server.arrive(server.browser(browser), token, holder))
    session.jobs, session.holder = Mock(), holder or str(id(session))
    return session


def draw(session):
    assert session.update(lambda now: apply_edit(now, {"action": "vertex"}))
    return session


def files(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


@pytest.fixture
def server(tmp_path):
    return Sessions(tmp_path)


def test_a_refresh_keeps_jobs_a_closed_tab_stops_them_and_only_saved_work_is_let_go(server):
    gone, present = draw(tab(server)), tab(server, "other")
    server.leave(gone)
    server.sweep(time.monotonic() + module.GRACE_SECONDS / 2)
    gone.jobs.stop_all.assert_not_called()
    server.sweep(time.monotonic() + module.IDLE_SECONDS)
    gone.jobs.stop_all.assert_called()
    present.jobs.stop_all.assert_not_called()
    assert gone.browser.sessions == [gone]
    server.save()
    server.sweep(time.monotonic() + module.IDLE_SECONDS)
    assert not gone.browser.sessions and tab(server).workspace.history == gone.workspace.history


def test_the_longest_idle_go_first_when_there_are_too_many(server, monkeypatch):
    monkeypatch.setattr(module, "MAX_IDLE_SESSIONS", 2)
    left = [tab(server) for _ in range(3)]
    for session in left:
        server.leave(session)
    left[0].left_at -= 1
    server.sweep(time.monotonic() + module.GRACE_SECONDS)
    assert left[0].browser.sessions == left[1:]


def test_a_new_tab_resumes_the_latest_work_or_copies_it_and_another_browser_sees_none(server):
    first = draw(tab(server))
    assert tab(server, token=first.token, holder=first.holder) is first
    server.leave(first)
    for copy in tab(server), tab(server, token=first.token):
        assert copy is not first and copy.workspace is first.workspace
    assert len(server.recent(first.browser)) == 1
    draw(copy)
    server.leave(copy)
    assert tab(server) is copy and len(first.workspace.graph.nodes) == 6
    server.save()
    stranger = tab(Sessions(server.root), "other", first.token, first.holder)
    assert stranger.workspace.graph == Workspace.figure_1().graph and not server.recent(stranger.browser)


def test_looking_is_not_work(server):
    tab(server).update(lambda now: now.select("a"))
    server.save()
    assert not files(server.root)


def test_work_is_named_reopened_and_forgotten_with_its_data(server):
    mine = server.begin(server.browser("mine"), searched(own_table(), "essential"))
    mine.rename(" Survey ")
    server.save()
    if sys.platform != "win32":
        assert {stat.S_IMODE(path.stat().st_mode) for path in server.root.rglob("*")} == {0o600, 0o700}
    later = Sessions(server.root)
    (work,) = later.recent(browser := later.browser("mine"))
    assert (work.name, work.summary) == ("Survey", "survey.csv: 2 steps, 1 search")
    again = later.reopen(browser, work.token).workspace
    assert again.history == mine.workspace.history and len(again.results) == 1
    # The folder also opens by hand, for a browser that has lost its secret.
    assert open_files(server.root.rglob("*.egviz.json")).history == again.history
    later.forget(browser, work.token)
    later.save()
    assert not files(server.root) and not later.recent(browser)


@pytest.mark.parametrize("failing", range(3))
def test_a_full_disk_loses_nothing_that_was_saved_and_is_reported(server, monkeypatch, failing):
    mine = server.begin(server.browser("mine"), saved := own_table())
    server.save()
    mine.update(lambda now: with_data(now, load(Upload("new.csv", b"x,y\na,b\nb,a\na,a"))))
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", Mock(side_effect=[None] * failing + [OSError(errno.ENOSPC, "No space")]))
        server.save()
    assert mine.problem == "No space" and mine.unsaved
    back = tab(Sessions(server.root)).workspace
    assert back.history == saved.history and back.score(back.graph) == saved.score(saved.graph)
    server.save()
    assert not mine.problem and tab(Sessions(server.root)).workspace.history == mine.workspace.history
    assert len(server.recent(mine.browser)) == 1 and not list(server.root.rglob("*.part"))


def test_work_that_cannot_be_opened_is_left_as_it_is(server):
    draw(tab(server))
    server.save()
    (path,) = server.root.rglob("*.egviz.json")
    path.write_bytes(newer := path.read_bytes().replace(b'"version":2', b'"version":9'))
    session = tab(later := Sessions(server.root))
    assert "newer egviz" in session.notice
    draw(session)
    later.save()
    assert path.read_bytes() == newer and len(later.recent(session.browser)) == 2


def test_two_servers_do_not_write_over_each_other(server):
    first = draw(tab(server))
    server.save()
    second = draw(draw(tab(other := Sessions(server.root))))
    other.save()
    draw(first)
    server.save()
    later = Sessions(server.root)
    works = (later.reopen(later.browser("mine"), work.token) for work in later.recent(later.browser("mine")))
    assert {each.workspace.graph for each in works} == {first.workspace.graph, second.workspace.graph}


def test_named_files_come_before_unrelated_work(server):
    draw(tab(server))
    server.save()
    for expected in 4, 5:
        named_ones = Sessions(server.root)
        named_ones.opened, named_ones.opening = own_table(), "survey"
        session = tab(named_ones)
        assert len(session.workspace.graph.nodes) == expected
        draw(session)
        named_ones.save()


def test_a_room_keeps_drawings_and_the_lecturers_data_but_writes_nothing_of_an_upload(tmp_path):
    def room():
        server = Sessions(tmp_path, room=True)
        server.opened = own_table()
        return server

    mine = tab(server := room())
    upload = Upload("SECRET.csv", b"x,y,SECRET_id\n" + b"SECRET,b,1\nb,SECRET,2\nb,b,3\n" * 3)
    choices = egviz.Choices(columns=["x", "y"], merges={"x": {"SECRET": "SECRET too"}})
    mine.update(lambda now: with_data(now, load(upload, choices)).push(egviz.parse_graph("x -- y"), "Join"))
    mine.update(lambda now: searched(now, "essential"))
    server.save()
    assert sorted(path.name for path in files(tmp_path)) == ["about.json", "workspace.egviz.json"]
    assert not any(b"SECRET" in path.read_bytes() for path in files(tmp_path))
    back = tab(room()).workspace
    assert (str(back.graph), back.dataset) == ("x -- y", None) and back.jump(1).score.rows == 245


def test_a_data_folder_of_format_1(tmp_path):
    shutil.copytree(FROZEN / "folder-1", tmp_path, dirs_exist_ok=True)
    session = tab(Sessions(tmp_path), BROWSER)
    now, progress = session.workspace, session.browser.progress
    assert (session.name, now.graph, session.news) == ("Première", named("a -- b; c; d"), "")
    assert now.score(now.results[0].best.model) == pytest.approx(now.results[0].best.log_score)
    assert round(now.score(now.graph), 4) == -666.6272
    assert (progress.done, progress.place) == ((("score", 1),), ("score", 2))


def test_a_foreign_origin_is_refused_without_an_address_lookup(monkeypatch):
    lookup = Mock(return_value="foreign.invalid")
    monkeypatch.setattr(net_util, "get_external_ip", lookup)
    monkeypatch.setattr(net_util, "get_internal_ip", lookup)
    stay_offline()
    assert not is_url_from_allowed_origins("http://foreign.invalid")
    lookup.assert_not_called()


def test_both_copies_of_the_configuration_agree():
    root, package = Path(__file__).parents[2], Path(egviz.__file__).parent
    assert (root / ".streamlit/config.toml").read_text() == (package / ".streamlit/config.toml").read_text()
