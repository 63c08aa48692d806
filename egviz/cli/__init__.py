"""The `egviz` command. A command imports the library only when it runs, so that `--help` is quick."""

import atexit
import difflib
import gc
import os
import sys
from collections.abc import Callable, Sequence
from os.path import lexists
from pathlib import Path
from typing import Annotated

import typer

from egviz.cli import asking, courses, data, explorer, graphs, scoring, searching
from egviz.cli.groups import flag, with_groups
from egviz.cli.terminal import complain, tolerate_any_text
from egviz.errors import EgvizError

BAD_INPUT = 2
INTERRUPTED = 130


def open_app(
    files: Annotated[
        list[Path] | None, typer.Argument(help="Data, a graph, knowledge, a saved workspace or a course.")
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="By default, the first free one.")
    ] = None,
    host: Annotated[str, typer.Option(help="Where to listen; 0.0.0.0 admits other machines.")] = "127.0.0.1",
    browser: Annotated[bool, typer.Option(help="Open the app in a browser.")] = True,
    url: Annotated[
        str | None, typer.Option(help="Behind a reverse proxy, the address that visitors type.")
    ] = None,
) -> None:
    """Open the app. This is what `egviz FILE...` and a bare `egviz` do."""
    from egviz.cli.launch import launch

    launch(files or [], host, port, browser, url)


COMMANDS: dict[str, Callable[..., None]] = {
    "open": open_app,
    "check": graphs.check,
    "score": scoring.score,
    "compare": scoring.compare,
    "search": searching.search,
    "test": asking.test,
    "fit": asking.fit,
    "query": asking.query,
    "effect": asking.effect,
    "explorer": explorer.explorer,
    "read": data.read,
    "samples": data.samples,
    "convert": graphs.convert,
    "handout": courses.handout,
    "mark": courses.mark,
}


def _app(chosen: str) -> typer.Typer:
    """Only the `chosen` command gets its options, as some of those come from the library."""
    app = typer.Typer(
        help="Draw, transform, score and search graphical models.\n\n"
        "With no command, `egviz [FILE...] [--port N] [--no-browser]` opens the app.",
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name, command in COMMANDS.items():
        app.command(name, help=command.__doc__)(with_groups(command) if name == chosen else lambda: None)
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and give its exit status. Bad input of any kind is one line on standard error."""
    tolerate_any_text()
    if arguments is not None:
        return _run(list(arguments))
    # Our matrices are small, so a second thread would only spin, and slow the first.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    return _search_process() if sys.argv[1:2] == ["search"] else _run(sys.argv[1:])


def _search_process() -> int:
    """A search that has the process to itself, and so may settle how that starts and ends."""
    # Imports make many objects and no garbage, so looking for cycles in them, also at exit, wastes time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    status = _run(sys.argv[1:])
    if status == INTERRUPTED:
        from egviz.runtime.compiling import still_loading

        if still_loading():
            sys.stdout.flush()
            os._exit(status)
    return status


def _run(arguments: list[str]) -> int:
    if arguments == ["--version"]:
        from importlib.metadata import version

        print(f"egviz {version('egviz')}")
        return 0
    try:
        arguments = _with_command(arguments)
        return int(_app(arguments[0])(arguments, prog_name="egviz", standalone_mode=False) or 0)
    except EgvizError as error:
        complain(_flagged(error))
    except typer.TyperException as error:
        complain(error.format_message())
    except MemoryError:
        complain("There is not enough memory for this. Choose fewer columns or rows.")
    except (typer.Abort, KeyboardInterrupt):
        return INTERRUPTED
    return BAD_INPUT


def _with_command(arguments: list[str]) -> list[str]:
    first = arguments[0] if arguments else "--browser"
    if first in (*COMMANDS, "-h", "--help"):
        return arguments
    if first == "help":
        return [*arguments[1:2], "--help"]
    if first.isalpha() and not lexists(first):
        from egviz.formats.samples import SAMPLES

        if first not in SAMPLES:
            close = difflib.get_close_matches(first, [*COMMANDS, *SAMPLES], 1)
            hint = f"Did you mean {close[0]}?" if close else f"The commands are {', '.join(COMMANDS)}."
            raise EgvizError(f"There is no command or file named {first}. {hint}")
    return ["open", *arguments]


def _flagged(error: EgvizError) -> str:
    """The message, with its keyword spelt as an option. A user's names may stand on its other side."""
    if not error.keyword:
        return str(error)
    message = str(error)
    word = error.keyword if error.keyword in message else error.keyword.replace("_", " ")
    before, _, after = (message.partition if message.startswith(word) else message.rpartition)(word)
    return f"{before}{flag(error.keyword)}{after}"
