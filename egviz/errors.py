"""The error that bad input raises, and the wording that messages share."""

import math
from collections.abc import Iterable


class EgvizError(ValueError):
    """Input that egviz cannot use.

    :param message: One plain-text line that names the cause.
    :param keyword: The setting or option that does not apply, if that is the cause.

    >>> egviz.search("heads", response="l1")
    Traceback (most recent call last):
    egviz.errors.EgvizError: response does not apply to this data in the essential family.
    """

    def __init__(self, message: str, keyword: str = "") -> None:
        # A name in the message may hold a line break.
        super().__init__(" ".join(message.splitlines()))
        self.keyword = keyword


class Ambiguous(EgvizError):
    """A table can be read in two ways, and only the user can tell which is meant."""


class NotATable(EgvizError):
    """A file given as data holds something else that egviz opens."""


class IncompleteRows(EgvizError):
    """A model needs complete rows, and there are so few that the user must choose what to do."""

    def __init__(self, problem: str, complete: int = 0) -> None:
        super().__init__(f"{problem} Leave out such columns, or set missing to drop or level.", "missing")
        self.problem, self.complete = problem, complete

    def __reduce__(self) -> tuple[object, ...]:
        return IncompleteRows, (self.problem, self.complete)


def listing(names: Iterable[str], most: int = 8) -> str:
    """Names for a message, cut short so that it stays readable."""
    names = list(names)
    shown = ", ".join(names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def clipped(text: str, longest: int) -> str:
    """At most `longest` characters, the last of them an ellipsis if any were cut."""
    return text if len(text) <= longest else text[: longest - 1] + "…"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def number(value: float, digits: int = 2, signed: bool = False) -> str:
    """With a true minus sign."""
    return f"{value:{'+' if signed else ''}z,.{digits}f}".replace("-", "−")


def decimals(spread: float) -> int:
    """The places that show a spread to two figures."""
    return min(max(1 - math.floor(math.log10(spread)), 0), 20) if 0 < spread < math.inf else 2


def unknown_variables(unknown: Iterable[str], variables: Iterable[str]) -> EgvizError:
    return EgvizError(
        f"The data has no variable named {listing(unknown)}. Its variables are {listing(variables, 12)}."
    )


def inapplicable(name: str, where: str) -> EgvizError:
    return EgvizError(f"{name} does not apply to {where}.", name)
