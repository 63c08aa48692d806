"""The manual's three plug-ins, as the files that a user would write."""

import os
import re
from pathlib import Path

MANUAL = (Path(__file__).parents[1] / "docs" / "extending.md").read_text("utf-8")


def installed(folder):
    """An environment in which they are loaded."""
    blocks = dict(re.findall(r"```python\n# (\w+\.py)\n(.*?)```", MANUAL, re.DOTALL))
    for name, code in blocks.items():
        assert code.count("egviz.register") == 1
        (folder / name).write_text(code, "utf-8")
    return {**os.environ, "EGVIZ_PLUGINS": os.pathsep.join(str(folder / name) for name in blocks)}
