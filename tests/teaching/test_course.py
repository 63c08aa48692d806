"""Reading a lecturer's file, and printing it."""

from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from egviz import EgvizError, parse_graph
from egviz.cli import main
from egviz.teaching.course.handout import handout
from egviz.teaching.course.homework import Paper
from egviz.teaching.course.parsing import is_course, read_course
from egviz.teaching.exercises.catalogue import Assignment
from egviz.teaching.exercises.wording import solution_of
from egviz.workspace.dataset import Bundled

FROZEN, EXAMPLES = Path(__file__).parent / "frozen", Path(__file__).parents[2] / "examples"
TOP = "egviz course 1\n# Title\n## Page\n"
CHOICE = "### Which?\n- [x] a\n- [ ] b\n"


@pytest.fixture
def read(tmp_path):
    def reading(text):
        (path := tmp_path / "own" / "week.md").parent.mkdir(exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_course(path)

    return reading


def test_a_file_of_version_1_keeps_its_meaning():
    course = read_course(FROZEN / "course-1.md")
    cover, chain, _ = course.pages
    assert (cover.title, cover.prose) == (
        "Frozen course",
        "<p>A cover with <strong>bold</strong> words.</p>\n",
    )
    assert (chain.graph, chain.data.source) == (parse_graph("A -> C -> B"), Bundled("czech"))
    first, second, third, fourth = course.questions
    assert (first.title, first.points, first.prose) == ("Which holds?", 2, "<p>Think first.</p>\n")
    options = [(label, each.right, each.reason) for label, each in first.task.options.items()]
    assert options == [("A ⫫ B", False, "The chain is open."), ("A ⫫ B | C", True, "")]
    assert (first.graph, second.graph) == (chain.graph, parse_graph("A -> C <- B"))
    assert Paper(course).exercise(third).dag == parse_graph("{a b} -> {c d}; c -> d")
    assert fourth.task == Assignment("essential", 4, 1)
    screens = [(each.number, each.question and each.question.number) for each in course.screens]
    assert screens == [(1, None), (2, 1), (2, 2), (3, 3), (3, 4)]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode("utf-16"),
        lambda text: "\n\n" + text.replace("\n", " \n").rstrip(),
        lambda text: text.replace(" ", "\u00a0").replace("  >", "\t>"),
        lambda text: text.replace("egviz c", "Egviz C").replace("- [x]", "- [X]").replace("```", "~~~"),
        lambda text: text.replace("- [ ]", "- []").replace("- [", "* [").replace("kind: ", "Kind = "),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(read, saved):
    text = (FROZEN / "course-1.md").read_text("utf-8")
    assert handout(Paper(read(saved(text))), True) == handout(Paper(read(text)), True)


def exercise(settings):
    return f"### Q\n```exercise\n{settings}\n```\n"


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("# Title\n", 1, "must begin with"),
        ("\negviz course 2\n# T\n", 2, "a later egviz"),
        ("egviz course\n# T\n", 1, 'Write "egviz course 1"'),
        ("egviz course 1\n\n## Page\n", 3, "title comes next"),
        ("egviz course 1\n# T\n", 2, "no ## page"),
        ("egviz assignment 1\n# T\nWords\n", 2, "needs a ### question"),
        (TOP + "# Another\n", 4, "one # title"),
        (TOP + "Words\n---\n", 5, "blank line above"),
        (TOP + "Words\n##Next\n", 5, "and then a space"),
        (TOP + "```graph\na -> b\nb -> $\n```\n", 6, "column 6"),
        (TOP + "```graph\na -> a\n```\n", 4, "to itself"),
        (TOP + "```graph\n```\n", 4, "is empty"),
        (TOP + "```graph\na\n", 4, "never closed"),
        (TOP + "```graph\na", 4, "never closed"),
        (TOP + "```\ncode\n" + exercise("kind: reach"), 4, "never closed"),
        (TOP + "```grpah\na\n```\n", 4, "Did you mean ```graph"),
        (TOP + "'''graph\na\n'''\n", 4, "three backticks"),
        (TOP + "- item\n  ```graph\n  a\n  ```\n", 5, "at the margin"),
        (TOP + "```graph\na\n```\n```graph\nb\n```\n", 7, "on line 4"),
        (TOP + "```graph\nA -> z\n```\n```data\nczech\n```\n", 4, "no variable named z"),
        (TOP + "```data\nczeck\n```\n", 5, "samples are"),
        (TOP + "One\n![picture](https://example.org/a.png)\n", 4, "Pictures are not shown"),
        (TOP + "One\n<!-- it is b -->\n", 5, "comment would be shown"),
        (TOP + "- [x] a\n- [ ] b\n", 4, "under a ### question"),
        (TOP + "### Q\n\n• [x] a\n• [ ] b\n", 6, "written - [ ]"),
        (TOP + "### A subheading\nWords\n", 4, "needs - [x] options"),
        (TOP + "### Q\n- [ ] a\n- [ ] b\n", 5, "a right one"),
        (TOP + CHOICE + "- c\n", 7, "An option is written"),
        (TOP + CHOICE + "- [ ] a\n", 7, "given twice"),
        (TOP + CHOICE + "  since a is right\n", 7, "takes one line"),
        (TOP + CHOICE + "> since a is right\n", 7, "Indent an explanation"),
        (TOP + CHOICE + "\nSolution: a\n", 8, "ends with its options"),
        (TOP + CHOICE.replace("?", "? (-1 points)"), 4, "Points are a number"),
        (TOP + CHOICE * 201, 604, "at most 200"),
        (TOP + "```exercise\nkind: reach\n```\n", 4, "heading of its own"),
        (TOP + exercise("kind: quiz"), 6, "no exercise named quiz"),
        (TOP + exercise("kind: reach\n\nvertices: 9"), 8, "4 or 5 vertices"),
        (TOP + exercise("kind: reach\nseed: x"), 7, "whole number"),
        (TOP + exercise("kind: reach\npoints: 2"), 7, "An exercise takes"),
        (TOP + exercise("vertices: 5"), 5, 'needs "kind:"'),
        (TOP.replace("course", "assignment") + exercise("kind: reach\nseed: 3"), 7, "their own seed"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_mistake_is_reported_by_line(read, text, line, words):
    with pytest.raises(EgvizError) as refusal:
        read(text)
    assert str(refusal.value).startswith(f"week.md, line {line}: ") and words in str(refusal.value)


def test_what_only_looks_like_a_mistake_is_prose(read):
    (page,) = read(TOP + "[X][YZ] is a model.\n\n- [X][Y]\n\n#### Code\n```r\n# - [x] a\n## b\n```\n").pages
    assert "<li>[X][Y]</li>" in page.prose and "## b" in page.prose


def test_data_comes_only_from_the_files_own_folder(read, tmp_path):
    (inner := tmp_path / "own" / "in").mkdir(parents=True)
    for folder in (tmp_path, inner):
        (folder / "t.csv").write_text("x,y\na,b\nb,a\n")
    (inner / "link.csv").symlink_to(tmp_path / "t.csv")
    for name in ("in/t.csv", "in\\t.csv"):
        assert read(f"{TOP}```data\n{name}\n```").pages[0].data.names == ("x", "y")
    for name in ("../t.csv", "in\\..\\..\\t.csv", tmp_path / "t.csv", "in/link.csv", "C:t.csv"):
        with pytest.raises(EgvizError, match=r"line 5: .* outside this file's folder"):
            read(f"{TOP}```data\n{name}\n```")
    for name in ("in", "x" * 5000, "~/t.csv"):
        with pytest.raises(EgvizError, match="line 5: There is no file"):
            read(f"{TOP}```data\n{name}\n```")


def test_a_lecturers_markup_stays_text(read):
    tag = "<img src=x onerror=alert(1)>"
    text = (
        f"egviz course 1\n# {tag}\n## {tag}\n{tag} [a](javascript:alert(1)) [b](https://example.org)\n"
        f'{{{{ 7 * 7 }}}}\n```graph\n"{tag}"\n```\n### {tag}\n- [x] {tag}\n  > {tag}\n- [ ] b\n'
    )
    page = BeautifulSoup(handout(Paper(read(text)), True), "html.parser")
    assert not page.select("img, script, link, [src]") and "{{ 7 * 7 }}" in page.text
    assert [link["href"] for link in page.select("a")] == ["https://example.org"]


@pytest.mark.parametrize(("name", "student"), [("course.md", ""), ("assignment.md", "Ada")])
def test_a_handout_has_solutions_only_when_asked(name, student, capsys):
    paper = Paper(read_course(EXAMPLES / name), student)
    pages = []
    for more in ([], ["--solutions"]):
        assert main(["handout", str(EXAMPLES / name), *more, *["--student", student] * bool(student)]) == 0
        pages.append(BeautifulSoup(capsys.readouterr().out, "html.parser"))
    plain, solved = pages
    solutions = [f"Solution. {solution_of(paper.exercise(each))}" for each in paper.course.questions]
    assert [each.extract().text for each in solved.select(".solution")] == solutions
    assert solved.body.text.replace("With solutions.", "").split() == plain.body.text.split()
    assert "Solution" not in plain.text and "blocked at the collider" not in plain.text


def test_only_a_course_is_served_as_one(tmp_path):
    files = {
        "a.txt": TOP,
        "forgot.md": "# T\n## P\n" + CHOICE,
        "table.md": "# T\n## P\n|a|b|\n|-|-|\n|1|2|\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert [is_course(tmp_path / name) for name in (*files, "absent.md")] == [True, True, False, False]


def test_the_manuals_example_is_a_course(read):
    manual = (EXAMPLES.parent / "docs/courses.md").read_text("utf-8")
    assert len(read(manual.split("````")[1].removeprefix("markdown")).questions) == 2


def test_a_data_fence_takes_choices_and_a_product_keeps_its_stars(read):
    course = read(f"{TOP}```data\ntitanic\nwhere: Age = Child\n```\n### *Which*?\n- [x] a*b*c\n- [ ] b\n")
    assert course.pages[0].data.data.rows == 109
    assert (course.questions[0].title, [*course.questions[0].task.options]) == ("Which?", ["a*b*c", "b"])
    with pytest.raises(EgvizError, match=r"6.*choice: value"):
        read(f"{TOP}```data\ntitanic\nczech\n```")
