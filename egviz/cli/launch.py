"""Serve the app, and open it in a browser."""

import re
import socket
import threading
import time
import webbrowser
from contextlib import suppress
from importlib.resources import files as package_files
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

from egviz.cli.terminal import say
from egviz.errors import EgvizError, counted

_USUAL_PORTS = range(8501, 8601)


def launch(files: list[Path], host: str, port: int | None, browser: bool, url: str | None = None) -> None:
    """Files are read here, once. The server is never given a path. `url` is its address behind a proxy."""
    from streamlit.web.cli import main as streamlit

    from egviz.ui import session, shell

    public = None if url is None else public_address(url)
    session.SESSIONS.room = public is not None
    if files := _without_course(files):
        from egviz.workspace.opening import open_files, opening_of

        session.SESSIONS.opened = opened = open_files(files, say, session.SESSIONS.unread.append)
        session.SESSIONS.opening = opening_of(opened, session.SESSIONS.unread)
    port = _free_port(host, [port] if port else list(_USUAL_PORTS))
    shell.stay_offline()
    flags = [f"--server.port={port}", "--server.headless=true", "--logger.hideWelcomeMessage=true"]
    flags += address_flags(host, public)
    threading.Thread(target=_announce, args=(host, port, browser, public), daemon=True).start()
    try:
        streamlit(["run", str(package_files("egviz") / "_app.py"), *flags])
    finally:
        session.SESSIONS.close()


def _without_course(files: list[Path]) -> list[Path]:
    """A course among the files gets its own page. The rest are for the workbench."""
    if not files:
        return []
    from egviz.teaching.course.parsing import is_course, read_course
    from egviz.ui.session import SESSIONS

    courses = list(filter(is_course, files))
    if len(courses) > 1:
        raise EgvizError(f"{courses[0].name} and {courses[1].name} are both courses; serve one of them.")
    if courses:
        SESSIONS.course = course = read_course(courses[0])
        size = f"{counted(len(course.pages), 'page')} and {counted(len(course.questions), 'question')}"
        say(f"Opened {courses[0].name}. {'An assignment' if course.homework else 'A course'} of {size}.")
    return [path for path in files if path not in courses]


def address_flags(host: str, public: SplitResult | None = None) -> list[str]:
    """Where to listen, and to which names to answer. Any other name may be a foreign page's, rebound."""
    from egviz.ui.session import LOOPBACK

    host = host.lower()
    own = host in LOOPBACK
    with suppress(ValueError):
        host, own = str(ip_address(host)), ip_address(host).is_loopback
    # A room reaches the server under names that it cannot know.
    names = [host if own else "*"]
    flags = [f"--server.address={host}"]
    if public:
        names.append(str(public.hostname))
        # A proxy may pass on the visitor's Host header or its own. The Origin is always the visitor's.
        flags.append(f"--server.corsAllowedOrigins={public.scheme}://{public.netloc}")
        flags.append(f"--server.baseUrlPath={public.path}")
    if public or host not in LOOPBACK:
        flags += [f"--server.allowedHosts={name}" for name in dict.fromkeys([*LOOPBACK, *names])]
    return flags


def public_address(url: str) -> SplitResult:
    if not re.fullmatch(r"(?ai)https?://(?:[\w.-]+|\[[\da-f:]+\])(?::\d{1,5})?(?:/[\w~-][\w.~-]*)*/?", url):
        raise EgvizError(
            f"--url takes the address that visitors type, such as https://example.org/egviz, not {url}."
        )
    try:
        return urlsplit(url.rstrip("/"))
    except ValueError as error:
        raise EgvizError(f"--url cannot be {url}: {error}.") from None


def _free_port(host: str, ports: list[int]) -> int:
    for port in ports:
        try:
            socket.create_server(
                (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
            ).close()
        except (OSError, OverflowError) as error:
            problem = error
        else:
            return port
    raise EgvizError(f"Cannot listen on {host}, port {ports[0]}: {problem}.")


def _announce(host: str, port: int, browser: bool, public: SplitResult | None) -> None:
    from streamlit.runtime import Runtime, RuntimeState

    while not Runtime.exists() or Runtime.instance().state == RuntimeState.INITIAL:
        time.sleep(0.02)
    everywhere = host in ("0.0.0.0", "::")
    name = "localhost" if everywhere else f"[{host}]" if ":" in host else host
    here = f"http://{name}:{port}{public.path if public else ''}"
    say(f"egviz is running at {here}  (Ctrl-C stops it)")
    if public or everywhere:
        room = f"{public.geturl()}/" if public else f"http://{socket.gethostname()}:{port}"
        say(f"The room can reach it at {room}")
    if browser:
        webbrowser.open(here)
