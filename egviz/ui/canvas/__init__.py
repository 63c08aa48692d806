"""The two-way drawing surface, and the widgets that do the same from the keyboard."""
