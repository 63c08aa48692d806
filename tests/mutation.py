"""Damaged copies of a file, for checking that a parser ends in a result or in our own error."""

import random
import re

from egviz import EgvizError

PIECES = [*"{}[]()<>|:;,=\"'\\#*-+ \t\n\x00é年", "->", "--", "/*", "//", "-1", "1e999", "nan", "9" * 5000, ""]


def mutants(text, count, seed=0):
    rng, original = random.Random(seed), re.findall(r"\w+|\W", text)
    for _ in range(count):
        tokens = list(original)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(tokens) + 1)
            stretch = rng.choice([0, 1, 1, 1, 2, 8, len(tokens)])
            tokens[at : at + stretch] = rng.choice(
                [[rng.choice(PIECES)], [rng.choice(original)], tokens[at:][:6] * 2, []]
            )
        yield "".join(tokens)


def refusals(parse, texts):
    """How many texts were refused. Any other exception, or a message of several lines, fails the test."""
    refused = 0
    for text in texts:
        try:
            parse(text)
        except EgvizError as error:
            assert "\n" not in str(error), text
            refused += 1
    return refused
