"""One frame of a search: on the map, and in words."""

from collections.abc import Sequence

from egviz.plots.atlas import Overlay, polygon
from egviz.plots.marks import PLAIN, differences
from egviz.teaching.atlas import Atlas
from egviz.teaching.feedback import edge_list, percent, signed
from egviz.teaching.walks import Frame
from egviz.ui.teaching.prose import table
from egviz.ui.widgets import picture, term


def frame_overlay(atlas: Atlas, frames: Sequence[Frame], at: int) -> Overlay:
    """MOSS jumps about its list, so it has rings where the other searches leave a trail."""
    frame, number = frames[at], atlas.numbers.__getitem__
    return Overlay(
        current=number(frame.graph),
        trail=[] if frame.listed else [number(f.graph) for f in frames[: at + 1]],
        looked_at=[number(candidate.graph) for candidate in frame.candidates],
        listed=list(map(number, frame.listed)),
        waiting=list(map(number, frame.waiting)),
    )


def frame_picture(frames: Sequence[Frame], at: int, height: int) -> None:
    """The present graph, with what the last move changed."""
    graph = frames[at].graph
    moved = at and frames[at - 1].chosen
    picture(graph, polygon(graph.nodes), differences(frames[at - 1].graph, graph) if moved else PLAIN, height)


def candidate_table(frame: Frame, most: int) -> None:
    """The best neighbours, and always the chosen one."""
    shown = list(frame.candidates[:most])
    shown[-1] = next((c for c in frame.candidates[most:] if c.graph == frame.chosen), shown[-1])
    drawn = shown[0].chance is not None
    table(
        ["Neighbour", term("gain", "Gain"), "Chance" if drawn else "Listed"],
        [
            [
                edge_list(graph),
                signed(gain),
                percent(chance) if chance is not None else "yes" if graph in frame.listed else "no",
            ]
            for graph, gain, chance in shown
        ],
        lit=[k for k, candidate in enumerate(shown) if candidate.graph == frame.chosen],
    )
