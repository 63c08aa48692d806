"""The stratified table behind an independence, as stacked bars.

They are plain HTML: the first screen shows them, and loading plotly there would cost over a second.
The app's style sheet lays them out.
"""

from html import escape

from egviz.data.table import Table
from egviz.graphs.separation import Independence
from egviz.plots.palette import SERIES
from egviz.scores.g_squared import Stratum, strata

MOST_STRATA = 6
_MOST_IN_KEY = 7
_HATCHES = (None, 45, 90, 135, 0)


def strata_html(table: Table, statement: Independence) -> str:
    """In each of the largest strata, the distribution of b at each level of a."""
    levels = table.levels[table.index(statement.b)]
    fills = {level: _fill(k) for k, level in enumerate(levels)}
    shown = strata(table, statement, MOST_STRATA)
    # Bars carry their variables' names while there is room; after that the caption does.
    named = sum(len(statement.a) + len(level) + 3 for s in shown for level in s.a_levels) <= 56
    key = "".join(
        f'<span><i style="{fills[level]}"></i>{escape(_named(statement.b, level))}</span>'
        for level in levels[:_MOST_IN_KEY]
    )
    more = f"and {len(levels) - _MOST_IN_KEY:,} more" if len(levels) > _MOST_IN_KEY else ""
    groups = "".join(_group(stratum, statement, fills, named) for stratum in shown)
    return f'<div class="eg-key">{key}{more}</div><div class="eg-strata">{groups}</div>'


def _group(stratum: Stratum, statement: Independence, fills: dict[str, str], named: bool) -> str:
    bars = ""
    for level, counts in zip(stratum.a_levels, stratum.counts.tolist(), strict=True):
        name, total = _named(statement.a, level), sum(counts)
        parts = "".join(
            f'<i style="height:{count / total:.2%};{fills[value]}" '
            f'title="{escape(_named(statement.b, value))}: '
            f'{count:,.0f} of the {total:,.0f} rows with {escape(name)} ({count / total:.0%})"></i>'
            for value, count in zip(stratum.b_levels, counts, strict=True)
        )
        bars += f'<div><div class="eg-bar">{parts}</div>{_label(name if named else level, name)}</div>'
    given = ", ".join(map(_named, sorted(statement.given), stratum.given))
    title = _label(given if named else ", ".join(stratum.given), given) if given else ""
    return f'<div style="flex:{len(stratum.a_levels)}"><div class="eg-bars">{bars}</div>{title}</div>'


def _label(text: str, in_full: str) -> str:
    return f'<small title="{escape(in_full)}">{escape(text)}</small>'


def _fill(k: int) -> str:
    """A colour and a hatching, so that neither is the only cue."""
    angle = _HATCHES[k % len(_HATCHES)]
    hatching = "" if angle is None else f"repeating-linear-gradient({angle}deg,#0005 0 1.5px,#0000 0 7px) "
    return f"background:{hatching}{SERIES[k % len(SERIES)]}"


def _named(variable: str, level: str) -> str:
    # A bin's label brings its own sign.
    return f"{variable}{' ' if level.startswith(tuple('<>≤≥([')) else ' = '}{level}"


def strata_caption(table: Table, statement: Independence) -> str:
    given = sorted(statement.given)
    grouped = f", grouped by {', '.join(given)}" if given else ""
    cut = f" (the {MOST_STRATA} largest groups)" if table.cells(map(table.index, given)) > MOST_STRATA else ""
    alike = "a group's bars" if given else "the bars"
    return (
        f"{statement.b} at each level of {statement.a}{grouped}{cut}. Independence would make {alike} alike."
    )
