"""The workbench as a widget in a notebook."""
