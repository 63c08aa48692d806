"""Tables of counts as they are laid out for the eye: labels written once, and margins among the cells."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from egviz.data.columns import Column, Labels
from egviz.data.table import Codes, Ints

MARGIN = re.compile(r"(grand |sub-?|.+ )?totals?:?|sum:?|summe|gesamt|\(?all\)?", re.IGNORECASE)


def distinct_rows(codes: Sequence[Codes]) -> bool:
    return len({row.tobytes() for row in np.column_stack(codes)}) == len(codes[0])


def taken(column: Column, rows: Ints) -> Column:
    """These rows of a column, in this order."""
    if isinstance(column, Labels):
        return replace(column, codes=column.codes[rows])
    text = column.text and replace(column.text, codes=column.text.codes[rows])
    return replace(column, values=column.values[rows], text=text)


def filled_down(side: Sequence[Column]) -> list[Column]:
    """The columns left of the counts, with each blank taking the label above it, if that is what it means.

    It does where blanks lie only to the left of labels, and filling them makes all the rows distinct.
    """
    first = next((k for k, column in enumerate(side) if column.absent.any()), len(side))
    if len(nested := side[first:]) < 2:
        return list(side)
    blank = np.array([column.absent for column in nested])
    if blank[:, 0].any() or blank[-1].any() or (blank[1:] & ~blank[:-1]).any():
        return list(side)
    above = np.maximum.accumulate(np.where(blank, 0, np.arange(blank.shape[1])), axis=1)
    filled = list(map(taken, nested, above))
    before, after = (distinct_rows([c.labelled().codes for c in columns]) for columns in (nested, filled))
    # With a single group of each kind, as in a tally that counts missing values too, a blank is a value.
    if not after or (before and not blank[0, 1]):
        return list(side)
    note = "a blank repeats the label above"
    return [
        *side[:first],
        *(replace(c, note=note) if b.any() else c for c, b in zip(filled, blank, strict=True)),
    ]


def margins(side: Sequence[Column], counts: Ints) -> NDArray[np.bool_]:
    """The rows that only add up others: they are labelled as totals, or not at all, and the sums agree."""
    found, unlabelled = np.zeros(len(counts), dtype=bool), np.ones(len(counts), dtype=bool)
    totals = []
    for column in side:
        levels = column.levels if isinstance(column, Labels) else ()
        named = [k for k, level in enumerate(levels) if MARGIN.fullmatch(level)]
        marked = np.isin(column.labelled().codes, named) if named else np.zeros_like(found)
        unlabelled &= marked | column.absent
        # A level called Total beside a single other, such as Partial, is a level.
        if named and len(levels) - len(named) > 1:
            totals.append(marked)
    marks = np.sum(totals, axis=0)
    whole = counts[(marks == 0) & ~unlabelled].sum()
    for marked in totals:
        if counts[marked & (marks == 1) & ~unlabelled].sum() == whole:
            found |= marked
    if len(side) > 1 or totals:
        found |= unlabelled & (counts == whole)
    return found
