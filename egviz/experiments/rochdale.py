"""The published models of the Rochdale table, beside those that a search finds."""

from typing import NamedTuple

from egviz.families.loglinear.family import DECOMPOSABLE, GRAPHICAL, HIERARCHICAL
from egviz.families.loglinear.model import LogLinearModel
from egviz.families.loglinear.score import LogLinearScore
from egviz.families.search import search
from egviz.scores.estimate import Estimate

SLIDES_MODEL = "[FG][EF][DG][CG][CF][CE][BE][BDH][AG][AE][AD][AC]"
PUBLISHED = {
    ("Dobra (2008)", DECOMPOSABLE.key): "[EFG][BEG][BDH][BDG][ADG][ACG]",
    ("Dobra (2008)", GRAPHICAL.key): "[FG][EF][BE][BDH][BDG][ADG][ACG][ACE]",
    ("Dobra (2008)", HIERARCHICAL.key): SLIDES_MODEL,
    ("Whittaker (1990)", HIERARCHICAL.key): "[FG][EF][DH][DG][CG][CF][CE][BH][BE][BD][AG][AE][AD][AC]",
}


class Rival(NamedTuple):
    source: str
    family: str
    model: LogLinearModel
    best: Estimate
    laplace: Estimate


def rochdale_rivals(score: LogLinearScore) -> list[Rival]:
    """The published models and the winner of a short search of each family, best first."""
    models = {key: score.model(text) for key, text in PUBLISHED.items()}
    for family, method in (DECOMPOSABLE, "moss"), (GRAPHICAL, "greedy"), (HIERARCHICAL, "greedy"):
        unscored = None if family is DECOMPOSABLE else 0
        found = search(score, method, family=family.key, restarts=1, finalists=unscored, max_models=10_000)
        models["egviz", family.key] = found.best.model
    rivals = [Rival(*key, model, score(model), score(model, "laplace")) for key, model in models.items()]
    return sorted(rivals, key=lambda rival: -rival.best.value)
