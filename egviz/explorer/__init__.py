"""A live workbench for up to five variables, as one HTML file that needs no Python."""
