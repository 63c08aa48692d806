"""The channel to the browser. Only this needs anywidget."""

from anywidget import AnyWidget
from traitlets import Dict

from egviz.assets import asset
from egviz.panels.front import front_end


class PanelWidget(AnyWidget):
    _esm = front_end() + asset("notebook/widget.js")
    view = Dict().tag(sync=True)
