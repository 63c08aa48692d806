"""The Streamlit app: pages, the canvas and the job runner. No mathematics happens here."""
