"""A simulated genome-wide study with the shape of the slides' estrogen response data, which is not public."""

import numpy as np

from egviz.data.table import Table
from egviz.errors import EgvizError

RESPONSE = "response"
GENOTYPES = ("0/0", "0/1", "1/1")
MAX_GENOTYPES = 100_000_000
_SENSITIVE_SHARE = 17 / 42
_PLANTED_AT = (0.2, 0.55, 0.85)
_PREFIX = "sim"


def simulated_snps(samples: int = 42, snps: int = 25_530, seed: int = 0, effect: float = 3.0) -> Table:
    """A response and independent SNPs in Hardy-Weinberg proportions, three of which affect it.

    Each copy of a planted SNP's minor allele adds `effect` to the log odds of being sensitive. The samples
    most liable are the sensitive ones, 17 in every 42 as in the slides.

    >>> table = simulated_snps(snps=100)
    >>> table.contingency([0]).tolist(), planted_snps(table)
    ([25.0, 17.0], ('sim021', 'sim056', 'sim086'))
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
