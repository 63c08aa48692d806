"""What a search method is, and choosing one with its options for a space."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

import numpy as np

from egviz.errors import EgvizError, inapplicable
from egviz.searches.options import SearchOptions
from egviz.searches.posterior import Convergence, Posterior
from egviz.searches.run import Interrupted, Run
from egviz.searches.space import Space

T = TypeVar("T")
Steps = Generator[object, None, T]
"""Work that yields its steps, so that a race or a lesson can take it a little at a time, and returns a T."""


@dataclass(frozen=True)
class Findings:
    """What a method learnt, besides the models that it scored.

    :param proven: Whether no model of the space has a higher search score than the best found.
    :param log_evidence: The log of the sum of exp(log_score) over the whole space, if that is known.
    :param posterior, convergence: The posterior, and how well the chains behind it agree.
    :param path: The models on the way to the best.
    :param notes: Sentences for the user.

    >>> egviz.Findings(notes=["It went well."]).proven
    False
    """

    proven: bool = False
    log_evidence: float | None = None
    posterior: Posterior[Any] | None = None
    convergence: Convergence | None = None
    path: Sequence[Any] = ()
    notes: Sequence[str] = ()


class Method(ABC):
    """A search algorithm. A subclass sets `key`, `title` and `description`, and defines `run`.

    It may declare `Options`, a subclass of `SearchOptions` with fields of its own.

    >>> egviz.METHODS["sss"].Options.declared()["temperature"].default
    1.0
    """

    key: ClassVar[str]
    title: ClassVar[str]
    description: ClassVar[str] = ""
    Options: ClassVar[type[SearchOptions]] = SearchOptions
    keeps: ClassVar[int] = 250
    """How many of the best models it works with, however few the user asks for."""

    @abstractmethod
    def run(self, run: Run[Any], start: Any, options: Any, rng: np.random.Generator) -> Any:
        """Search `run.space` from `start`, scoring models through `run`. Return `Findings`, or None.

        It may be a generator of its steps, which lets it take turns in a race.
        """

    def racing(self, max_models: int) -> Mapping[str, Any]:
        """Options under which it spends the whole budget of a race."""
        return {}


METHODS: dict[str, Method] = {}
"""The methods that search any family, by the key that `method=` takes. A family may have its own too.

>>> egviz.METHODS["mc3"].title
'MC³'
"""


def stepped(work: T | Steps[T]) -> Steps[T]:
    """Work that may or may not have steps."""
    return (yield from work) if isinstance(work, Generator) else work


def finished(steps: Steps[T]) -> T:
    try:
        while True:
            next(steps)
    except StopIteration as end:
        value: T = end.value
        return value


def methods_of(own: Sequence[Method]) -> dict[str, Method]:
    """The methods of a family or a space: its `own`, and the general ones that those do not replace."""
    mine = {method.key: method for method in own}
    return mine | METHODS | mine


def resolved(space: Space[Any], options: SearchOptions | None = None, **keywords: Any) -> SearchOptions:
    """The method's `Options`, with the space's defaults. A keyword that would have no effect is refused."""
    given = (options.given() if isinstance(options, SearchOptions) else dict(options or {})) | keywords
    key, offered = given.setdefault("method", "auto"), methods_of(space.methods)
    if key not in offered:
        raise EgvizError(
            f"The {space.family} family has no method named {key}. Its methods are {', '.join(offered)}."
        )
    declared = offered[key].Options.declared()
    for name in given.keys() - declared.keys():
        raise inapplicable(name, f"the method {key} in the {space.family} family")
    found = offered[key].Options(**given).over(space.defaults(key))
    for name in keywords.keys() - found.in_force(space.exact).keys():
        raise inapplicable(name, f"this search, as it needs {declared[name].needs}")
    if keywords.get("chains") == 1 and not found.samples:
        raise EgvizError("Edge probabilities need at least two chains, to see whether they agree.")
    return found


def start_of(space: Space[T], options: SearchOptions) -> T:
    return space.empty() if options.start is None else space.parse(options.start)


def method_steps(run: Run[T], start: T, options: SearchOptions) -> Steps[Findings]:
    """Run a method until it ends or is interrupted."""
    method, rng = methods_of(run.space.methods)[options.method], np.random.default_rng(options.seed)
    with suppress(Interrupted):
        run.space.prepare(run.load)
        found = yield from stepped(method.run(run, start, options, rng))
        return found if isinstance(found, Findings) else Findings()
    return Findings()
