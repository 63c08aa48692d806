"""Drawing essential graphs from their posterior: independently for few variables, by chains for more."""
