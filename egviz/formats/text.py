"""Bytes as text."""

import re

from egviz.errors import EgvizError

_OPENING = 4096
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\ufffd]")


def decode(content: bytes) -> str:
    """The text of a file in UTF-8 or Windows-1252, or in UTF-16 or UTF-32 with a byte-order mark."""
    from bs4.dammit import UnicodeDammit

    # The order is fixed. Detectors that go by letter frequencies mistake some valid UTF-8 for Windows-1252.
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    opening = text[:_OPENING]
    if len(_CONTROL.findall(opening)) > len(opening) / 25:
        raise EgvizError("The file is not text that egviz can read. Save it as UTF-8.")
    return text
