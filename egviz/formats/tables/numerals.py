"""Numbers as people write them: decimal commas, grouped thousands, currency and per cent signs."""

import re
import unicodedata
from collections.abc import Iterable

_SIGNS = str.maketrans("−–’", "--'", "$€£¥%")
_MARKS = {".": ",", ",": "."}


def _pattern(decimal: str) -> re.Pattern[str]:
    mark, group = re.escape(decimal), f"[{_MARKS[decimal]} ']"
    whole = rf"(?:[1-9]\d{{0,2}}(?:{group}\d\d)*(?:{group}\d{{3}})+|\d+)"
    return re.compile(rf"[-+]?(?:{whole}(?:{mark}\d*)?|{mark}\d+)(?:[eE][-+]?\d{{1,3}})?", re.ASCII)


_PATTERNS = {decimal: _pattern(decimal) for decimal in _MARKS}
_TO_PLAIN = {decimal: str.maketrans(decimal, ".", other + " '") for decimal, other in _MARKS.items()}


def other_mark(decimal: str) -> str:
    return _MARKS[decimal]


def parse_number(text: str, decimal: str = ".") -> float | None:
    """The number in a tidied cell, if it holds one.

    >>> parse_number("1.234,5 €", ","), parse_number("(12%)"), parse_number("0/1")
    (1234.5, -12.0, None)
    """
    if len(text) > 64:
        return None
    if not text.isascii():
        text = re.sub("[\uff01-\uff5e]", lambda wide: unicodedata.normalize("NFKC", wide[0]), text)
    text = text.translate(_SIGNS).strip()
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1].strip()
    elif text.endswith("-") and "." in text.replace(",", "."):
        text = "-" + text[:-1]
    if not _PATTERNS[decimal].fullmatch(text):
        return None
    return float(text.translate(_TO_PLAIN[decimal]))


def is_number(text: str) -> bool:
    return any(parse_number(text, decimal) is not None for decimal in _MARKS)


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark of the cells that can be read only one way, such as 0,5 and unlike 1,234."""
    votes = 0
    for cell in cells:
        if "," in cell or "." in cell:
            votes += (parse_number(cell, ",") is None) - (parse_number(cell, ".") is None)
    return None if votes == 0 else "." if votes > 0 else ","
