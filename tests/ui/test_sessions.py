import time
from pathlib import Path
from unittest.mock import Mock

from streamlit import net_util
from streamlit.web.server.server_util import is_url_from_allowed_origins

import egviz
from egviz.ui import session as module
from egviz.ui.shell import stay_offline
from egviz.workspace.state import Workspace


def visitor(room):
    return room.attend(module.Session(Workspace.figure_1(), jobs=Mock()))


def test_a_refresh_keeps_jobs_a_closed_tab_stops_them_and_a_long_absence_evicts():
    room = module.Sessions()
    gone, present = visitor(room), visitor(room)
    room.leave(gone)
    room.sweep(time.monotonic() + module.GRACE_SECONDS / 2)
    gone.jobs.stop_all.assert_not_called()
    room.sweep(time.monotonic() + module.GRACE_SECONDS)
    gone.jobs.stop_all.assert_called()
    assert room.find(gone.token) is gone
    room.sweep(time.monotonic() + module.IDLE_SECONDS)
    assert (room.find(gone.token), room.find(present.token)) == (None, present)
    present.jobs.stop_all.assert_not_called()


def test_the_longest_idle_go_first_when_there_are_too_many(monkeypatch):
    monkeypatch.setattr(module, "MAX_IDLE_SESSIONS", 2)
    room = module.Sessions()
    left = [visitor(room) for _ in range(3)]
    for session in left:
        room.leave(session)
    left[0].left_at -= 1
    room.sweep(time.monotonic() + module.GRACE_SECONDS)
    assert [room.find(session.token) for session in left] == [None, *left[1:]]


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
