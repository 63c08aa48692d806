"""One meaning for each colour, from Okabe and Ito's colour-blind-safe set. All read on light and dark."""

from typing import Literal, NamedTuple

BLUE = "#2F81C4"  # what the user is looking at: a selection, a main series
SKY = "#56B4E9"  # what supports it: a conditioning set, a protecting configuration
GREEN = "#009E73"  # added, in favour, positive
VERMILLION = "#D55E00"  # removed, against, negative
ORANGE = "#E69F00"  # changed in direction
PINK = "#CC5FA0"  # the witness of a fault
GREY = "#8A8F98"  # context and reference lines
SLATE = "#5C6F87"  # edges drawn by a strength that has no sign

# For telling several series apart, together with DASHES or a label.
SERIES = (BLUE, ORANGE, GREEN, PINK, SKY, VERMILLION, GREY)
# For shaded groups, which may cross.
TINTS = (GREY, SKY, ORANGE, GREEN)
# For groups of vertices: the series, Okabe and Ito's yellow, and two from Paul Tol's muted set.
FILLS = (BLUE, ORANGE, GREEN, PINK, "#F0E442", VERMILLION, GREY, "#332288", SKY, "#999933")
TINT_OPACITY, FILL_OPACITY = 0.17, 0.4
DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot")

Role = Literal[
    "selected",
    "support",
    "added",
    "removed",
    "changed",
    "witness",
    "faint",
    "unchecked",
    "unobserved",
    "biasing",
]


class Stroke(NamedTuple):
    colour: str
    width: float
    dashes: tuple[int, ...] = ()
    opacity: float = 1


STROKES: dict[Role, Stroke] = {
    "selected": Stroke(BLUE, 5),
    "support": Stroke(SKY, 3.5),
    "added": Stroke(GREEN, 5),
    "removed": Stroke(VERMILLION, 3, (9, 8)),
    "changed": Stroke(ORANGE, 3.5),
    "witness": Stroke(PINK, 5.5),
    "faint": Stroke(GREY, 1, (2, 5)),
    "unchecked": Stroke(GREY, 2.5, (7, 5)),
    "unobserved": Stroke(GREY, 2, (5, 4)),
    "biasing": Stroke(VERMILLION, 4),
}


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity:g})"
