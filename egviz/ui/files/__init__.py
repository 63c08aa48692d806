"""The Open and save page."""
