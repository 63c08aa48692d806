"""What a family is, the settings of all the families together, and the registry."""

import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

from pydantic import ConfigDict

from egviz.checked import Checked, Option, option
from egviz.data.covariance import Data
from egviz.errors import EgvizError, inapplicable, listing
from egviz.formats.data import DataLike, as_data
from egviz.graphs.knowledge import Knowledge
from egviz.scores.bdeu import BDeu
from egviz.scores.default import SCORE_TITLES, usual_score
from egviz.scores.default import SCORES as SCORES
from egviz.scores.mixed import MixedScore
from egviz.scores.subset import SubsetScore
from egviz.searches.method import METHODS as METHODS
from egviz.searches.method import Method, SearchOptions
from egviz.searches.space import Problem, Space

T = TypeVar("T")


class EdgePenalty(Checked):
    edge_penalty: float | None = option(
        None,
        "Penalty per edge",
        "What each edge takes from the log prior. At 0, all models are equally likely. By default it is 0 "
        "up to ten variables, and then grows with their number, so that chance does not bring false edges.",
    )


class Binned(Checked):
    binned: bool = option(False, "Binned", "Score measurements by their bins, as counts.", in_app=False)


class Scored(Binned):
    model_config = ConfigDict(extra="allow")  # the score's own settings
    score: str | None = option(
        None,
        "Score",
        "By default BDeu for unordered categories, Wishart for measurements, and otherwise the mixed score.",
        labels=SCORE_TITLES,
    )


class Informed(Checked):
    knowledge: Knowledge | None = option(None, "Knowledge", "What is known of the edges beforehand.")


class ModelSettings(Mapping[str, Any]):
    """Settings for any of the families. As a mapping it holds those that differ from their defaults.

    :param values: Fields of any family's or score's `Settings`. All of them can be read as attributes.

    >>> settings = egviz.ModelSettings(ess=2, delta=3)
    >>> dict(settings), settings.edge_penalty
    ({'ess': 2.0}, None)
    """

    def __init__(self, **values: Any) -> None:
        self._values: dict[str, Any] = {}
        for name, value in values.items():
            if name not in SETTINGS:
                raise EgvizError(f"There is no setting named {name}.")
            value = getattr(_DECLARERS[name](**{name: value}), name)
            if value != SETTINGS[name].default:
                self._values[name] = value

    def changed(self, **values: Any) -> Self:
        return type(self)(**self._values | values)

    def __getattr__(self, name: str) -> Any:
        if name not in SETTINGS:
            raise AttributeError(name)
        return self._values.get(name, SETTINGS[name].default)

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __hash__(self) -> int:
        return hash(frozenset(self._values.items()))

    def __repr__(self) -> str:
        return f"ModelSettings({', '.join(f'{name}={value!r}' for name, value in self.items())})"


def _chosen(data: Data, settings: Any) -> type[SubsetScore]:
    if settings.score is not None and settings.score not in SCORES:
        raise EgvizError(f"There is no score named {settings.score}. The scores are {', '.join(SCORES)}.")
    return SCORES[settings.score] if settings.score else BDeu if settings.binned else usual_score(data)


def score_type(data: Data, settings: Any) -> type[SubsetScore]:
    """The score that `Scored` settings give this data."""
    kind = _chosen(data, settings)
    if objection := kind.objection(data):
        raise EgvizError(f"The score {kind.key} cannot be used on this data. {objection}")
    if settings.binned and (kind.measurements or kind is MixedScore):
        raise inapplicable("binned", f"the score {kind.key}")
    return kind


def suited(settings: ModelSettings, data: Data) -> ModelSettings:
    """A score that was chosen for other data may not suit this."""
    return settings.changed(score=None, binned=False) if _chosen(data, settings).objection(data) else settings


class Family(ABC):
    """A kind of model. A subclass sets `key`, `title` and `description`, and defines `bind`.

    It may declare `Settings`, a `Checked` class of only what it reads, and `methods` of its own.

    >>> egviz.FAMILIES["gaussian"].objection(egviz.read_data("titanic"))
    'Class does not hold numbers: its levels are 1st, 2nd, 3rd, Crew.'
    """

    key: ClassVar[str]
    title: ClassVar[str]
    description: ClassVar[str] = ""
    Settings: ClassVar[type[Checked]] = Checked
    methods: ClassVar[tuple[Method, ...]] = ()

    @abstractmethod
    def bind(self, data: Data, settings: Any) -> Space[Any]:
        """The family's models of the data, under its `Settings`."""

    def objection(self, data: Data) -> str | None:
        """Why the family cannot model this data, if it cannot."""
        return None

    def reads(self, data: Data, settings: ModelSettings) -> Mapping[str, Option]:
        """The settings that bear on this data."""
        return self.Settings.declared()

    def own(self, settings: ModelSettings, data: Data) -> ModelSettings:
        """Its part of the settings that a workspace keeps for all families."""
        reads = self.reads(data, settings)
        return ModelSettings(**{name: value for name, value in settings.items() if name in reads})

    def implied(self, text: str) -> Mapping[str, Any]:
        """Settings that the text of a model gives."""
        return {}

    def space(
        self, data: Data, settings: ModelSettings | None = None, named: Iterable[str] = ()
    ) -> Space[Any]:
        """`bind`, after refusing unsuitable data, and any setting made or `named` that has no effect."""
        settings = settings or ModelSettings()
        if objection := self.objection(data):
            raise EgvizError(f"The {self.key} family cannot model this data. {objection}")
        reads = self.reads(data, settings)
        for name in (name for name in (*named, *settings) if name not in reads):
            chosen = "score" in reads and settings.score
            scored = f"the score {chosen}" if chosen else "this data"
            raise inapplicable(name, f"{scored} in the {self.key} family")
        space = self.bind(data, self.Settings(**settings))
        space.family, space.problem, space.methods = self.key, Problem(self, data, settings), self.methods
        return space


FAMILIES: dict[str, Family] = {}
"""Every family, by the key that `family=` takes.

>>> egviz.FAMILIES["graphical"].title
'Graphical log-linear models'
"""
SETTINGS: dict[str, Option] = {}
"""Every family's and score's settings. A name has one type and one default."""
_DECLARERS: dict[str, type[Checked]] = {}


def family_named(key: str) -> Family:
    if key not in FAMILIES:
        raise EgvizError(f"There is no family named {key}. The families are {', '.join(FAMILIES)}.")
    return FAMILIES[key]


def make_space(family: str, data: DataLike, settings: ModelSettings | None = None) -> Space[Any]:
    """The models of the `family` with that key, on `data`, under any `settings`.

    >>> space = egviz.make_space("decomposable", "czech", egviz.ModelSettings(ess=2))
    >>> print(space.estimate(space.parse("[ACE][BC][DE][F]")))
    -6726.8433 (exact)
    """
    return family_named(family).space(as_data(data), settings)


def every_method() -> list[Method]:
    return [*METHODS.values(), *(method for family in FAMILIES.values() for method in family.methods)]


def every_option() -> dict[str, Option]:
    return {name: each for method in every_method() for name, each in method.Options.declared().items()}


def register(addition: T) -> T:
    """Offer an `addition` in the library, on the command line and in the app. It can decorate a class.

    That is a `Family`, a `SubsetScore` or a `Method`. It takes the place of any other with its key.

    >>> egviz.register(egviz.BDeu) is egviz.SCORES["bdeu"]
    True
    """
    kind: Any = addition if isinstance(addition, type) else type(addition)
    if not issubclass(kind, Family | SubsetScore | Method) or not (
        getattr(kind, "key", "") and getattr(kind, "title", "")
    ):
        raise EgvizError(
            f"{kind.__name__} must be a Family, a SubsetScore or a Method, with a key and a title."
        )
    if kind.__abstractmethods__:
        raise EgvizError(f"{kind.__name__} must define {listing(sorted(kind.__abstractmethods__))}.")
    made: Any = addition
    made = made() if isinstance(made, type) and not issubclass(made, SubsetScore) else made
    part, base = ("Options", SearchOptions) if issubclass(kind, Method) else ("Settings", Checked)
    if not issubclass(getattr(kind, part), base):
        raise EgvizError(f"{kind.__name__}.{part} must be a subclass of egviz.{base.__name__}.")
    if issubclass(kind, Method):
        _require_unused(kind.Options, SETTINGS, "a setting")
        # One flag serves every method that has an option of that name.
        own, taken = kind.Options.declared(), every_option()
        other = {name: each for name, each in taken.items() if name in own and own[name].kind != each.kind}
        _require_unused(kind.Options, other, "an option of another type")
        METHODS[kind.key] = made
        return addition
    _require_unused(kind.Settings, every_option(), "an option of a search")
    for name, each in kind.Settings.declared().items():
        _DECLARERS.setdefault(name, kind.Settings)
        if SETTINGS.setdefault(name, each).default != each.default:
            raise EgvizError(f"There is already a setting named {name}, with another default.")
    if issubclass(kind, Family):
        FAMILIES[kind.key] = made
    else:
        SCORES[kind.key], SCORE_TITLES[kind.key] = kind, kind.title
    return addition


def _require_unused(declared: type[Checked], taken: Mapping[str, Option], what: str) -> None:
    for name in declared.declared().keys() & taken.keys():
        raise EgvizError(f"The name {name} is already that of {what}.")


def load_plugins() -> None:
    """Import the Python files that EGVIZ_PLUGINS lists. Their folders join the path, for workers' sake."""
    for entry in filter(None, os.environ.get("EGVIZ_PLUGINS", "").split(os.pathsep)):
        path = Path(entry).expanduser().resolve()
        if path.suffix != ".py" or not path.is_file():
            raise EgvizError(f"EGVIZ_PLUGINS names {entry}, which is not a Python file.")
        sys.path.append(str(path.parent))
        if Path(import_module(path.stem).__file__ or "").resolve() != path:
            raise EgvizError(f"Another module is named {path.stem} too. Give {entry} a name of its own.")
