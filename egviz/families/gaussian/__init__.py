"""Gaussian graphical models under the G-Wishart prior."""
