"""The bnlearn repository's networks, from the installed pgmpy or from --networks FOLDER, and CPU timing."""

import gc
import sys
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from typing import TypeVar

import numpy as np

from egviz.data.network import BayesianNetwork
from egviz.data.table import Table
from egviz.formats.networks import read_bif

T = TypeVar("T")


def option(name: str) -> str | None:
    """The word after `name` on the command line."""
    return dict(zip(sys.argv, sys.argv[1:], strict=False)).get(name)


def network(name: str) -> BayesianNetwork:
    folder = option("--networks")
    if folder is None and (pgmpy := find_spec("pgmpy")) and pgmpy.origin:
        folder = str(Path(pgmpy.origin).parent / "utils" / "example_models")
    for path in Path(folder).glob(f"{name}.bif*") if folder else ():
        return read_bif(path)
    raise SystemExit(f"No {name}.bif or {name}.bif.gz: install pgmpy, or give --networks FOLDER.")


def shuffled_sample(source: BayesianNetwork, rows: int, seed: int) -> Table:
    """Several networks list parents first, which would tell a learner the answer."""
    table = source.sample(rows, seed)
    return table.select(np.random.default_rng(seed).permutation(table.names).tolist())


def cpu_seconds(work: Callable[[], T]) -> tuple[float, T]:
    """The median of up to five runs, as many as start within a second, and the last one's result."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < 1:
        gc.collect()
        began = time.process_time()
        result = work()
        times.append(time.process_time() - began)
    return median(times), result
