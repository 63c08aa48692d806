"""The front end that the notebook widget and the exported page share."""

import json
from functools import cache

from egviz.assets import asset
from egviz.panels.markup import COLOURS
from egviz.plots.network import vis_library


@cache
def front_end() -> str:
    """A script that defines `Panel`, with the canvas and the styles inside it."""
    canvas = asset("ui/canvas/canvas.js").replace("export default ", "return ")
    sheets = (asset(path) for path in ("ui/style.css", "ui/canvas/canvas.css", "panels/panel.css"))
    styles = {"font": asset("plots/independence.css"), "panel": f":host{{{COLOURS}}}{''.join(sheets)}"}
    # As a CommonJS module, vis-network does not mistake a notebook's `define` for its loader.
    return (
        f"const vis = {{}};\n(function (exports, module) {{\n{vis_library()}\n}})(vis, {{}});\n"
        f"globalThis.vis ??= vis;\nconst drawCanvas = (() => {{\n{canvas}\n}})();\n"
        f"const STYLES = {json.dumps(styles)};\n{asset('panels/panel.js')}"
    )
