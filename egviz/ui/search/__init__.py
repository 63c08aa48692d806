"""The Search and Race pages."""
