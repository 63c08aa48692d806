"""The families of models. Those built in are registered here, and then the user's plug-ins."""

from egviz.families.essential.family import ESSENTIAL
from egviz.families.family import load_plugins, register
from egviz.families.gaussian.family import GAUSSIAN, GAUSSIAN_DECOMPOSABLE
from egviz.families.loglinear.family import DECOMPOSABLE, GRAPHICAL, HIERARCHICAL
from egviz.families.regression.family import REGRESSION
from egviz.scores.default import SCORES

_UNDIRECTED = DECOMPOSABLE, GRAPHICAL, HIERARCHICAL, GAUSSIAN, GAUSSIAN_DECOMPOSABLE
for _each in (*SCORES.values(), ESSENTIAL, *_UNDIRECTED, REGRESSION):
    register(_each)
load_plugins()
