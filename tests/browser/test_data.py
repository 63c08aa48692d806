"""The Data page, from a refused paste to a table with corrected roles, bins and levels."""

from tests.browser.driver import App, serving

HOSTILE = "![x](http://127.0.0.1:9/x.png) <img src=x onerror=alert(1)>"
SURVEY = f"Clinic survey\n\nid\tjob\tdose\t{HOSTILE}\n" + "".join(
    f"{k}\t{('farm', 'Farm ', 'shop', 'mill', 'farm', '?')[k % 6]}\t{k * 1.5 if k else '<1'}\t{k % 2}\n"
    for k in range(36)
)
NETWORK = b"""network n {}
variable rain { type discrete [2] { no, yes }; }
variable wet { type discrete [2] { no, yes }; }
probability (rain) { table 0.5, 0.5; }
probability (wet | rain) { (no) 0.9, 0.1; (yes) 0.1, 0.9; }
"""


def test_correcting_a_pasted_table_then_sampling_a_network(visitor):
    app = visitor("data")
    app.click("Upload or paste", "tab")
    app.part("data-pasted").locator("textarea").fill(SURVEY)
    app.press("data-paste-go")
    app.shows("dose holds numbers, but row 1 has")
    app.shows("Simulated from Figure 1", "data-bar")

    app.click("Columns", "tab")
    app.choose("data-column", "dose")
    app.click("Left out", "radio")
    app.shows("6 cells are missing, in job (6); their rows are kept", "data-answer")
    app.click("Drop the rows", "radio")
    app.shows("30 rows of 2 variables", "data-answer")
    app.shows("6 dropped for missing values in job (6)", "data-answer")
    app.click("Make a level", "radio")
    app.shows("36 rows of 2 variables", "data-answer")

    for lines, answer in ("job != mill", "The filter job != mill removed 12 rows"), ("", "36 rows of 2"):
        app.page.get_by_role("button", name="Filter rows").click()
        app.part("data-where").locator("textarea").fill(lines)
        app.press("data-where-go")
        app.page.keyboard.press("Escape")
        app.shows(answer, "data-answer")

    app.choose("data-column", "job")
    app.page.get_by_role("button", name="Merge levels").click()
    for level in ("mill", "shop"):
        app.part("data-merge-levels").get_by_role("combobox").fill(level)
        app.page.get_by_role("option", name=level).first.click()
    app.part("data-merge-name").locator("input").fill("<b>indoors</b>")
    app.part("data-merge-name").locator("input").press("Enter")
    app.shows("<b>indoors</b>", "data-distribution")

    app.open("data")
    app.shows("36 rows of 2 variables", "data-answer")
    app.page.get_by_role("button", name="Rename").first.click()
    app.part("data-name").locator("input").fill("trade")
    app.press("data-rename-go")
    app.page.keyboard.press("Escape")
    app.shows("trade", "data-variables")
    app.click("Upload or paste", "tab")
    app.give("data-file", "rain.bif", NETWORK)
    app.type("data-sample_size", "250")
    app.shows("rain.bif: 250 rows of 2 variables", "data-answer")
    app.click("Open the true graph")
    app.has_graph("rain -> wet")


def test_choosing_a_few_columns_of_a_wide_table(visitor):
    app = visitor("data")
    app.choose("data-picker", "SNPs, 42")
    app.shows("Showing 200 of 25,531 columns")
    app.type("data-find", "response, sim2552")
    app.click("Use only these")
    app.shows("42 rows of 11 variables", "data-answer")


def test_a_table_named_at_launch_is_asked_about(browser, tmp_path):
    (table := tmp_path / "ages.csv").write_text(
        "age,sex\n" + "".join(f"{x},{'fm'[x % 2]}\n" for x in [*range(20, 60, 3), 999, 999] * 2)
    )
    with serving(table) as (address, _):
        app = App(browser, address).open()
        app.shows("age holds 999")
        app.click("They mean “missing”")
        app.shows("4 cells are missing")
        app.context.close()
