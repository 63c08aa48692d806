import os
import tempfile

import pytest

from egviz.runtime import kernel_cache
from egviz.runtime.worker import Worker


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")
def test_kernels_are_kept_in_a_private_temporary_folder_or_nowhere(tmp_path, monkeypatch):
    (wall := tmp_path / "a file").touch()  # nothing can be made under it, even by root
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(wall / "chosen"))
    monkeypatch.setattr(kernel_cache, "BESIDE_SOURCE", wall / "install")
    monkeypatch.setattr(kernel_cache, "user_cache_path", lambda *_, **__: wall / "home")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    folder = kernel_cache.cache_folder()
    assert folder.parent == tmp_path and folder == kernel_cache.cache_folder()
    folder.chmod(0o777)
    assert kernel_cache.cache_folder() is None


def standard_input(_):
    return os.read(0, 1)


def test_a_worker_leaves_nothing_to_wait_for_on_standard_input():
    worker = Worker()
    try:
        assert worker.call(standard_input, print) == b""
    finally:
        worker.close()
