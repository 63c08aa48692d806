"""How results show themselves in a notebook. Users' text stays text."""

from __future__ import annotations

from html import escape

from egviz.lazy import pd

MOST_ROWS, _MOST_COLUMNS = 30, 12


def displayed(*markup: str) -> str:
    """Jupyter would take what stands between two dollar signs for a formula."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(markup)}</div>'


def summary(headline: str, *lines: str, small: str = "") -> str:
    rest = "".join(f"<br>{escape(line)}" for line in lines if line)
    return f"<p><b>{escape(headline)}</b>{rest}{f'<br><small>{escape(small)}</small>' * bool(small)}</p>"


def tabulated(frame: pd.DataFrame, index: bool = False) -> str:
    def written(value: float) -> str:
        return f"{value:z,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:z.4g}"

    return frame.to_html(
        max_rows=MOST_ROWS, max_cols=_MOST_COLUMNS, index=index, float_format=written, na_rep="", border=0
    )
