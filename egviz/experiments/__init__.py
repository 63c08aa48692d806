"""The studies of the slides. Each Gaussian one is a generator of its state so far, with a stage."""
