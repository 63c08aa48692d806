"""The scripts, styles and templates that ship inside the package."""

from functools import cache
from importlib.resources import files
from typing import Any


@cache
def asset(path: str) -> str:
    return files("egviz").joinpath(path).read_text("utf-8")


def rendered(path: str, filters: dict[str, Any] | None = None, /, **values: Any) -> str:
    """An HTML template filled in. Values are escaped, and a name that is not given is an error."""
    from jinja2 import Environment, StrictUndefined  # the first screen does without it

    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(filters or {})
    return environment.from_string(asset(path)).render(values)
