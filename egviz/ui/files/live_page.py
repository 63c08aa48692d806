"""The download of the workbench as one HTML file."""

from egviz.explorer.page import MAX_VARIABLES, explorer_page, objection
from egviz.ui.widgets import explained_download
from egviz.workspace.state import Workspace


def live_page_download(now: Workspace) -> None:
    scored = now.dataset and not now.step.unknown
    purpose = f"One HTML file in which anyone can draw and weigh moves, for up to {MAX_VARIABLES} variables."
    held = " It holds their marginal likelihoods and tests, and no rows." if scored else " It has no data."
    why = objection(now.graph)
    explained_download(
        "Live workbench",
        lambda: explorer_page(now.graph, now.score, now.positions),
        "workbench.html",
        why or purpose + held,
        disabled=bool(why),
    )
