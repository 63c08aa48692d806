"""A regression, and the formula that writes it."""

import re
from dataclasses import dataclass

from egviz.errors import EgvizError
from egviz.graphs.mixed import MixedGraph, quoted, unquoted

_NO_PREDICTORS = "1"
_NAME = r'\s*+(?:"(?:[^"\\]|\\.)*+"\s*+|[^"~+]++)'
_FORMULA = re.compile(rf"{_NAME}~{_NAME}(?:\+{_NAME})*", re.DOTALL)


@dataclass(frozen=True)
class Regression:
    """The `response` depends on the `predictors` and, given them, on no other variable.

    >>> print(egviz.Regression("growth", ("GDP60", "life span")))
    growth ~ GDP60 + "life span"
    """

    response: str
    predictors: tuple[str, ...] = ()

    def graph(self) -> MixedGraph:
        """An arrow from each predictor to the response. The other variables are left out."""
        return MixedGraph.build([self.response], [(name, self.response) for name in self.predictors])

    def __str__(self) -> str:
        terms = [f'"{name}"' if name == _NO_PREDICTORS else quoted(name) for name in self.predictors]
        return f"{quoted(self.response)} ~ {' + '.join(terms) or _NO_PREDICTORS}"


def parse_regression(text: str) -> Regression:
    """A formula as R writes it. `y ~ 1` has no predictors.

    >>> parse_regression('y ~ a + "b + c"')
    Regression(response='y', predictors=('a', 'b + c'))
    """
    if not _FORMULA.fullmatch(text):
        raise EgvizError(
            "Write a regression as response ~ a + b, or as response ~ 1 if it has no predictors."
        )
    response, *terms = (term.strip() for term in re.findall(_NAME, text, re.DOTALL))
    written = [response, *(term for term in terms if term != _NO_PREDICTORS)]
    response, *predictors = (unquoted(term) if term.startswith('"') else term for term in written)
    if response in predictors:
        raise EgvizError(f"{response} cannot be a predictor of itself.")
    return Regression(response, tuple(dict.fromkeys(predictors)))
