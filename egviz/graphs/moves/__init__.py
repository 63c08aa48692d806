"""Perlman's eight transformations and the inclusion boundary."""
