import os

import pytest

import egviz

# Tests run side by side, and BLAS's idle threads would spin on each other's cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(autouse=True, scope="session")
def _examples_assume_the_import(doctest_namespace):
    doctest_namespace["egviz"] = egviz
