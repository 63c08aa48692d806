"""Figure 1 of the paper."""

from egviz.graphs.mixed import Positions
from egviz.graphs.text import parse_graph

FIGURE_1 = {
    name: parse_graph(text).over("abcde")
    for name, text in {
        "G": "a -- {b c}; b -- c; {b c} -- d -- e",
        "G1": "a -- {b c}; {b c} -> d -> e",
        "G2": "{b c} -> a; {b c} -- d -- e",
        "G3": "{b c} -> a; {b c} -> d -> e",
    }.items()
}
"""Figure 1 of the paper: G, and the essential graphs G1, G2 and G3 that remove its line b – c.

>>> print(egviz.FIGURE_1["G1"])
a -- b; a -- c; b -> d; c -> d; d -> e
"""
FIGURE_1_POSITIONS: Positions = {"a": (0, 0), "b": (110, -85), "c": (110, 85), "d": (220, 0), "e": (350, 0)}
