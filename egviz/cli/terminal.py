"""Printing. Users' text is written as it is, except for characters that would control the terminal."""

import io
import json
import math
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON; what was read goes to standard error.")]

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def tolerate_any_text() -> None:
    """A pipe on Windows cannot encode ⫫ or 年齢, which is no reason to lose a result."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def say(*lines: str, aside: bool = False) -> None:
    """An `aside` goes to standard error."""
    for line in lines:
        print(harmless(line), file=sys.stderr if aside else sys.stdout, flush=True)


def say_file(text: str) -> None:
    """The text of a file. Sent anywhere but to a screen, it is the file's own bytes."""
    if sys.stdout.isatty() or not isinstance(sys.stdout, io.TextIOWrapper):
        say(*text.removesuffix("\n").split("\n"))
    else:
        sys.stdout.buffer.write(text.encode())
        sys.stdout.flush()


def complain(message: str) -> None:
    say("egviz: " + " ".join(message.split("\n")), aside=True)


def say_table(header: Sequence[str], rows: Iterable[Sequence[str]], left: int = 0) -> None:
    """The first `left` columns are flush left. The last is never padded or wrapped, so it can be copied."""
    from rich.cells import cell_len

    lines = [[harmless(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for *cells, last in lines:
        gaps = (" " * (width - cell_len(cell)) for cell, width in zip(cells, widths, strict=False))
        padded = [
            cell + gap if k < left else gap + cell
            for k, (cell, gap) in enumerate(zip(cells, gaps, strict=True))
        ]
        say("  ".join([*padded, last]).rstrip())


def say_json(record: Mapping[str, Any]) -> None:
    print(json.dumps(_finite(record), indent=2, allow_nan=False), flush=True)


def _finite(value: Any) -> Any:
    """JSON has no infinity, so such a number becomes null."""
    if isinstance(value, Mapping):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
