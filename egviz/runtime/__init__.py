"""Processes, pools of them, and the compiler. Nothing here knows of models."""
