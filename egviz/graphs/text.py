"""Read DAGitty's syntax, which is also what `str(graph)` writes."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple, NoReturn

from egviz.errors import EgvizError
from egviz.graphs.mixed import GRAPH_KEYWORDS, NO_ROLES, Edge, MixedGraph, Positions, unquoted

MAX_NESTING = 50
MAX_EDGES = 500_000
BARRED_NAMES = frozenset({"node", "graph"})
"""DAGitty refuses these even in quotes, so its files have `node_ [label="node"]`."""

_DASH = r"[-\u2010-\u2015\u2212]"  # a word processor turns -- into any of these
_TOKEN = re.compile(
    rf"""(?P<skip>^[ \t]*(?:\d+[.)]|[-*•])[ \t]+(?=[\w"“])|\n|[^\S\n]+|[;,\ufeff\u200b]|\#[^\n]*|https?://\S+)
      | (?P<quoted>"(?:[^"\\]|\\.)*"|“[^”]*”)
      | (?P<both><{_DASH}+>|[↔⟷])
      | (?P<refused>[<@]?-{{1,9}}@|@-+>?|(?<=\s)(?:o-+[o>]?|<?-+o)(?=\s))
      | (?P<right>{_DASH}{{1,2}}>|[→⟶➔➝]) | (?P<left><{_DASH}{{1,2}}|[←⟵])
      | (?P<line>{_DASH}{{2,3}}|[–—]|(?<=\s){_DASH}(?=\s))
      | (?P<mark>[{{}}\[\]=])
      | (?P<name>(?<==)[-+]?[\d.]+(?:[eE][-+]?\d+)?(?![\w.])
          | (?:[\w.]|[^\x00-\xbf\s\u2000-\u2bff\u3000-\u303f\uff00-\uffef])+)""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_EDGES = ("right", "left", "line", "both")
_ROLES = {
    **dict.fromkeys(("exposure", "source", "e"), "exposure"),
    **dict.fromkeys(("outcome", "target", "o"), "outcome"),
    **dict.fromkeys(("unobserved", "latent", "u", "l"), "unobserved"),
}


class Token(NamedTuple):
    kind: str
    text: str
    start: int


def parse_graph(text: str) -> MixedGraph:
    """Any mixed graph from `text`: `a -- b` is a line, `a -> b` an arrow and `a` alone a vertex.

    `a [exposure]`, `[outcome]` and `[unobserved]` give roles, and `a <-> b` is an unobserved cause of both.

    >>> sorted(egviz.parse_graph("a -> {b c}; c <- d").arrows)
    [('a', 'b'), ('a', 'c'), ('d', 'c')]
    """
    return parse_drawing(text)[0]


def as_graph(graph: MixedGraph | str) -> MixedGraph:
    if not isinstance(graph, MixedGraph | str):
        raise EgvizError(f"A graph, or its text, is needed here, and not a {type(graph).__name__}.")
    return parse_graph(graph) if isinstance(graph, str) else graph


def parse_drawing(text: str) -> tuple[MixedGraph, Positions]:
    """The graph, and the positions of those vertices that have `[pos="x,y"]`."""
    parser = _Parser(text)
    parser.document()
    graph = MixedGraph.from_edges(parser.nodes, parser.edges).with_roles(parser.roles)
    graph = graph.confounded(parser.bidirected)
    positions = {parser.labels.get(name, name): place for name, place in parser.positions.items()}
    return graph.renamed(parser.labels) if parser.labels else graph, positions


def parse_position(words: Iterable[str]) -> tuple[float, float] | None:
    try:
        x, y = map(float, words)
    except ValueError:
        return None
    return (x, y) if math.isfinite(x + y) else None


class _Parser:
    def __init__(self, text: str) -> None:
        self.nodes: dict[str, None] = {}
        self.edges: list[Edge] = []
        self.bidirected: list[tuple[str, str]] = []
        self.roles = NO_ROLES
        self.positions: dict[str, tuple[float, float]] = {}
        self.labels: dict[str, str] = {}
        self._text = text
        self._tokens = self._scan()[::-1]

    def document(self) -> None:
        first = self._peek()
        if first.kind == "name" and first.text.lower() in GRAPH_KEYWORDS:
            titled = self._peek(1).kind in ("name", "quoted")
            if self._peek(1 + titled).kind == "{":
                del self._tokens[-1 - titled :]
        self._statements("end", 0)

    def _statements(self, closer: str, depth: int) -> list[str]:
        mentioned: list[str] = []
        while self._peek().kind != closer:
            if self._peek().kind == "end":
                self._fail(self._peek().start, "a { is never closed")
            if self._peek(1).kind == "=":
                self._attribute()
            else:
                mentioned += self._chain(depth)
        self._tokens.pop()
        return list(dict.fromkeys(mentioned))

    def _chain(self, depth: int) -> list[str]:
        left = self._operand(depth)
        mentioned = list(left)
        if self._peek().kind == "[":
            self._describe(left, self._attributes())
        while self._peek().kind in _EDGES:
            edge = self._tokens.pop()
            between = self._text[edge.start : self._peek().start]
            if ";" in between or self._peek().kind == "end":
                self._fail(edge.start, f"{edge.text} needs a vertex after it")
            right = self._operand(depth)
            if len(self.edges) + 2 * len(self.bidirected) + len(left) * len(right) > MAX_EDGES:
                self._fail(edge.start, f"the graph passes the limit of {MAX_EDGES:,} edges")
            tails, heads = (right, left) if edge.kind == "left" else (left, right)
            if edge.kind == "both":
                self.bidirected += [(a, b) for a in tails for b in heads]
            else:
                self.edges += [Edge(a, b, edge.kind != "line") for a in tails for b in heads]
            mentioned += right
            left = right
            if self._peek().kind == "[":
                self._attributes()
        return mentioned

    def _operand(self, depth: int) -> list[str]:
        if self._peek().kind == "{":
            if depth >= MAX_NESTING:
                self._fail(self._peek().start, f"braces nest deeper than the limit of {MAX_NESTING}")
            self._tokens.pop()
            return self._statements("}", depth + 1)
        name = self._word("a vertex")
        self.nodes[name] = None
        return [name]

    def _attributes(self) -> dict[str, str]:
        self._tokens.pop()
        found = {}
        while self._peek().kind != "]":
            key, value = self._attribute()
            found[key] = value
        self._tokens.pop()
        return found

    def _attribute(self) -> tuple[str, str]:
        key = self._word("an attribute or ]")
        if self._peek().kind != "=":
            return key, ""
        self._tokens.pop()
        return key, self._word(f"a value for {key}")

    def _describe(self, names: list[str], attributes: dict[str, str]) -> None:
        # Of two roles the last in the table stands, as nothing can be asked of an unobserved vertex.
        if roles := [role for word, role in _ROLES.items() if word in attributes]:
            self.roles = self.roles.marking(names, roles[-1])
        if (label := attributes.get("label")) in BARRED_NAMES:
            self.labels |= {name: label for name in names if name.rstrip("_") == label}
        if "pos" not in attributes:
            return
        if (position := parse_position(attributes["pos"].split(","))) is None:
            self._fail(self._peek().start, f'pos="{attributes["pos"]}" is not two numbers')
        self.positions.update(dict.fromkeys(names, position))

    def _word(self, wanted: str) -> str:
        token = self._peek()
        if token.kind not in ("name", "quoted"):
            self._fail(token.start, f"expected {wanted} but found {token.text or 'the end'}")
        self._tokens.pop()
        return token.text if token.kind == "name" else unquoted(token.text)

    def _peek(self, ahead: int = 0) -> Token:
        return self._tokens[max(len(self._tokens) - 1 - ahead, 0)]

    def _scan(self) -> list[Token]:
        tokens, at = [], 0
        while at < len(self._text):
            match = _TOKEN.match(self._text, at)
            if match is None:
                found = self._text[at]
                if found in '"“':
                    self._fail(at, "a quotation mark is never closed")
                self._fail(
                    at, f"unexpected {found!r}; write edges as -- or ->, and put such a name in double quotes"
                )
            if match.lastgroup == "refused":
                self._fail(at, f"{match[0]} is a circle edge, which has no meaning in an essential graph")
            if match.lastgroup != "skip":
                tokens.append(
                    Token(match[0] if match.lastgroup == "mark" else str(match.lastgroup), match[0], at)
                )
            at = match.end()
        return [*tokens, Token("end", "", at)]

    def _fail(self, at: int, problem: str) -> NoReturn:
        line, column = self._text.count("\n", 0, at) + 1, at - self._text.rfind("\n", 0, at)
        raise EgvizError(f"Graph text, line {line}, column {column}: {problem}.")
