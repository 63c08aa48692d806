"""Exported figures beside Graphviz's `dot`: python -m benchmarks.figures [--networks FOLDER] [--bfi FILE]."""

import re
import time
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright
from pygraphviz import AGraph
from sklearn.metrics import silhouette_score

import egviz
from benchmarks.networks import network, option
from benchmarks.report import markdown_table, publish
from tests.browser.driver import launch_chromium

NETWORKS = ("sachs", "child", "insurance", "alarm", "hailfinder", "hepar2", "win95pts", "andes")
TEXT_AREA = {"width": 482, "height": 652}  # 17 cm by 23 cm, in points
_BOXES = "texts => texts.map((text) => text.getBBox()).map((b) => [b.x, b.y, b.x + b.width, b.y + b.height])"


def points(text):
    return np.array(re.findall(r"-?[\d.]+(?:e[-+]\d+)?", text), float).view(complex)


def exported_edges(svg):
    return [points(path.get("d")) for path in ElementTree.fromstring(svg).iterfind("{*}path[@class='edge']")]


def crossings(paths, edges):
    """Places where two edges with no common end cross."""

    def left(a, b, c):
        return ((b - a).conj() * (c - a)).imag > 0

    count = 0
    for (p, e), (q, f) in combinations(zip(paths, edges, strict=True), 2):
        if not {e.a, e.b} & {f.a, f.b}:
            a, b, c, d = p[:-1, None], p[1:, None], q[:-1], q[1:]
            count += int(((left(a, b, c) != left(a, b, d)) & (left(c, d, a) != left(c, d, b))).sum())
    return count


def hidden_edges(svg):
    """Edges that enter a vertex's outline. They stop at the rims of their own."""
    rects = ElementTree.fromstring(svg).iterfind("{*}rect[@rx]")
    x, y, width, radius = np.array([[r.get(k) for k in ("x", "y", "width", "rx")] for r in rects], float).T
    count = 0
    for path in exported_edges(svg):
        steps = np.linspace(0, len(path) - 1, 2 + int(np.abs(np.diff(path)).sum()))
        at = np.interp(steps, range(len(path)), path)[:, None]
        nearest = at.real.clip(x + radius, x + width - radius) + 1j * (y + radius)
        count += bool((np.abs(at - nearest) < radius).any())
    return count


def overlapping_labels(page, svg):
    """By the boxes that Chromium gives the texts."""
    page.set_content(svg)
    boxes = page.locator("text").evaluate_all(_BOXES)
    return sum(a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3] for a, b in combinations(boxes, 2))


def dot_crossings(graph):
    """With `dot`'s defaults: of straight edges between its vertices, and of its own curves."""
    drawn = AGraph(directed=True)
    drawn.add_nodes_from(graph.nodes)
    drawn.add_edges_from((edge[:2] for edge in graph.edges), dir="none")
    drawn.layout("dot")
    t = np.linspace(0, 1, 9)[:, None]
    basis = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    straight = [points(" ".join(drawn.get_node(end).attr["pos"] for end in e[:2])) for e in graph.edges]
    controls = [points(drawn.get_edge(*edge[:2]).attr["pos"]) for edge in graph.edges]
    curves = [np.concatenate([basis @ c[k : k + 4] for k in range(0, len(c) - 3, 3)]) for c in controls]
    return crossings(straight, graph.edges), crossings(curves, graph.edges)


def name_size(svg):
    root = ElementTree.fromstring(svg)
    return f"{min(10, *(20 * room / float(root.get(side)) for side, room in TEXT_AREA.items())):.1f} pt"


def row(page, name, graph):
    began = time.process_time()
    positions = egviz.layout(graph)
    laid = time.process_time()
    svg = egviz.graph_svg(graph, positions)
    seconds = f"{laid - began:.2f}", f"{time.process_time() - laid:.2f}"
    counts = crossings(exported_edges(svg), graph.edges), *dot_crossings(graph)
    faults = hidden_edges(svg), overlapping_labels(page, svg)
    return [name, len(graph.nodes), len(graph.edges), *counts, *faults, *seconds, name_size(svg)]


def traits(page, path):
    """How far the five traits of the `bfi` questionnaire stand apart, though the layout is not told them."""
    groups = {trait: [f"{trait}{k}" for k in range(1, 6)] for trait in "ACENO"}
    items = pd.read_csv(path)[[name for names in groups.values() for name in names]].dropna()
    precision = np.linalg.inv(items.corr())
    partial = -precision / np.sqrt(np.outer(precision.diagonal(), precision.diagonal()))
    weights, figures = pd.DataFrame(partial, items.columns, items.columns), {}
    found = egviz.search(path)
    figures["The default search of all 28 columns"] = found.best.graph, found.space.subsets
    for threshold in (0, 0.05, 0.1):
        pairs = (pair for pair in combinations(items, 2) if abs(weights.at[pair]) > threshold)
        graph = egviz.MixedGraph.build(items.columns, lines=pairs)
        figures[f"Partial correlations above {threshold}"] = graph, weights
    rows, own = [], np.repeat(range(5), 5)
    for title, (graph, strengths) in figures.items():
        positions = egviz.layout(graph, weights=strengths)
        at = np.array([positions[name] for name in items])
        nearest = np.linalg.norm(at[:, None] - at.reshape(5, 5, 2).mean(axis=1), axis=2).argmin(axis=1)
        svg = egviz.graph_svg(graph, positions, weights=strengths, groups=groups)
        apart = f"{(nearest == own).sum()} of 25", f"{silhouette_score(at, own):.2f}"
        faults = hidden_edges(svg), overlapping_labels(page, svg)
        rows.append([title, len(graph.edges), *apart, *faults, name_size(svg)])
    header = ["Graph", "Edges", "Items nearest their own trait's centre", "Silhouette"]
    return markdown_table([*header, "Edges behind a vertex", "Overlapping labels", "Names on the page"], rows)


def main():
    egviz.graph_svg(egviz.parse_graph("a -> b -> c"))  # imports
    with sync_playwright() as playwright:
        page = launch_chromium(playwright).new_page()
        header = ["Network", "Vertices", "Edges", "Crossings", "`dot`, straight", "`dot`, curved"]
        header += ["Edges behind a vertex", "Overlapping labels", "Layout, s", "Routes and SVG, s"]
        rows = [row(page, name, network(name).dag) for name in NETWORKS]
        publish("figures", markdown_table([*header, "Names on the page"], rows))
        if path := option("--bfi"):
            publish("traits", traits(page, path))


if __name__ == "__main__":
    main()
