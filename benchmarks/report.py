"""Put a benchmark's figures in their one place, a marked section of docs/performance.md."""

import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

PAGE = Path(__file__).parent.parent / "docs" / "performance.md"


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def publish(section: str, figures: str) -> None:
    """Print the figures and, unless --dry-run is given, write them between the section's markers."""
    print(figures)
    if "--dry-run" in sys.argv:
        return
    opening, closing = f"<!-- {section} -->", f"<!-- /{section} -->"
    pattern = re.compile(f"{opening}.*?{closing}", re.DOTALL)
    text, found = pattern.subn(lambda _: f"{opening}\n{figures}\n{closing}", PAGE.read_text("utf-8"))
    if not found:
        raise SystemExit(f"{PAGE.name} has no section marked {opening}")
    PAGE.write_text(text, "utf-8")
