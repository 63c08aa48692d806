"""What the workbench says, as HTML without Streamlit: for the app, the notebook and the exported page."""
