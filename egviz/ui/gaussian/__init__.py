"""The pages for undirected Gaussian graphs."""
