import ast
import re
import subprocess
import sys
from itertools import chain
from pathlib import Path

import egviz


def loaded_after(code):
    report = "; import sys; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", code + report], text=True).split())


def test_the_library_loads_neither_streamlit_nor_numba():
    every_name = "import egviz; [getattr(egviz, name) for name in egviz.__all__]"
    assert not loaded_after(every_name) & {"streamlit", "numba"}
    assert callable(egviz.search)


def test_the_workbench_loads_no_compiler():
    assert not loaded_after("import egviz.ui.shell, egviz.ui.workbench.page") & {"numba", "sklearn"}


def test_only_the_families_and_the_table_of_views_know_a_family_by_its_key():
    package, found = Path(egviz.__file__).parent, set()
    for path in package.rglob("*.py"):
        strings = {
            node.value for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Constant)
        }
        # Old files name families for ever.
        if not {"families", "saved"} & set(path.relative_to(package).parts):
            found |= {(path.relative_to(package).as_posix(), key) for key in strings & egviz.FAMILIES.keys()}
    views = {("ui/views.py", key) for key in egviz.FAMILIES}
    # These ask whether one graph is essential.
    others = "cli/graphs.py", "teaching/exercises/catalogue.py", "teaching/exercises/wording.py"
    assert found == views | {(path, "essential") for path in others}
    for path in package.glob("workspace/*.*"):
        assert path.suffix == ".py" or not any(
            f'"{key}"' in path.read_text("utf-8") for key in egviz.FAMILIES
        )


def test_the_pages_that_serve_every_family_import_none():
    shared = Path(egviz.__file__).parent.glob("ui/search/*.py"), Path(egviz.__file__).parent.glob("cli/*.py")
    for path in chain(*shared):
        assert not re.search(r"egviz\.families\.\w+\.family\b", path.read_text("utf-8")), path
