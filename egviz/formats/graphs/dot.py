"""Graphviz's DOT, in the dialects of bnlearn, Tetrad, causal-learn, igraph and networkx.

It is parsed here because pydot ignores running defaults, and its time doubles with each nested brace.
"""

import html
import re
from bisect import bisect
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from egviz.errors import EgvizError
from egviz.formats.graph_file import GraphFile, error_at, excerpt, require_edge_count
from egviz.formats.graphs.links import (
    ROLE_KEYS,
    Attributes,
    Kind,
    Link,
    assembled,
    kind_drawn,
    kind_named,
    roles_in,
    vertex_names,
)
from egviz.graphs.mixed import MixedGraph, Positions, in_quotes
from egviz.graphs.text import MAX_NESTING, Token, parse_position

_SKIP = r"(?:\s++|//[^\n]*+|\#[^\n]*+|/\*.*?\*/)*+"
_QUOTED = r'"(?:[^"\\]++|\\.)*+"'
_NAME = r"(?:[\w.]|[^\x00-\x7f\s])++"
_START = re.compile(rf"{_SKIP}(?:strict\s+)?(?:di)?graph\b\s*+(?:{_QUOTED}|{_NAME})?{_SKIP}\{{", re.I | re.S)
_TOKEN = re.compile(
    rf"""{_SKIP}(?:(?P<quoted>{_QUOTED}) | (?P<edge>->|--) | (?P<name>-?{_NAME})
                 | (?P<html><(?:[^<>]++|<[^<>]*+>)*+>) | (?P<mark>[{{}}\[\];,=:+])
                 | (?P<end>\Z) | (?P<bad>.))""",
    re.VERBOSE | re.DOTALL,
)
_WORDS = ("name", "quoted", "html")
_ESCAPES = {'"': '"', "\\": "\\", "\n": ""}
_LABEL_ESCAPES = _ESCAPES | {"n": " ", "l": " ", "r": " ", "N": "\0"}
_LONGEST_VALUE = 1_000  # a running default is read again for every vertex and edge
_KEPT = {"dir", "arrowhead", "arrowtail", "style", "kind", "label", "name", "pos", *ROLE_KEYS}


def is_dot(text: str) -> bool:
    return bool(_START.match(text))


def parse_dot(text: str) -> GraphFile:
    parser = _Parser(text)
    parser.document()
    joined = {end for link in parser.links for end in link[:2]}
    # What is invisible only steers the layout.
    nodes = {v: at for v, at in parser.nodes.items() if v in joined or "invis" not in at.get("style", "")}
    names, note = vertex_names({node: _label(node, attributes) for node, attributes in nodes.items()})
    named = {names[v]: attributes for v, attributes in nodes.items()}
    places = {
        name: parse_position(at.get("pos", "").rstrip("!").split(",")[:2]) for name, at in named.items()
    }
    return assembled(
        "DOT",
        named,
        [Link(names[a], names[b], kind, line) for a, b, kind, line in parser.links],
        note,
        roles=roles_in(named),
        positions={name: (place[0], 0.0 - place[1]) for name, place in places.items() if place},
    )


def _label(node: str, attributes: Attributes) -> str:
    """igraph numbers its vertices, and gives each a `name`."""
    label = attributes.get("label", "").replace("\0", node)
    return attributes.get("name", "") if label in ("", node) else label


@dataclass
class _Scope:
    """A graph or a subgraph. One that is opened again by its name still has its members and its defaults."""

    parent: "_Scope | None" = None
    members: dict[str, None] = field(default_factory=dict)
    own: dict[str, Attributes] = field(default_factory=lambda: {"node": {}, "edge": {}})
    named: dict[str, "_Scope"] = field(default_factory=dict)

    def defaults(self, of: str) -> Attributes:
        return (self.parent.defaults(of) if self.parent else {}) | self.own[of]

    def admit(self, node: str) -> None:
        if node not in self.members:
            self.members[node] = None
            if self.parent:
                self.parent.admit(node)


class _Parser:
    def __init__(self, text: str) -> None:
        self.nodes: dict[str, Attributes] = {}
        self.links: list[Link] = []
        self._text = text
        self._breaks = [match.start() for match in re.finditer("\n", text)]
        self._tokens = self._scan()
        self._token = next(self._tokens)

    def document(self) -> None:
        self._keyword("strict")
        if not self._keyword("digraph") and not self._keyword("graph"):
            raise self._unexpected("digraph or graph")
        self._block(_Scope(), 0)
        self._take(";")
        if self._token.kind != "end":
            raise self._unexpected("the end of the graph")

    def _block(self, parent: _Scope, depth: int) -> Collection[str]:
        """The vertices of the subgraph whose braces come next, after any title."""
        scope = _Scope(parent)
        if self._token.kind in _WORDS:
            scope = parent.named.setdefault(self._word(), scope)
        if depth > MAX_NESTING:
            raise self._error(f"braces nest deeper than the limit of {MAX_NESTING}")
        self._expect("{")
        while not self._take("}"):
            if of := next(filter(self._keyword, scope.own), None):
                scope.own[of] |= self._attributes()
            elif self._keyword("graph"):
                self._attributes()
            elif not self._take(";"):
                self._statement(scope, depth)
        return scope.members

    def _statement(self, scope: _Scope, depth: int) -> None:
        start = self._token.start
        groups, operators = [self._operand(scope, depth)], []
        while self._token.kind == "edge":
            operators.append(self._advance().text)
            groups.append(self._operand(scope, depth))
        attributes = self._attributes()
        if not operators:
            for node in groups[0] if isinstance(groups[0], list) else ():
                self.nodes[node] |= attributes
            return
        style, line = scope.defaults("edge") | attributes, bisect(self._breaks, start) + 1
        for tails, operator, heads in zip(groups, operators, groups[1:], strict=False):
            if heads and "invis" not in style.get("style", ""):
                require_edge_count(len(self.links) + len(tails) * len(heads))
                kind = self._kind(operator, style, start)
                self.links += [Link(a, b, kind, line) for a in tails for b in heads]

    def _operand(self, scope: _Scope, depth: int) -> Collection[str]:
        if self._keyword("subgraph") or self._token.kind == "{":
            return self._block(scope, depth + 1)
        names: list[str] = []
        while not names or self._take(","):
            name = self._word()
            if self._take("="):
                self._word()
                return []
            while self._take(":"):
                self._word()
            if name not in self.nodes:
                self.nodes[name] = scope.defaults("node")
            scope.admit(name)
            names.append(name)
        return names

    def _kind(self, operator: str, style: Attributes, start: int) -> Kind:
        """Of the edge that Graphviz would draw."""
        direction = (style.get("dir") or ("forward" if operator == "->" else "none")).lower()
        head = style.get("arrowhead", "normal").lower() if direction in ("forward", "both") else "none"
        tail = style.get("arrowtail", "normal").lower() if direction in ("back", "both") else "none"
        if direction not in ("forward", "back", "both", "none"):
            raise error_at("DOT", self._text, start, f"dir={excerpt(direction)} is not a direction")
        if (named := kind_named(style.get("kind", ""))) in ("line", "bidirected"):
            return named
        # Tetrad and causal-learn spell out both ends of a bidirected edge; by hand it is dashed.
        spelled = {"arrowhead", "arrowtail"} <= style.keys()
        return kind_drawn(tail, head, spelled or bool(re.search("dashed|dotted", style.get("style", ""))))

    def _attributes(self) -> Attributes:
        """Only the few that matter, so that running defaults stay small."""
        found = {}
        while self._take("["):
            while not self._take("]"):
                key = self._word().lower()
                value = self._word(drawn=key == "label") if self._take("=") else "true"
                if key in _KEPT:
                    found[key] = value[:_LONGEST_VALUE]
                if not self._take(","):
                    self._take(";")
        return found

    def _word(self, drawn: bool = False) -> str:
        """In text that is `drawn`, a line break is a space, and the vertex's own name is left as a zero."""
        if self._token.kind not in _WORDS:
            raise self._unexpected("a name")
        kind, text, _ = self._advance()
        if kind == "html":
            return html.unescape(re.sub("(?i)<(br|/td)?[^<>]*>", lambda tag: " " * bool(tag[1]), text[1:-1]))
        if kind == "name":
            return text
        pieces = [text[1:-1]]
        while self._take("+"):
            pieces.append(self._expect("quoted").text[1:-1])
        escapes = _LABEL_ESCAPES if drawn else _ESCAPES
        return re.sub(r"(?s)\\(.)", lambda found: escapes.get(found[1], found[0]), "".join(pieces))

    def _keyword(self, word: str) -> bool:
        return self._token.text.lower() == word and self._take("name")

    def _take(self, kind: str) -> bool:
        return self._token.kind == kind and bool(self._advance())

    def _expect(self, kind: str) -> Token:
        if self._token.kind != kind:
            raise self._unexpected("a quoted name" if kind == "quoted" else kind)
        return self._advance()

    def _advance(self) -> Token:
        token, self._token = self._token, next(self._tokens)
        return token

    def _scan(self) -> Iterator[Token]:
        for match in _TOKEN.finditer(self._text):
            kind = str(match.lastgroup)
            yield Token(match[kind] if kind == "mark" else kind, match[kind], match.start(kind))

    def _unexpected(self, wanted: str) -> EgvizError:
        rest = self._text[self._token.start : self._token.start + 100]
        if rest.startswith("<->"):
            return self._error("DOT has no <->; write a bidirected edge as a -> b [dir=both, style=dashed]")
        return self._error(f"expected {wanted} but found {excerpt(rest) if rest else 'the end'}")

    def _error(self, problem: str) -> EgvizError:
        return error_at("DOT", self._text, self._token.start, problem)


def dot_text(graph: MixedGraph, positions: Positions) -> str:
    """A digraph whose lines have `dir=none`. With positions, Graphviz draws it as it was laid out."""
    lines = ["layout=neato", "inputscale=72"] if positions else []
    for name in graph.nodes:
        attributes = [f"role={role}"] if (role := graph.roles.of(name)) else []
        attributes += ["style=dashed"] * (role == "unobserved")
        if name in positions:
            x, y = positions[name]
            attributes.append(f'pos="{x:.3f},{0.0 - y:.3f}!"')
        lines.append(in_quotes(name) + (f" [{', '.join(attributes)}]" if attributes else ""))
    lines += [
        f"{in_quotes(a)} -> {in_quotes(b)}{'' if arrow else ' [dir=none]'}" for a, b, arrow in graph.edges
    ]
    return "digraph {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"
