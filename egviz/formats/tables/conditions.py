"""Conditions on rows, such as `age >= 18` or `region in north, south`. Nothing in them is evaluated."""

import csv
import operator
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from egviz.data.table import Flags, Floats
from egviz.errors import EgvizError, listing
from egviz.formats.tables.columns import Column, Labels, Numbers, require_numbers
from egviz.formats.tables.roles import MOST_CODES
from egviz.formats.tables.sheet import decimal_mark, parse_number, tidy
from egviz.formats.tables.wording import along_scale

_SIGN = re.compile(r" ?(<=|>=|==|!=|<>|[=<>≤≥≠]) ?| (not in|in) ", re.IGNORECASE)
_SPELLINGS = {"==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">="}
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@dataclass(frozen=True)
class Condition:
    """A missing value meets no condition."""

    name: str
    sign: str
    values: tuple[str, ...]

    @classmethod
    def parse(cls, text: str, names: Collection[str]) -> Self:
        """A name may hold a sign itself, so the longest that the data has is taken.

        >>> Condition.parse("age > 60 in yes, 'not known'", ["age", "age > 60"])
        Condition(name='age > 60', sign='in', values=('yes', 'not known'))
        """
        text = tidy(text)
        signs = [found for at in range(1, len(text)) if (found := _SIGN.match(text, at))]
        if not signs or signs[0].end() == len(text):
            raise EgvizError(
                f"{text[:80]} is not a condition. Write a column, a sign and a value, as in age >= 18, "
                "sex != male or region in north, south."
            )
        for sign in sorted(signs, key=lambda found: (-len(text[: found.start()].strip()), found.start())):
            written = text[: sign.start()].strip()
            if (name := written if written in names else _unquoted(written)) in names:
                rest = text[sign.end() :]
                if sign[1]:
                    return cls(name, _SPELLINGS.get(sign[1], sign[1]), (_unquoted(rest),))
                quote = "'" if re.search(r"(^|[,(\[] ?)'", rest) else '"'
                rest = rest[1:-1] if re.fullmatch(r"\([^()]*\)|\[[^][]*\]", rest) else rest
                values = next(csv.reader([rest], skipinitialspace=True, quotechar=quote))
                return cls(name, sign[2].lower(), tuple(filter(None, map(str.strip, values))))
        unknown = _unquoted(text[: signs[0].start()])[:80]
        raise EgvizError(f"The data has no column named {unknown}. Its columns are {listing(names, 12)}.")

    def holds(self, column: Column, orders: Mapping[str, tuple[str, ...]]) -> Flags:
        """For each row. `orders` has the levels of the columns whose order was declared."""
        if isinstance(column, Numbers):
            numbers = self._numbers()
            if self.sign in _COMPARISONS:
                return self._compared(require_numbers(column, "measurement").values)
            if column.distinct > MOST_CODES and not column.text and None not in numbers:
                return self._among(np.isin(column.values, np.array(numbers)), ~column.absent)
        labels = column.labelled()
        met: Flags = np.append(self.levels_met(labels, orders), False)[labels.codes]
        return met

    def levels_met(self, labels: Labels, orders: Mapping[str, tuple[str, ...]]) -> Flags:
        levels = labels.levels
        if self.sign not in _COMPARISONS:
            wanted = {self._level(value, levels) for value in self.values}
            return self._among(np.array([x in wanted for x in levels], bool), np.ones(len(levels), bool))
        scale = along_scale(levels)
        order = orders.get(self.name) or (scale[0] if scale else ())
        numbers = [parse_number(level) for level in levels]
        if None not in numbers:
            return self._compared(np.array(numbers, dtype=np.float64))
        if not order:
            raise EgvizError(
                f"The levels of {self.name} have no order, so {self.sign} does not apply. "
                "Use =, != or in, or declare its levels in order."
            )
        places = np.array([order.index(level) if level in order else np.nan for level in levels])
        met: Flags = _COMPARISONS[self.sign](places, order.index(self._level(self.values[0], order)))
        return met

    def _numbers(self) -> list[float | None]:
        return [parse_number(value, decimal_mark([value]) or ".") for value in self.values]

    def _compared(self, values: Floats) -> Flags:
        if (bound := self._numbers()[0]) is None:
            raise EgvizError(
                f"{self.name} holds numbers, and {self.values[0][:40]} is not one. "
                "Give each condition on its own."
            )
        met: Flags = _COMPARISONS[self.sign](values, bound)
        return met

    def _among(self, found: Flags, present: Flags) -> Flags:
        return found if self.sign in ("=", "in") else present & ~found

    def _level(self, value: str, levels: tuple[str, ...]) -> str:
        if value in levels:
            return value
        number = parse_number(value)
        alike = [
            level
            for level in levels
            if level.casefold() == value.casefold() or (number is not None and parse_number(level) == number)
        ]
        if len(alike) != 1:
            raise EgvizError(f"{self.name} has no level {value[:40]}. Its levels are {listing(levels, 12)}.")
        return alike[0]


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] in "\"'`" else text
