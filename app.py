"""Run with `streamlit run app.py`."""

from egviz.ui.shell import main

main()
