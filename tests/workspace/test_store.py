from pathlib import Path

import pytest

from egviz.workspace.state import Workspace
from egviz.workspace.store import Store, Work

WORK = Work("token", "mine", "", "", 0.0)


def test_a_save_outlasts_a_reader_that_holds_the_file_as_on_windows(tmp_path, monkeypatch):
    refusals, replace = [PermissionError(13, "Access is denied")], Path.replace

    def shy(part, path):
        if refusals:
            raise refusals.pop()
        return replace(part, path)

    monkeypatch.setattr(Path, "replace", shy)
    (store := Store(tmp_path, "browser")).write(WORK, Workspace.figure_1())
    assert not refusals and store.read("token")[0].graph == Workspace.figure_1().graph
    assert not list(tmp_path.rglob("*.part"))


def test_a_data_folder_that_cannot_be_made_says_how_to_choose_another(tmp_path):
    (tmp_path / "a file").touch()
    with pytest.raises(OSError, match="EGVIZ_DATA_DIR"):
        Store(tmp_path / "a file", "browser").write(WORK, Workspace.figure_1())
