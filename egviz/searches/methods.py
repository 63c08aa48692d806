"""The search methods by name, and a space's say in them."""

from collections import deque
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from egviz.errors import EgvizError
from egviz.searches.exact import exact
from egviz.searches.greedy import greedy
from egviz.searches.ledger import Ledger, Spent
from egviz.searches.mc3 import mc3
from egviz.searches.moss import moss
from egviz.searches.options import METHODS, SearchOptions
from egviz.searches.shortlist import Kept
from egviz.searches.space import M, Method, Space
from egviz.searches.sss import sss


def auto(ledger: Ledger[M], start: M, options: SearchOptions, rng: np.random.Generator) -> Iterator[object]:
    """Every model if they are few, and otherwise MOSS with the space's defaults."""
    return (moss if ledger.space.every_model() is None else exact)(ledger, start, options, rng)


def scout(ledger: Ledger[M], options: SearchOptions) -> list[Kept[M]]:
    """The best models according to `auto`, found outside the ledger's budget of models."""
    own = resolved(ledger.space, SearchOptions(seed=options.seed, jumps=False, edges=False))
    with ledger.aside(seconds=own.seconds, top=own.top) as side:
        side.max_models = own.max_models
        side.report = lambda _: ledger.begin("Checking that the chains missed no mode")
        try:
            deque(method_steps(side, ledger.space.empty(), own), maxlen=0)
        except Spent as spent:
            if spent.ending != "models":
                raise
    return side.ranked()


def methods_of(space: Space[M]) -> dict[str, "Method[M]"]:
    general: dict[str, Method[M]] = {
        "auto": auto,
        "exact": exact,
        "greedy": greedy,
        "moss": moss,
        "sss": sss,
        "mc3": partial(mc3, scout=scout),
    }
    offered = general | dict(space.methods())
    return {name: offered[name] for name in METHODS if name in offered}


def resolved(space: Space[Any], options: SearchOptions) -> SearchOptions:
    """The options with the space's defaults for those left unset."""
    if options.method not in (offered := methods_of(space)):
        raise EgvizError(
            f"{METHODS[options.method]} cannot search the {space.family} family. "
            f"Its methods are {', '.join(offered)}."
        )
    defaults = SearchOptions(**space.defaults(options.method))
    # A budget of the user's replaces both of the space's, or a seed might not reproduce the run.
    lifted = {"seconds": None, "max_models": None} if options.budgeted else {}
    values: dict[str, Any] = defaults.given() | lifted | options.given()
    if "c_prime" in options.model_fields_set:
        values.setdefault("c", max(defaults.c, options.c_prime))
    else:
        values["c_prime"] = min(defaults.c_prime, values.get("c", defaults.c))
    return SearchOptions(**values)


def start_of(space: Space[M], options: SearchOptions) -> M:
    return space.empty() if options.start is None else space.parse(options.start)


def method_steps(ledger: Ledger[M], start: M, options: SearchOptions) -> Iterator[Any]:
    """Run a method, one step for each item asked for. It raises Spent where the ledger does."""
    method = methods_of(ledger.space)[options.method]
    ledger.space.prepare(ledger)
    yield from method(ledger, start, options, np.random.default_rng(options.seed)) or ()
