"""Files as bytes and as text, within limits of size."""

import gzip
import io
import logging
import re
import unicodedata
import zlib
from pathlib import Path

from egviz.errors import EgvizError

_OPENING = 4096
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")

# It warns of undecodable bytes, which raise an error here.
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)


def decode(content: bytes) -> str:
    """The text of a file in UTF-8 or Windows-1252, or in UTF-16 or UTF-32 with a byte-order mark."""
    return decoded(content)[0]


def decoded(content: bytes, encoding: str | None = None) -> tuple[str, str]:
    """The text, and the name of its encoding if that had to be assumed."""
    from bs4.dammit import UnicodeDammit

    if encoding:
        try:
            return content.decode(encoding).removeprefix("\ufeff"), ""
        except UnicodeError:
            raise EgvizError(f"The file is not text in {encoding}. Choose another encoding.") from None
    # The order is fixed. Detectors that go by letter frequencies mistake some valid UTF-8 for Windows-1252.
    found = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
    text = found.unicode_markup or ""
    binary = len(_CONTROL.findall(text, 0, _OPENING)) > min(len(text), _OPENING) / 25
    if binary or (text and found.contains_replacement_characters):
        raise EgvizError("The file is not text that egviz can read. Save it as UTF-8.")
    assumed = found.original_encoding or "utf"
    return text, assumed * (not assumed.startswith("utf"))


MEGABYTE = 1_000_000
MAX_TABLE_BYTES = 1_000_000_000
MAX_TEXT_BYTES = 50 * MEGABYTE


def read_bytes(path: str | Path, limit: int = MAX_TEXT_BYTES) -> bytes:
    try:
        with Path(path).expanduser().open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise EgvizError(f"Cannot read {path}: {error.strerror}.") from None
    require_size(len(content), limit, Path(path).name)
    return content


def write_bytes(path: str | Path, content: bytes) -> None:
    try:
        Path(path).expanduser().write_bytes(content)
    except OSError as error:
        raise EgvizError(f"Cannot write {path}: {error.strerror}.") from None


def unzipped(content: bytes, limit: int = MAX_TEXT_BYTES) -> bytes:
    """The content of a gzip file. Other bytes pass through."""
    if not content.startswith(b"\x1f\x8b"):
        return content
    try:
        content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(limit + 1)
    except (OSError, EOFError, zlib.error):
        raise EgvizError("The gzip file is cut short or damaged.") from None
    require_size(len(content), limit, "The decompressed file")
    return content


def as_text(content: bytes | str) -> str:
    """A graph, network or knowledge file as text, whether it was uploaded, gzipped or pasted."""
    require_size(len(content), MAX_TEXT_BYTES, "The file")
    text = content if isinstance(content, str) else decode(unzipped(content))
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")
    if fenced := re.fullmatch(r"\s*```\w*(\n.*\n)```\s*", text, re.DOTALL):  # as copied from a README
        text = fenced[1]
    return unicodedata.normalize("NFC", text)


def require_size(size: int, limit: int, subject: str) -> None:
    if size > limit:
        raise EgvizError(f"{subject} is larger than the limit of {limit / MEGABYTE:,g} MB.")
