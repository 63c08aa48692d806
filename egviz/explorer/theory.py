"""All that the workbench would show of every drawing on a few vertices, whatever the data.

Drawings that differ only by relabelling share one entry, in which each name is a stand-in character.
A `{slot}` in a text is for the page to fill.
"""

import base64
import gzip
import json
from functools import cache
from itertools import combinations, product
from typing import Any

from egviz.errors import EgvizError
from egviz.explorer.codes import code_of, graph_of, least_codes
from egviz.graphs.essential import topological_order
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.moves.move import Move
from egviz.panels import evidence
from egviz.panels.essential import COMPLETED, Change, Drawing, faults, why_blocked
from egviz.panels.markup import Html, fault, in_a_row, keyed_button, note
from egviz.plots.formulas import formula_html
from egviz.plots.palette import STROKES
from egviz.scores.comparison import Comparison, weigh_move
from egviz.scores.exponents import graph_exponents
from egviz.scores.ranking import ranked_moves
from egviz.workspace.edits import apply_edit
from egviz.workspace.state import Workspace

STAND_INS = tuple("\ue000\ue001\ue002\ue003\ue004")
TOOLS = ("select", "line", "arrow", "flip", "delete")
LOOKS = list(STROKES.values())
_SPOTS = dict.fromkeys(STAND_INS, (0.0, 0.0))


@cache
def packed_theory(count: int) -> str:
    """JSON, in gzip and base64."""
    text = json.dumps(_Theory(STAND_INS[:count]).tables(), ensure_ascii=False, separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()


def _button(key: str, _: Change, /, *label: str, look: str = "", **more: str) -> Html:
    slots = {"aria_pressed": f"{{{key}}}"} if "aria_pressed" in more else {}
    return keyed_button(key, True, *label, look=look, **more | slots)


def _aligned(move: Move) -> Comparison:
    """In the order of a DAG of the smaller model, so that the two factorisations share what they can."""
    smaller = move.result if move.removes else move.source
    order = [smaller.nodes[v] for v in topological_order(smaller)]
    return Comparison(move.source.over(order), move.result.over(order))


class _Theory:
    def __init__(self, names: tuple[str, ...]) -> None:
        self._names = names
        self._texts: dict[str, int] = {}

    def tables(self) -> dict[str, Any]:
        drawings, classes = {}, {}
        for code in least_codes(len(self._names)):
            drawing = Drawing(Workspace.of(graph_of(code, self._names), None, _SPOTS))
            essential = drawing.now.step.essential
            drawings[code] = self._scene(drawing), essential and code_of(essential), self._advice(drawing)
            if not drawing.found:
                classes[code] = self._class(drawing)
        return {"drawings": drawings, "classes": classes, "edits": self._edits(), "texts": list(self._texts)}

    def _text(self, *parts: str) -> list[int]:
        return [self._texts.setdefault(part, len(self._texts)) for part in parts]

    def _scene(self, drawing: Drawing) -> list[Any]:
        """The picture's code, its removed edges, its looks by set of vertices, its shading and its words."""
        graph, marks = drawing.picture()
        marked = [*(((name,), look) for name, look in marks.nodes.items()), *marks.edges.items()]
        return [
            code_of(graph),
            code_of(MixedGraph.from_edges(self._names, marks.ghosts)) if marks.ghosts else 0,
            [(graph.mask(names), LOOKS.index(look)) for names, look in marked],
            [graph.mask(group) for group in marks.groups(graph)],
            self._text(evidence.checks(faults(graph) if drawing.now.preview else drawing.found)),
            self._text(*drawing.remarks()),
        ]

    def _advice(self, drawing: Drawing) -> list[int]:
        if drawing.now.step.essential is None:
            return self._text(*drawing.no_model(), *drawing.other_faults())
        if not drawing.found:
            return []
        return self._text(*drawing.not_essential(_button), note("Moves start from an essential graph."))

    def _class(self, drawing: Drawing) -> dict[str, Any]:
        """Its exponents, its moves, and what is listed for each selection. 0 stands for no pair."""
        now, graph = drawing.now, drawing.now.graph
        moves: list[dict[str, Any]] = []
        places: dict[object, int] = {}

        def place(move: Move) -> int:
            if (key := (move.kind, move.statements)) not in places:
                places[key] = len(moves)
                moves.append(self._move(drawing, move))
            return places[key]

        lists = {}
        for pair in (), *combinations(self._names, 2):
            at = Drawing(now.select(pair))
            lists[graph.mask(pair)] = {
                "scene": self._scene(at),
                "moves": [place(each.move) for each in ranked_moves(graph, None, at.pair)],
                "blocked": [
                    {
                        "scene": self._scene(Drawing(now.previewing(move))),
                        "why": self._text(*why_blocked(move)),
                    }
                    for move in at.blocked
                ],
                "after": self._text(*at.after_moves(_button)),
            }
        return {"exponents": list(graph_exponents(graph).items()), "moves": moves, "lists": lists}

    def _move(self, drawing: Drawing, move: Move) -> dict[str, Any]:
        step, words = weigh_move(move), drawing.words(move)
        label = evidence.move_label("", words, drawing.notes(move))
        apply = keyed_button("apply", True, "Apply", look="primary")
        return {
            "scene": self._scene(Drawing(drawing.now.previewing(move))),
            "statements": [(1 << a | 1 << b, given) for a, b, given in move.statements],
            "row": self._text(
                keyed_button("{key}", True, "{gain}", label, look="listed", aria_pressed="{pressed}")
            ),
            "offer": self._text(in_a_row(evidence.on_offer(move.kind, words), apply, look="eg-offer")),
            "taken": self._text(evidence.taken("{place}", move.kind, words, None)),
            "said": self._text(*evidence.statements(step)),
            "formula": self._text(formula_html(_aligned(move)), evidence.under_formula({})),
        }

    def _edits(self) -> dict[str, Any]:
        """What each tool does to the first two vertices, by the code of their edge."""
        edits: dict[str, Any] = {"complete": self._taken(COMPLETED)}
        for tool, code in product(TOOLS[1:], range(4)):
            now = Workspace.of(graph_of(code, self._names), None, _SPOTS)
            try:
                after = apply_edit(now, {"action": tool, "names": self._names[:2]})
                edit = {"code": code_of(after.graph), "selects": bool(after.selection)}
                edits[f"{tool} {code}"] = edit | self._taken(after.step.label)
            except EgvizError as error:
                edits[f"{tool} {code}"] = {"refusal": self._text(fault(str(error)))}
        return edits

    def _taken(self, label: str) -> dict[str, Any]:
        direct, since = (evidence.taken("{place}", None, label, against) for against in (None, "{against}"))
        return {"taken": self._text(direct), "since": self._text(since)}
