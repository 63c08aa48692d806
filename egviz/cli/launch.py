"""Serve the app, and open it in a browser."""

import socket
import threading
import time
import webbrowser
from importlib.resources import files as package_files
from pathlib import Path

from egviz.errors import EgvizError

_LOOPBACK = ("127.0.0.1", "localhost")
_USUAL_PORTS = range(8501, 8601)


def launch(files: list[Path], host: str, port: int | None, browser: bool) -> None:
    """Files are read here, once. The server is never given a path."""
    from streamlit.web.cli import main as streamlit

    from egviz.ui import session, shell

    if files:
        from egviz.workspace.opening import open_files, opening_of

        session.SESSIONS.opened = opened = open_files(files)
        session.SESSIONS.opening = opening_of(opened)
    port = _free_port(host, [port] if port else list(_USUAL_PORTS))
    shell.stay_offline()
    flags = [f"--server.address={host}", f"--server.port={port}", "--server.headless=true"]
    flags.append("--logger.hideWelcomeMessage=true")
    if host not in _LOOPBACK:
        # A room reaches the server under names that it cannot know.
        flags.append("--server.allowedHosts=*")
    threading.Thread(target=_announce, args=(host, port, browser), daemon=True).start()
    try:
        streamlit(["run", str(package_files("egviz") / "_app.py"), *flags])
    finally:
        session.SESSIONS.close()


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


def _announce(host: str, port: int, browser: bool) -> None:
    from streamlit.runtime import Runtime, RuntimeState

    while not Runtime.exists() or Runtime.instance().state == RuntimeState.INITIAL:
        time.sleep(0.02)
    everywhere = host in ("0.0.0.0", "::")
    name = "localhost" if everywhere else f"[{host}]" if ":" in host else host
    print(f"egviz is running at http://{name}:{port}  (Ctrl-C stops it)", flush=True)
    if everywhere:
        print(f"The room can reach it at http://{socket.gethostname()}:{port}", flush=True)
    if browser:
        webbrowser.open(f"http://{name}:{port}")
