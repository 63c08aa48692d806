import tomllib
from importlib.resources import files
from types import SimpleNamespace

import pytest
from streamlit import config
from streamlit.testing.v1.util import patch_config_options
from streamlit.web.server.starlette.starlette_websocket import _is_origin_allowed

from egviz.cli.launch import address_flags, public_address
from egviz.ui import session, shell

DEFAULTS = tomllib.loads((files("egviz") / ".streamlit/config.toml").read_text())["server"]


def configured(host, url=None):
    """Streamlit's options as the flags and our config file leave them."""
    options = {}
    for flag in address_flags(host, url and public_address(url)):
        name, value = flag[2:].split("=")
        options.setdefault(name, []).append(value)
    shell.stay_offline()
    address = {"server.address": options["server.address"][0]}
    return patch_config_options({"server.allowedHosts": DEFAULTS["allowedHosts"], **options, **address})


@pytest.mark.parametrize(
    ("host", "typed"),
    [("::1", "[::1]"), ("0:0::1", "[::1]"), ("LOCALHOST", "localhost"), ("127.0.0.2", "127.0.0.2")],
)
def test_a_server_on_loopback_answers_only_to_its_own_names(host, typed):
    with configured(host):
        assert _is_origin_allowed(f"http://{typed}:8501", f"{typed}:8501")
        assert not _is_origin_allowed("http://other.test:8501", "other.test:8501")


def test_a_proxy_may_pass_either_host_but_no_other_page_is_let_in():
    with configured("127.0.0.1", "https://Stats.test/apps/egviz/"):
        for host in ("stats.test", "127.0.0.1:8501"):
            assert _is_origin_allowed("https://stats.test", host)
            assert not _is_origin_allowed("https://other.test", host)
        assert not _is_origin_allowed("https://other.test", "other.test")
    assert "--server.baseUrlPath=/a/b" in address_flags("::1", public_address("http://stats.test:81/a/b/"))


@pytest.mark.parametrize(
    ("host", "url", "headers", "room"),
    [
        ("::1", None, {}, False),
        ("127.0.0.1", None, {"Host": "localhost"}, False),
        ("0.0.0.0", None, {}, True),
        ("127.0.0.1", "https://stats.test", {}, True),
        ("127.0.0.1", None, {"X-Forwarded-For": "192.0.2.1"}, True),
    ],
)
def test_a_server_that_others_reach_is_a_room(host, url, headers, room, monkeypatch):
    monkeypatch.setattr(session.st, "context", SimpleNamespace(headers=headers))
    with configured(host, url):
        monkeypatch.setattr(session.st, "get_option", config.get_option)
        assert session.reached_by_others() == room
