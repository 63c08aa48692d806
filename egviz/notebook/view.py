"""One state of the work as the front end shows it, with what each of its buttons does."""

import time
from collections.abc import Iterator
from functools import partial
from typing import Any

from egviz.errors import EgvizError, counted, unknown_variables
from egviz.families.search import compare
from egviz.graphs.moves.move import BlockedMove, Move
from egviz.panels import evidence
from egviz.panels.essential import RANKING, Change, Drawing, faults, score_lines, why_blocked
from egviz.panels.markup import Html, fault, in_a_row, keyed_button, note
from egviz.plots.canvas import canvas_data
from egviz.scores.comparison import Comparison, weigh_move
from egviz.scores.ranking import Ranking, rankings
from egviz.workspace.state import Workspace
from egviz.workspace.steps import drawn_estimate, estimate_of, last_change

_MOST_LISTED = 30
_RANKING_SECONDS = 0.3


class Ranker:
    """Ranks moves a little at a time, so that a large graph does not hold up the kernel."""

    def __init__(self) -> None:
        self._key: object = None
        self._stages: Iterator[Ranking | None] = iter(())
        self._latest: Ranking | None = None

    def advance(self, *key: Any) -> Ranking | None:
        """The best so far of `rankings(*key)`."""
        if key != self._key:
            self._stages, self._latest = rankings(*key), None
        self._key, deadline = None, time.monotonic() + _RANKING_SECONDS  # after an error, it starts afresh
        for stage in self._stages:
            self._latest = self._latest if stage is None else stage
            if time.monotonic() > deadline:
                break
        self._key = key
        return self._latest


class View:
    """`shown` goes to the browser, `changes` are by button, and `weighed` is the evidence on show."""

    def __init__(self, now: Workspace, ranker: Ranker) -> None:
        self.now, self._drawing, self._ranker = now, Drawing(now), ranker
        self.changes: dict[str, Change] = {}
        self.weighed: Comparison | None = None
        self._change, self._offer, self._ranking = last_change(now.history), now.preview, False
        graph, marks = self._drawing.picture()
        self.shown: dict[str, Any] = {
            "canvas": canvas_data(
                graph, now.positions, marks=marks, selection=now.selection, text=str(now.graph), height=300
            ),
            "about": _gathered(self._about()),
            "caption": _gathered(self._caption()),
            "moves": _gathered(self._moves()),
            "evidence": _gathered(self._evidence()),
            "ranking": self._ranking,
            "undo": now.step.parent is not None,
            "redo": now.history.following is not None,
        }

    def _button(self, key: str, change: Change, /, *label: str, look: str = "", **more: str) -> Html:
        self.changes[key] = change
        return keyed_button(key, True, *label, look=look, **more)

    def _about(self) -> Iterator[Html]:
        if (dataset := self.now.dataset) is None:
            yield evidence.NO_DATA
        elif unknown := self.now.step.unknown:
            raise unknown_variables(unknown, dataset.names)
        else:
            yield note(f"{counted(dataset.data.rows, 'row')}, {counted(len(dataset.names), 'variable')}")

    def _caption(self) -> Iterator[Html]:
        step = self._drawing.pictured
        yield evidence.checks(faults(step.graph))
        if step.essential and step.observed and self.now.score:
            previewed = step is not self.now.step
            yield from score_lines(step, estimate_of(step), partial(drawn_estimate, step), previewed)
        yield from self._drawing.remarks()

    def _moves(self) -> Iterator[Html]:
        now, drawing = self.now, self._drawing
        if now.step.essential is None:
            yield from drawing.no_model()
            yield from drawing.other_faults()
            return
        yield from drawing.not_essential(self._button)
        if why := drawing.unweighable():
            yield why
            return
        every = self._ranker.advance(now.step.essential, now.score, drawing.pair)
        self._ranking = every is None or not every.complete
        yield from [RANKING] if every is None else self._legal(every)
        yield from drawing.after_moves(self._button)

    def _legal(self, every: Ranking) -> Iterator[Html]:
        drawing = self._drawing
        ranked, lead = drawing.legal(every)
        offered = drawing.suggestion(ranked, every.complete, invited=not self._change)
        self._offer = offered or self._offer
        yield lead
        for k, entry in enumerate(ranked[:_MOST_LISTED]):
            row = drawing.listed(entry, offered)
            label = evidence.move_label(
                evidence.gain(entry.log_bayes_factor, row.exact), row.words, row.notes
            )
            yield self._button(
                f"move-{k}", row.picks, label, look="listed", aria_pressed=str(row.chosen).lower()
            )
        if len(ranked) > _MOST_LISTED:
            yield note(f"And {len(ranked) - _MOST_LISTED:,} more. Select two vertices to see theirs.")

    def _evidence(self) -> Iterator[Html]:
        now, drawing, offer = self.now, self._drawing, self._offer
        if isinstance(offer, BlockedMove):
            yield from why_blocked(offer)
        elif isinstance(offer, Move):
            apply = self._button("apply", drawing.taking(offer), "Apply", look="primary")
            yield in_a_row(evidence.on_offer(offer.kind, drawing.words(offer)), apply, look="eg-offer")
            yield from drawing.objection_to(offer)
            self.weighed = weigh_move(offer, now.score)
            yield from evidence.whole_evidence(self.weighed)
        elif now.step.essential and self._change:
            place, before = self._change
            step = now.history.steps[place]
            yield evidence.taken(place, step.kind, step.label, None if step.parent == before else before)
            self.weighed = compare(now.history.steps[before].essential, now.step.essential, now.score)
            yield from evidence.whole_evidence(self.weighed)
        elif now.step.essential:
            yield from evidence.NOTHING_CHOSEN


def _gathered(parts: Iterator[Html]) -> str:
    """An `EgvizError` ends a part and is shown in its place, and the other parts go on."""
    markup = ""
    try:
        for part in parts:
            markup += part
    except EgvizError as error:
        markup += fault(str(error))
    return markup
