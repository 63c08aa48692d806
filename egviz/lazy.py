"""pandas takes longer to load than the first screen may, so it loads when one of its names is first used."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd
else:
    # Unlike a lazy module, this stays out of sys.modules, where Streamlit and plotly would wake it.
    class _Pandas:
        def __getattr__(self, name):
            return getattr(import_module("pandas"), name)

    pd = _Pandas()

__all__ = ["pd"]
