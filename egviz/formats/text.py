"""Bytes as text."""

import math

from egviz.errors import EgvizError

ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def decode(content: bytes) -> str:
    """The text of a file in UTF-8, UTF-16, UTF-32 or Windows-1252, without its byte-order mark."""
    from charset_normalizer import from_bytes

    # Tables and graphs are mostly punctuation, which the default threshold would reject as noise.
    match = from_bytes(content, cp_isolation=ENCODINGS, threshold=math.inf, preemptive_behaviour=False).best()
    if match is None or "\0" in (text := str(match)):
        raise EgvizError("The file is not text that egviz can read. Save it as UTF-8.")
    return text
