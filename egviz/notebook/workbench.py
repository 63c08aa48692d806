"""The work of one widget, which the browser and other cells both change."""

import threading
from dataclasses import replace
from typing import Any

from egviz.errors import EgvizError
from egviz.families.search import Target
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.text import as_graph
from egviz.notebook.view import Ranker, View
from egviz.panels.markup import fault
from egviz.panels.opening import opened
from egviz.plots.svg import graph_svg
from egviz.scores.comparison import Comparison
from egviz.workspace.dataset import AS_FOUND, Dataset, Upload
from egviz.workspace.edits import Edit, apply_edit
from egviz.workspace.history import History
from egviz.workspace.state import Workspace


class Workbench:
    """A notebook widget to draw a graph, take moves and read their evidence. It needs `egviz[notebook]`.

    Its `widget` can go in a layout of ipywidgets. With no arguments, it shows Figure 1.

    :param graph: A graph or its text. By default, the data's variables with no edges.
    :param data: Anything that `read_data` takes, or a score. Without it, moves have no Bayes factors.
    :param settings: Those of essential graphs, such as `score`, `ess` or `knowledge`.

    >>> bench = egviz.Workbench("B; C", "czech")
    >>> bench.graph = "B -- C"
    >>> print(bench.evidence.estimate)
    338.9165 (exact)
    """

    def __init__(
        self, graph: MixedGraph | str | None = None, data: Target | None = None, **settings: Any
    ) -> None:
        try:
            from egviz.notebook.widget import PanelWidget
        except ModuleNotFoundError:
            raise EgvizError('The widget needs anywidget: pip install "egviz[notebook]".') from None
        graph, positions, space = opened(graph, data, settings)
        now = Workspace.of(graph, None, positions)
        if space:
            if (problem := space.problem) is None:
                raise EgvizError("The widget takes only a score that is registered; see egviz.register.")
            # The work is never saved or read again, so its data needs no file.
            dataset = Dataset(Upload("data", b""), AS_FOUND, problem.data)
            now = replace(
                now, history=History((replace(now.step, dataset=dataset, chosen=problem.settings),))
            )
        # JupyterLab delivers edits on a thread of their own, even while a cell runs.
        self._lock, self._ranker, self._answered = threading.RLock(), Ranker(), None
        self._view = View(now, self._ranker)
        self.widget = PanelWidget(view=self._view.shown | {"notice": ""})
        self.widget.on_msg(lambda _widget, edit, _buffers: self._receive(edit))

    @property
    def graph(self) -> MixedGraph:
        """The graph as it is drawn. Setting it to a graph or its text is a step that Undo takes back."""
        return self._view.now.graph

    @graph.setter
    def graph(self, graph: MixedGraph | str) -> None:
        text = graph if isinstance(graph, str) else str(as_graph(graph))
        with self._lock:
            self._view = View(apply_edit(self._view.now, {"action": "text", "text": text}), self._ranker)
            self._publish()

    @property
    def evidence(self) -> Comparison | None:
        """That on show: for the move on offer, or else for the last step."""
        return self._view.weighed

    def _receive(self, edit: Edit) -> None:
        with self._lock:
            notice = self.widget.view["notice"] if edit["action"] == "rank" else ""
            try:
                self._view = View(self._edited(edit), self._ranker)
            except EgvizError as error:
                notice = fault(str(error))
                if edit["action"] == "text":  # it stays in the box, to be mended
                    self._view.shown["canvas"] = self._view.shown["canvas"] | {"text": edit["text"]}
            finally:
                self._answered = edit.get("token")
                self._publish(notice)

    def _edited(self, edit: Edit) -> Workspace:
        now = self._view.now
        if edit["action"] == "press":
            change = self._view.changes.get(edit["key"])
            return change(now) if change else now
        return now if edit["action"] == "rank" else apply_edit(now, edit)

    def _publish(self, notice: str = "") -> None:
        self.widget.view = self._view.shown | {"notice": notice, "answered": self._answered}

    def _repr_mimebundle_(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        """A notebook that is read without its kernel shows the picture."""
        live, metadata = self.widget._repr_mimebundle_(**options) or ({}, {})
        picture = graph_svg(self.graph, self._view.now.positions)
        return live | {"image/svg+xml": picture, "text/plain": repr(self)}, metadata

    def __repr__(self) -> str:
        return f"Workbench({str(self.graph)!r})"
