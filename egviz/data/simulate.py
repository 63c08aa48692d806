"""Simulated tables: from a graph, and with the shape of the slides' genome-wide study."""

from itertools import combinations

import numpy as np

from egviz.bits import members, union
from egviz.data.network import BayesianNetwork, draw_levels
from egviz.data.table import Floats, Ints, Table
from egviz.errors import EgvizError
from egviz.graphs.essential import member_dag, topological_order
from egviz.graphs.mixed import MixedGraph

MAX_PARENTS = 16
_PILOT_ROWS = 4000
_CANDIDATES = 12


def simulate(graph: MixedGraph, rows: int, seed: int = 0) -> Table:
    """Draw `rows` records of binary variables from a `graph`, with probabilities that the `seed` fixes.

    >>> egviz.simulate(egviz.parse_graph("a -> b <- c"), rows=500)
    <Table of 500 rows: a, b, c>
    """
    return dependent_network(graph, seed).sample(rows, seed)


def dependent_network(graph: MixedGraph, seed: int = 0) -> BayesianNetwork:
    """Logistic tables for one DAG of the class, each parent having a log odds ratio of 1.5 to 2.5.

    Strong effects can still cancel along two paths and mimic an independence that the graph lacks. So each
    vertex keeps the candidate table whose weakest dependence, in a pilot sample, is strongest.
    """
    if seed < 0:
        raise EgvizError("The seed cannot be negative.")
    dag, rng = member_dag(graph), np.random.default_rng(seed)
    pilot: dict[int, Ints] = {}
    tables: dict[int, Floats] = {}
    for v in topological_order(dag):
        parents = [pilot[p] for p in members(dag.pa[v])]
        if len(parents) > MAX_PARENTS:
            raise EgvizError(f"{dag.nodes[v]} has {len(parents)} parents; simulation allows {MAX_PARENTS}.")
        behind = [pilot[p] for p in members(union(dag.pa, dag.pa[v]) & ~dag.pa[v])]
        uniforms = rng.random(_PILOT_ROWS)
        candidates = [
            _logistic_table(len(parents), rng) for _ in range(_CANDIDATES if len(parents) > 1 else 1)
        ]
        tables[v] = max(
            candidates, key=lambda t: _weakest_link(draw_levels(t, parents, uniforms), parents, behind)
        )
        pilot[v] = draw_levels(tables[v], parents, uniforms)
    return BayesianNetwork(dag, (("no", "yes"),) * len(tables), tuple(tables[v] for v in sorted(tables)))


def _logistic_table(parents: int, rng: np.random.Generator) -> Floats:
    effects = rng.uniform(1.5, 2.5, parents) * rng.choice([-1, 1], parents)
    log_odds = np.tensordot(effects, np.indices((2,) * parents) - 0.5, 1) + rng.uniform(-0.3, 0.3)
    yes = 1 / (1 + np.exp(-log_odds))
    return np.stack([1 - yes, yes], axis=-1)


def _weakest_link(child: Ints, parents: list[Ints], grandparents: list[Ints]) -> float:
    """The least correlation of the child with a parent, or partial correlation of two parents.

    The latter is given the child and the other parents, both with and without the grandparents.
    """
    count = len(parents)
    if count < 2:
        return 0.0
    r = np.corrcoef([*parents, child, *grandparents])
    links = list(r[count, :count])
    for size in (count + 1, len(r)):
        k = np.linalg.pinv(r[:size, :size])
        links += [k[i, j] / np.sqrt(k[i, i] * k[j, j]) for i, j in combinations(range(count), 2)]
    return float(np.abs(links).min())


RESPONSE = "response"
GENOTYPES = ("0/0", "0/1", "1/1")
MAX_GENOTYPES = 100_000_000
_SENSITIVE_SHARE = 17 / 42
_PLANTED_AT = (0.2, 0.55, 0.85)
_PREFIX = "sim"


def simulated_snps(samples: int = 42, snps: int = 25_530, seed: int = 0, effect: float = 3.0) -> Table:
    """A response and independent SNPs in Hardy-Weinberg proportions, three of which affect it.

    :param samples: The rows. The most liable are the sensitive ones, 17 in every 42 as in the slides.
    :param snps, seed: How many SNPs to draw, and the seed of the draws.
    :param effect: What each copy of a planted SNP's minor allele adds to the log odds of being sensitive.

    >>> egviz.simulated_snps(snps=100).contingency([0]).tolist()
    [25.0, 17.0]
    """
    if samples < 2 or snps < 3:
        raise EgvizError("The simulation needs at least 2 samples and 3 SNPs.")
    if samples * snps > MAX_GENOTYPES:
        raise EgvizError(f"That is {samples * snps:,} genotypes; the limit is {MAX_GENOTYPES:,}.")
    if seed < 0:
        raise EgvizError("The seed cannot be negative.")
    rng, planted = np.random.default_rng(seed), _planted(snps)
    frequency = rng.uniform(0.1, 0.5, (snps, 1)).astype(np.float32)
    frequency[planted] = 0.4
    uniforms = rng.random((snps, samples), dtype=np.float32)
    genotypes = (uniforms > (1 - frequency) ** 2).astype(np.uint8) + (uniforms > 1 - frequency**2)
    liability = effect * genotypes[planted].sum(axis=0, dtype=np.int64) + rng.logistic(size=samples)
    sensitive = liability.argsort().argsort() >= samples - round(samples * _SENSITIVE_SHARE)
    levels = {RESPONSE: ("resistant", "sensitive"), **dict.fromkeys(_names(snps), GENOTYPES)}
    return Table.from_codes(levels, np.vstack([sensitive, genotypes]))


def planted_snps(table: Table) -> tuple[str, ...]:
    """The SNPs that truly affect the response, if this is a simulated table; otherwise none."""
    names = _names(len(table.names) - 1)
    if len(names) < 3 or table.names != (RESPONSE, *names):
        return ()
    return tuple(names[v] for v in _planted(len(names)))


def _planted(snps: int) -> list[int]:
    return [int(position * snps) for position in _PLANTED_AT]


def _names(snps: int) -> list[str]:
    width = len(str(snps))
    return [f"{_PREFIX}{number:0{width}}" for number in range(1, snps + 1)]
