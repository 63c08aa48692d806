"""Model families beyond essential graphs: log-linear, Gaussian and regression."""
