import atexit
import os
import shutil
import tempfile

import pytest

import egviz

# Tests run side by side, and BLAS's idle threads would spin on each other's cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# No test, nor any server that it starts, may touch the user's saved work.
os.environ["EGVIZ_DATA_DIR"] = _folder = tempfile.mkdtemp(prefix="egviz-tests-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)


@pytest.fixture(autouse=True, scope="session")
def _examples_assume_the_import(doctest_namespace):
    doctest_namespace["egviz"] = egviz
