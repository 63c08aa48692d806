"""The four Gaussian experiments of the slides. Each is a generator of its state so far, with a stage."""
