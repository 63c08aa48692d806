"""Regressions of one response on a set of predictors, for counts and for measurements."""
