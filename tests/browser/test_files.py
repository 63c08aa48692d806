"""Users' own files in, and their work out."""

import io
import re
import subprocess
import sys

import numpy as np
import pytest
from openpyxl import Workbook

from egviz import BDeu, essential_graph, parse_graph, read_bif, read_graph, read_table

FILES = "Open and save"


def messy_spreadsheet():
    """A title, an empty row, identifiers, stray spellings, missing cells, and wards that look measured."""
    rng, book = np.random.default_rng(0), Workbook()
    rows = [["Clinic survey"], [], ["id", "smoker", "âge", "cough", "ward"]]
    for k in range(400):
        smoker, old = rng.random(2) < 0.5
        cough = "None" if rng.random() > 0.1 + 0.4 * smoker + 0.4 * old else "Some"
        spelling = str(rng.choice(["Yes", "yes "])) if smoker else "No"
        rows.append(
            [f"P{k}", spelling, "NA" if k % 40 == 0 else ("young", "old")[int(old)], cough, k % 37 + 0.5]
        )
    for row in rows:
        book.active.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def save(app, key, folder):
    with app.page.expect_download() as download:
        app.part(f"download-{key}").locator("button").click()
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def figures(app):
    """The Search page's headline, and the scores and probabilities of its top models."""
    app.shows("No other model scores higher", "search-result")
    app.click("Top models", role="radio")
    app.shows("probability", "search-shown")
    cards = app.part("search-shown").inner_text()
    return app.part("search-result").inner_text(), re.findall(r"−\d+\.\d+|probability \D*[\d.]+", cards)


def test_a_messy_spreadsheet_is_searched_saved_reopened_replayed_and_shared(visitor, tmp_path):
    (tmp_path / "survey.xlsx").write_bytes(messy_spreadsheet())
    table = read_table(tmp_path / "survey.xlsx", roles={"ward": "omit"})
    best = BDeu(table)(parse_graph("smoker -> cough <- âge"))

    app = visitor("data")
    app.upload("survey.xlsx", (tmp_path / "survey.xlsx").read_bytes())
    app.shows("400 rows, 4 variables")
    app.choose("data-column", "ward")
    app.click("Left out", role="radio")
    app.shows("400 rows, 3 variables")
    app.visit("Find the best models", "Search")
    app.press("search-go")
    seen = figures(app)
    assert f"−{-best:.2f}" in seen[0] and len(seen[1]) >= 10
    app.press("open-1")
    app.visit(FILES)
    saved, script = save(app, "workspace-egviz-json", tmp_path), save(app, "replay-py", tmp_path)
    link = app.part("share").locator("code").inner_text()

    other = visitor("files")
    other.give("open-file", "cut.json", saved.read_bytes()[:-40])
    other.shows("cut short")
    other.give("open-file", saved.name, saved.read_bytes())
    other.shows("1 search, on survey.xlsx")
    other.visit("Find the best models", "Search")
    assert figures(other) == seen

    (tmp_path / "survey.xlsx").unlink()
    printed = subprocess.run(
        [sys.executable, script], capture_output=True, check=True, encoding="utf-8"
    ).stdout
    assert f"1. log marginal likelihood {best:.4f} (approximate)" in printed
    replayed = [float(value) for value in re.findall(r"\d\. log marginal likelihood -([\d.]+)", printed)]
    factors = [float(value) for value in re.findall(r"\), log Bayes factor -?([\d.]+)", printed)]
    in_order = [value for pair in zip(replayed, factors, strict=True) for value in pair if value]
    shown = [float(figure[1:]) for figure in seen[1] if figure.startswith("−")]
    assert in_order[: len(shown)] == pytest.approx(shown, abs=0.0051)

    other.open(link.removeprefix(f"{other.url}/"))
    other.has_graph('smoker -> cough; "âge" -> cough')
    other.shows("There is no data")
    assert "share" not in other.page.url
    other.visit(FILES)
    other.click("Recent work", "tab")
    other.click("Reopen")
    other.shows("400 rows")


def test_a_graph_from_another_tool_is_flipped_matched_completed_and_exported(visitor, tmp_path):
    name = "<img src=x onerror=alert(1)>"
    app = visitor("files")
    app.upload(
        "mine.csv", f"age,Social class,{name}\n".encode() + b"old,low,=1+1\nyoung,high,no\nold,high,no\n" * 9
    )
    app.give(
        "open-file",
        "pcalg.csv",
        f",AGE,social.class,{name}\nAGE,0,0,0\nsocial.class,1,0,0\n{name},0,1,0".encode(),
    )
    app.shows("row → column", "reading")
    app.click("Flip the arrows")
    app.shows("column → row", "reading")
    app.click("Use these names")
    dag = parse_graph(f'age -> "Social class" -> "{name}"')

    app.click("Probability tables", role="tab")
    assert read_bif(save(app, "network-bif", tmp_path)).dag == dag
    assert ",'=1+1," in save(app, "probabilities-csv", tmp_path).read_text("utf-8")
    app.click("Show its essential graph")
    app.click("Export the graph", role="tab")
    assert read_graph(save(app, "graph-dagitty-txt", tmp_path)) == essential_graph(dag)
    assert save(app, "graph-png", tmp_path).read_bytes().startswith(b"\x89PNG")
    app.choose("graph-format", "Tetrad")
    app.shows("cannot hold the name 'Social class'")

    # The visitor's watch for dialogs, script errors and outside requests covers the saved page too.
    app.page.goto(save(app, "graph-html", tmp_path).as_uri())
    assert name in app.page.evaluate("network.body.data.nodes.map(node => node.label)")
