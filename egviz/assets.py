"""The scripts, styles and templates that ship inside the package."""

from functools import cache
from importlib.resources import files


@cache
def asset(path: str) -> str:
    return files("egviz").joinpath(path).read_text("utf-8")
