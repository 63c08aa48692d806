"""Plotly figures, pyvis networks, SVG and TikZ."""
