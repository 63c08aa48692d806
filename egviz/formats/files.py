"""Get the content of a file, within limits on its size."""

import gzip
import io
import re
import unicodedata
import zlib
from pathlib import Path

from egviz.errors import EgvizError
from egviz.formats.text import decode

MEGABYTE = 1_000_000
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
