"""What can be asked of a graph: whether data bear it out, what it predicts, and what causes what."""
