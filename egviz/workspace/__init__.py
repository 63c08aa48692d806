"""The user's work as plain state with pure transitions."""
