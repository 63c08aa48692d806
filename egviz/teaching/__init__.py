"""What the lessons, the atlas and the exercises compute. No Streamlit."""
