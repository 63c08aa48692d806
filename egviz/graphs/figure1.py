"""Figure 1 of the paper: G, and the three essential graphs that remove its line b – c."""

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
FIGURE_1_POSITIONS: Positions = {"a": (0, 0), "b": (110, -85), "c": (110, 85), "d": (220, 0), "e": (350, 0)}
