from pathlib import Path

from tests.questions.test_checks import SMOKING

TABLE = Path(__file__).parents[2] / "sample_data" / "nhefs.csv"


def test_from_a_theory_and_a_table_to_its_repair_the_effect_and_the_report(visitor):
    app = visitor("files")
    app.give("open-file", "theory.dagitty.txt", f"dag {{ {SMOKING} }}".encode())
    app.visit("Workbench")
    app.upload("smokers.csv", TABLE.read_bytes())
    app.shows("keep your arrows", "moves")
    app.shows("✗ Arrows protected")

    app.visit("Ask")
    app.click("Effect", "tab")
    app.shows("The data refute this graph at wt82_71 and age", "answer")
    app.click("Check", "tab")
    app.shows("The data refute the claim that wt82_71 and age are independent", "answer")
    app.shows("Repair: Add age → wt82_71", "answer")
    with app.rerun():
        app.plain("repair").dblclick()
    app.shows("of the graph's 39 implications", "question")  # so just one edge was added

    app.click("Predict", "tab")
    app.shows("With nothing else known", "answer")
    app.tap("sex")
    app.press("ask-value-1")
    app.shows("Given sex = 1", "answer")

    app.click("Effect", "tab")
    app.shows("Setting qsmk to 1 in place of 0 changes wt82_71 by +3.", "answer")
    headline = app.part("answer").locator(".eg-answer").inner_text()
    app.tap("age")
    app.shows("qsmk ← age → wt82_71 is open", "answer")
    app.press("ask-set-0")

    app.click("Compare", "tab")
    app.choose("ask-rival", "The graph on smokers")
    app.shows("Only in yours (1): age → wt82_71", "answer")

    app.click("Get the report", "link")
    with app.page.expect_download() as download:
        app.page.get_by_role("button", name="Report").click()
    report = Path(download.value.path()).read_text("utf-8")
    for words in (
        headline,
        "Add age → wt82_71",
        "wt82_71 given sex = 1",
        "1 pair differs",
        "39 implications",
        "It rests on a graph that the data refute",
    ):
        assert words in report


def test_a_graph_given_as_data_opens_as_a_graph(visitor):
    app = visitor("")
    app.upload("heads.csv", (TABLE.parent / "heads.csv").read_bytes())
    app.upload("mine.txt", b"dag { l1 [exposure]; b1 [outcome]; l1 -> b1 }")
    app.shows("l1 and b1 are independent")
    app.visit("Ask")
    app.click("Effect", "tab")
    app.shows("Raising l1 by 1 changes b1", "answer")
