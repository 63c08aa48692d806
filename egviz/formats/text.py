"""Bytes as text."""

import logging
import re

from egviz.errors import EgvizError

_OPENING = 4096
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")

# It warns of undecodable bytes, which raise an error here.
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)


def decode(content: bytes) -> str:
    """The text of a file in UTF-8 or Windows-1252, or in UTF-16 or UTF-32 with a byte-order mark."""
    from bs4.dammit import UnicodeDammit

    # The order is fixed. Detectors that go by letter frequencies mistake some valid UTF-8 for Windows-1252.
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
    text = decoded.unicode_markup or ""
    binary = len(_CONTROL.findall(text, 0, _OPENING)) > min(len(text), _OPENING) / 25
    if binary or (text and decoded.contains_replacement_characters):
        raise EgvizError("The file is not text that egviz can read. Save it as UTF-8.")
    return text
