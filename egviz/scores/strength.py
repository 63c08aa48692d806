"""Kass and Raftery's (1995) scale for the strength of a Bayes factor."""

import math

# Their bands are 0, 2, 6 and 10 on twice the natural logarithm.
BANDS = ((0.0, "weak"), (1.0, "positive"), (3.0, "strong"), (5.0, "very strong"))


def strength(log_bayes_factor: float) -> str:
    """The band's name, whichever way the evidence points."""
    return next(name for floor, name in reversed(BANDS) if abs(log_bayes_factor) >= floor)


def odds(log_bayes_factor: float) -> str:
    """How many times likelier the data are under the favoured model, to three figures."""
    size = abs(log_bayes_factor) / math.log(10)
    if size < 6:
        return f"{float(f'{10**size:.3g}'):,g}"
    mantissa, carry = f"{10 ** (size % 1):.1e}".split("e")
    return f"{mantissa} × 10" + str(int(size) + int(carry)).translate(
        str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
    )
