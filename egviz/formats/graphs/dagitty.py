"""DAGitty's files. Their syntax is that of `parse_graph`."""

import re
from itertools import count

from egviz.formats.graph_file import GraphFile
from egviz.formats.graphs.links import confounding_note
from egviz.graphs.mixed import MixedGraph, Positions, quoted
from egviz.graphs.text import BARRED_NAMES, parse_drawing


def is_dagitty(text: str) -> bool:
    header = r'(?:\s++|#[^\n]*+|https?://\S++)*+(?:p?dag|[mp]ag)\b[^{}\n;>,"]{0,200}\s*\{'
    return bool(re.match(header, text, re.IGNORECASE))


def parse_dagitty(text: str) -> GraphFile:
    graph, positions = parse_drawing(text)
    # An unobserved vertex that the text does not name stands for a bidirected edge.
    words = set(re.findall(r"U\d+", text))
    causes = [name for name in graph.roles.unobserved if re.fullmatch(r"U\d+", name) and name not in words]
    pairs = [graph.names(graph.ch[graph.index(cause)]) for cause in causes]
    return GraphFile(graph, "DAGitty", positions, confounding_note([(a, b) for a, b in pairs]))


def dagitty_text(graph: MixedGraph, positions: Positions) -> str:
    words = {name: quoted(name) for name in graph.nodes}
    for name in BARRED_NAMES & words.keys():
        words[name] = next(word for k in count(1) if (word := name + "_" * k) not in words)
    lines = ["pdag {" if graph.lines else "dag {"]
    for name, word in words.items():
        role = graph.roles.of(name)
        attributes = [role.replace("unobserved", "latent")] if role else []
        attributes += [f'label="{name}"'] * (name in BARRED_NAMES)
        attributes += ['pos="{:.3f},{:.3f}"'.format(*positions[name])] if name in positions else []
        lines.append(word + (f" [{','.join(attributes)}]" if attributes else ""))
    lines += [f"{words[a]} {'->' if directed else '--'} {words[b]}" for a, b, directed in graph.edges]
    return "\n".join([*lines, "}\n"])
