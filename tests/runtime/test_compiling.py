import signal
import subprocess
import sys

ENDLESS_COMPILE = """
import functools, signal, threading
from egviz.cli import main
from egviz.scores import counting

def kernels():
    signal.raise_signal(signal.SIGINT)
    threading.Event().wait()

counting.kernels = functools.cache(kernels)
raise SystemExit(main())
"""


def test_ctrl_c_during_a_compile_prints_a_result_and_ends_the_process():
    command = [sys.executable, "-c", ENDLESS_COMPILE, "search", "alarm"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert done.returncode == 128 + signal.SIGINT
    assert "log score" in done.stdout
