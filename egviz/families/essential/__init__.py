"""Essential graphs: their space, GES, exact search and the automatic method."""
