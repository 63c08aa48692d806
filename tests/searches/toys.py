"""Small spaces whose answers are known, and generators for the job runner. Workers can import them."""

import os
import time
from itertools import combinations

import numpy as np

from egviz import EgvizError, Estimate, MixedGraph, Neighbourhood, Space


class Toy(Space):
    """Graphs with at most `most` edges, as integers, under random scores. Neighbourhoods differ in size."""

    family = "toy"
    rows = 0

    def __init__(self, vertices=4, most=None, scale=1.0, seed=0, pause=0.0):
        self.names = tuple("abcdefgh"[:vertices])
        self.pairs = list(combinations(self.names, 2))
        self.most, self.pause = most or len(self.pairs), pause
        self.table = np.random.default_rng(seed).normal(0, scale, 1 << len(self.pairs)).tolist()

    def empty(self):
        return 0

    def key(self, model):
        return model

    def log_score(self, model):
        if self.pause:
            time.sleep(self.pause)
        return self.table[model]

    def neighbours(self, model):
        toggled = (model ^ 1 << k for k in range(len(self.pairs)))
        return Neighbourhood(self, [other for other in toggled if other.bit_count() <= self.most])

    def parse(self, text):
        return int(text)

    def graph(self, model):
        return MixedGraph.build(self.names, lines=[p for k, p in enumerate(self.pairs) if model >> k & 1])

    def models(self):
        return [model for model in range(len(self.table)) if model.bit_count() <= self.most]

    def posterior(self):
        weights = {model: np.exp(self.table[model]) for model in self.models()}
        total = sum(weights.values())
        return {model: weight / total for model, weight in weights.items()}

    def adjacency(self):
        posterior = self.posterior().items()
        return {pair: sum(p for m, p in posterior if m >> k & 1) for k, pair in enumerate(self.pairs)}


class Enumerable(Toy):
    def every_model(self):
        return self.models()


class Rough(Enumerable):
    """Its accurate score reverses the order of its search score."""

    exact = False

    def estimate(self, model, seed=0):
        return Estimate(-self.table[model], 0.01)


class Fatal(Toy):
    """A worker dies in the third run that it is given."""

    runs = 0

    def __init__(self, **options):
        super().__init__(**options)
        self.home = os.getpid()

    def prepare(self, load):
        self.runs += 1
        if os.getpid() != self.home and self.runs == 3:
            os._exit(9)


def counting(limit):
    print("stray output must not corrupt the pipe")
    yield os.environ["OMP_NUM_THREADS"]
    yield from range(limit)


def stuck():
    yield os.getpid()
    time.sleep(600)


def polite(stop):
    yield "begun"
    while not stop.is_set():
        time.sleep(0.01)
    yield "kept"


def refusing():
    yield 1
    raise EgvizError("No such thing.")
