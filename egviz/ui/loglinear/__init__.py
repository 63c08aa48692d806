"""The Log-linear page, and the estimates that the Search page shows for its families."""
