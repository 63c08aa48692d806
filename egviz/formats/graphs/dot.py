"""Graphviz's DOT, in the dialects of bnlearn, Tetrad, causal-learn and networkx.

It is parsed here because pydot ignores running defaults, and its time doubles with each nested brace.
"""

import html
import re
from collections.abc import Iterator

from egviz.errors import EgvizError
from egviz.formats.graph_file import (
    GraphFile,
    error_at,
    excerpt,
    meaningless_edge,
    require_edge_count,
    require_names,
)
from egviz.graphs.mixed import Edge, MixedGraph, Positions, in_quotes, quoted
from egviz.graphs.text import MAX_NESTING, Token, parse_drawing, parse_position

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
Attributes = dict[str, str]


def is_dot(text: str) -> bool:
    return bool(_START.match(text))


def parse_dot(text: str) -> GraphFile:
    parser = _Parser(text)
    parser.document()
    nodes = parser.nodes
    graph = MixedGraph.from_edges(nodes, parser.edges)
    labels = {node: attributes.get("label", "").strip() for node, attributes in nodes.items()}
    numbered = all(re.fullmatch(r"(?:n|node)?\d+", node) for node in nodes)
    by_label = numbered and len(set(labels.values()) - {"", r"\N"}) == len(nodes) > 0
    names = labels if by_label else {node: node for node in nodes}
    places = {v: parse_position(nodes[v].get("pos", "").rstrip("!").split(",")[:2]) for v in nodes}
    return GraphFile(
        graph.renamed(names),
        "DOT",
        {names[node]: (place[0], 0.0 - place[1]) for node, place in places.items() if place},
        "The vertices are numbered, so their labels name them." if by_label else "",
    )


class _Parser:
    def __init__(self, text: str) -> None:
        self.nodes: dict[str, Attributes] = {}
        self.edges: list[Edge] = []
        self._text = text
        self._tokens = self._scan()
        self._token = next(self._tokens)

    def document(self) -> None:
        self._keyword("strict")
        if not self._keyword("digraph") and not self._keyword("graph"):
            raise self._unexpected("digraph or graph")
        self._block({}, 0)
        self._take(";")
        if self._token.kind != "end":
            raise self._unexpected("the end of the graph")

    def _block(self, defaults: Attributes, depth: int) -> list[str]:
        """The vertices between two braces, after any title. `defaults` are edges' running attributes."""
        if self._token.kind in _WORDS:
            self._word()
        if depth > MAX_NESTING:
            raise self._error(f"braces nest deeper than the limit of {MAX_NESTING}")
        self._expect("{")
        defaults, mentioned = dict(defaults), []
        while not self._take("}"):
            if self._keyword("edge"):
                defaults |= self._attributes()
            elif self._keyword("node") or self._keyword("graph"):
                self._attributes()
            elif not self._take(";"):
                mentioned += self._statement(defaults, depth)
        return list(dict.fromkeys(mentioned))

    def _statement(self, defaults: Attributes, depth: int) -> list[str]:
        start = self._token.start
        groups, operators = [self._operand(defaults, depth)], []
        while self._token.kind == "edge":
            operators.append(self._advance().text)
            groups.append(self._operand(defaults, depth))
        attributes = self._attributes()
        if not operators:
            for node in groups[0]:
                self.nodes[node] |= attributes
        style = defaults | attributes
        # An invisible edge only steers the layout.
        if "invis" not in style.get("style", ""):
            for tails, operator, heads in zip(groups, operators, groups[1:], strict=False):
                require_edge_count(len(self.edges) + len(tails) * len(heads))
                self.edges += [self._edge(a, b, operator, style, start) for a in tails for b in heads]
        return [node for group in groups for node in group]

    def _operand(self, defaults: Attributes, depth: int) -> list[str]:
        if self._keyword("subgraph") or self._token.kind == "{":
            return self._block(defaults, depth + 1)
        names: list[str] = []
        while not names or self._take(","):
            name = self._word()
            if self._take("="):
                self._word()
                return []
            while self._take(":"):
                self._word()
            self.nodes.setdefault(name, {})
            names.append(name)
        return names

    def _edge(self, a: str, b: str, operator: str, style: Attributes, start: int) -> Edge:
        """The edge that Graphviz would draw."""
        direction = style.get("dir", "forward" if operator == "->" else "none").lower()
        head = style.get("arrowhead", "normal").lower() if direction in ("forward", "both") else "none"
        tail = style.get("arrowtail", "normal").lower() if direction in ("back", "both") else "none"
        if direction not in ("forward", "back", "both", "none"):
            raise error_at("DOT", self._text, start, f"dir={excerpt(direction)} is not a direction")
        if "dot" in head + tail or "none" not in (head, tail):
            kind = "circle" if "dot" in head + tail else "bidirected"
            raise error_at("DOT", self._text, start, meaningless_edge(a, b, kind))
        if head == tail or style.get("kind") == "line":
            return Edge(a, b, False)
        return Edge(a, b, True) if tail == "none" else Edge(b, a, True)

    def _attributes(self) -> Attributes:
        """Only the few that matter, so that running defaults stay small."""
        found = {}
        while self._take("["):
            while not self._take("]"):
                key = self._word().lower()
                value = self._word() if self._take("=") else "true"
                if key in ("dir", "arrowhead", "arrowtail", "style", "kind", "label", "pos"):
                    found[key] = value
                if not self._take(","):
                    self._take(";")
        return found

    def _word(self) -> str:
        if self._token.kind not in _WORDS:
            raise self._unexpected("a name")
        kind, text, _ = self._advance()
        if kind == "html":
            return html.unescape(re.sub("<[^<>]*>", "", text[1:-1]))
        if kind == "name":
            return text
        pieces = [text[1:-1]]
        while self._take("+"):
            pieces.append(self._expect("quoted").text[1:-1])
        return re.sub(r'\\(?:(["\\])|\n)', r"\1", "".join(pieces))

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
            return self._error("<-> is a bidirected edge, which has no meaning in an essential graph")
        return self._error(f"expected {wanted} but found {excerpt(rest) if rest else 'the end'}")

    def _error(self, problem: str) -> EgvizError:
        return error_at("DOT", self._text, self._token.start, problem)


def dot_text(graph: MixedGraph, positions: Positions) -> str:
    """A digraph whose lines have `dir=none`. With positions, Graphviz draws it as it was laid out."""
    require_names(graph.nodes, r"[\x00\r]", "DOT", "it has a control character")
    lines = ["layout=neato", "inputscale=72"] if positions else []
    for name in graph.nodes:
        x, y = positions.get(name, (0.0, 0.0))
        lines.append(in_quotes(name) + (f' [pos="{x:.3f},{0.0 - y:.3f}!"]' if name in positions else ""))
    lines += [
        f"{in_quotes(a)} -> {in_quotes(b)}{'' if arrow else ' [dir=none]'}" for a, b, arrow in graph.edges
    ]
    return "digraph {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def parse_dagitty(text: str) -> GraphFile:
    graph, positions = parse_drawing(text)
    return GraphFile(graph, "DAGitty", positions)


def dagitty_text(graph: MixedGraph, positions: Positions) -> str:
    require_names(graph.nodes, r"[\x00\r]", "DAGitty", "it has a control character")
    lines = ["pdag {"]
    for name in graph.nodes:
        role = graph.roles.of(name)
        attributes = [role.replace("unobserved", "latent")] if role else []
        attributes += ['pos="{:.3f},{:.3f}"'.format(*positions[name])] if name in positions else []
        lines.append(quoted(name) + (f" [{','.join(attributes)}]" if attributes else ""))
    lines += [f"{quoted(a)} {'->' if directed else '--'} {quoted(b)}" for a, b, directed in graph.edges]
    return "\n".join([*lines, "}\n"])
