import subprocess
import sys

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
