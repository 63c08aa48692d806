"""The spaces of the families other than essential graphs."""
