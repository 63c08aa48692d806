"""A map of every essential graph on three or four variables."""
