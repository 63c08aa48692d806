"""Match the names in a graph or in knowledge to the data's, where they are spelled differently."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches

from egviz.errors import EgvizError
from egviz.workspace.history import named_in, renamed_in
from egviz.workspace.state import Workspace

_LIKENESS = 0.8
_MOST_COMPARED = 200_000


def unmatched(workspace: Workspace) -> tuple[list[str], list[str]]:
    """The names that the data lacks, and the variables that are not yet a vertex."""
    if workspace.dataset is None:
        return [], []
    variables = workspace.dataset.names
    known, drawn = set(variables), set(workspace.graph.nodes)
    names = dict.fromkeys([*workspace.step.observed, *named_in(workspace.settings)])
    strangers = [name for name in names if name not in known]
    taken = drawn if drawn.issuperset(strangers) else set()
    return strangers, [name for name in variables if name not in taken]


def likely_matches(names: Sequence[str], variables: Sequence[str]) -> dict[str, str]:
    """Proposals, for the user to confirm: the same letters first, and then near spellings.

    >>> likely_matches(["Social class", "age", "X1", "incme"], ["âge", "social.class", "X2", "income"])
    {'Social class': 'social.class', 'age': 'âge', 'incme': 'income'}
    """
    times = Counter(map(letters, variables))
    free = {key: name for name in variables if times[key := letters(name)] == 1}
    found = {name: free.pop(key) for name in names if (key := letters(name)) in free}
    if len(names) * len(free) <= _MOST_COMPARED:
        for name in (name for name in names if name not in found):
            key = letters(name)
            # pip2 is not a misspelling of pip3.
            alike = [other for other in free if re.findall(r"\d+", other) == re.findall(r"\d+", key)]
            if close := get_close_matches(key, alike, 1, _LIKENESS):
                found[name] = free.pop(close[0])
    return found


def in_order(workspace: Workspace) -> dict[str, str]:
    """The k-th variable for vertex k, if the vertices are only numbered, as an unlabelled matrix's are."""
    variables = workspace.dataset.data.names if workspace.dataset else ()
    nodes = workspace.graph.nodes
    numbered = all(re.fullmatch(r"[XV]?\d+", name) for name in nodes)
    if numbered and len(workspace.step.unknown) == len(nodes) == len(variables):
        return dict(zip(sorted(nodes, key=lambda name: (len(name), name)), variables, strict=True))
    return {}


def matched(workspace: Workspace, new_names: Mapping[str, str | None]) -> Workspace:
    """Rename vertices and the knowledge's names in one step. A name matched to None is deleted."""

    def kept(names: Iterable[str]) -> dict[str, str]:
        return {name: new for name in names if (new := new_names.get(name, name)) is not None}

    vertices, chosen = kept(workspace.graph.nodes), workspace.step.chosen
    if repeated := [name for name, count in Counter(vertices.values()).items() if count > 1]:
        raise EgvizError(f"Two vertices cannot both be the variable {repeated[0]}.")
    step, chosen = workspace.step.renamed(vertices), renamed_in(chosen, kept(named_in(chosen)))
    moved = workspace.moved({new: workspace.positions[old] for old, new in vertices.items()})
    return moved.take("Match names to the data", graph=step.graph, generators=step.generators, chosen=chosen)


def letters(name: str) -> str:
    """Equal for names that differ only in case, accents and punctuation."""
    return "".join(c for c in unicodedata.normalize("NFKD", name).casefold() if c.isalnum()) or name
