"""The script that the `egviz` command serves. Streamlit reads .streamlit/config.toml from beside it."""

from egviz.ui.shell import main

if __name__ == "__main__":
    main()
