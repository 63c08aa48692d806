"""Yuan and Lin's eight models at p = 5 and 10, with 100 replicates of 25 observations."""

from collections import deque

from benchmarks.report import markdown_table, publish
from egviz.experiments.yuan_lin import ESTIMATORS, yuan_lin

REPLICATES = 100


def main():
    (state,) = deque(yuan_lin(REPLICATES), maxlen=1)
    rows = []
    for (size, model), methods in state.table().groupby(["size", "model"], sort=False):
        cells, lowest = [], methods["loss", "mean"].min()
        for loss, error, extra, _, missed, _ in methods.itertuples(index=False):
            bold = "**" if loss == lowest else ""
            cells.append(f"{bold}{loss:.2f}{bold} ± {error:.2f} ({extra:.1f}, {missed:.1f})")
        rows.append((size, model, *cells))
    wins = ", ".join(f"{method} in {count}" for method, count in state.wins().items())
    publish(
        "yuan-lin",
        "Mean Kullback-Leibler loss ± standard error (mean false positive edges, false negative edges).\n\n"
        f"{markdown_table(['p', 'Model', *ESTIMATORS], rows)}\n\nThe lowest loss: {wins}.",
    )


if __name__ == "__main__":
    main()
