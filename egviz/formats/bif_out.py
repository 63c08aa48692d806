"""Write a network as BIF, in the part of the format that both pgmpy and pyAgrum read."""

from itertools import product
from pathlib import Path

from egviz.bits import members
from egviz.data.network import BayesianNetwork
from egviz.formats.bif_names import name_property, plain_states, plain_variables
from egviz.formats.files import write_bytes


def write_bif(network: BayesianNetwork, path: str | Path) -> None:
    write_bytes(path, bif_text(network).encode())


def bif_text(network: BayesianNetwork) -> str:
    """The network with its tables. A name that is not a plain word is spelled as one, and kept beside it."""
    names, states = plain_variables(network.dag.nodes), [plain_states(levels) for levels in network.levels]
    lines = ["network egviz {", "}"]
    for v, name in enumerate(names):
        lines += [
            f"variable {name} {{",
            f"  type discrete [ {len(states[v])} ] {{ {', '.join(states[v])} }};",
        ]
        if name != network.dag.nodes[v]:
            lines.append("  " + name_property("name", [network.dag.nodes[v]]))
        if tuple(states[v]) != network.levels[v]:
            lines.append("  " + name_property("states", network.levels[v]))
        lines.append("}")
    for v, table in enumerate(network.tables):
        parents = list(members(network.dag.pa[v]))
        given = " | " + ", ".join(names[p] for p in parents) if parents else ""
        lines.append(f"probability ( {names[v]}{given} ) {{")
        rows = table.reshape(-1, table.shape[-1]).tolist()
        for condition, row in zip(product(*(states[p] for p in parents)), rows, strict=True):
            opening = f"({', '.join(condition)})" if parents else "table"
            lines.append(f"  {opening} {', '.join(map(repr, row))};")
        lines.append("}")
    return "\n".join(lines) + "\n"


def respelled(network: BayesianNetwork) -> dict[str, str]:
    """The variables and states that other programs will know by another name."""
    nodes = network.dag.nodes
    pairs = list(zip(nodes, plain_variables(nodes), strict=True))
    for levels in network.levels:
        pairs += zip(levels, plain_states(levels), strict=True)
    return {name: word for name, word in pairs if name != word}
