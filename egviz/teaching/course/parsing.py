"""Read a course file: Markdown, in which headings make pages and questions and fences hold the rest."""

import difflib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import NoReturn

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node

from egviz.errors import EgvizError, listing, unknown_variables
from egviz.formats.files import MAX_TABLE_BYTES, MEGABYTE, as_text, read_bytes, require_size
from egviz.formats.samples import SAMPLES
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.text import parse_graph
from egviz.teaching.course.material import Course, Page, Question
from egviz.teaching.exercises.catalogue import KINDS, Assignment, Choice
from egviz.teaching.feedback import Feedback, Options
from egviz.workspace.dataset import AS_FOUND, Bundled, Dataset, Upload, load
from egviz.workspace.history import drawable

VERSION = 1
MAX_BYTES = MEGABYTE
MAX_QUESTIONS = 200
MAX_TITLE = MAX_OPTION = 300
_FENCES = ("graph", "data", "exercise")
_SETTINGS = ("kind", "vertices", "seed")
_CHOICES = ("missing_codes", "missing", "where", "sheet", "decimal", "encoding", "sideways", "sample_size")
_FIRST_LINE = re.compile(r"\s*egviz +(course|assignment)\b(.*)", re.IGNORECASE)
_SIGNS = re.compile(rf"^(```({'|'.join(_FENCES)})|- \[x\] )", re.MULTILINE)
_POINTS = re.compile(r"\s*\(([^()]*\d[^()]*?) *(?:point|mark|pt)s?\)$", re.IGNORECASE)
_OPTION = re.compile(r"\[([ xX]?)\](?!\[)\s*(.*)")
# What was meant as structure and would be shown as prose, which may give an answer away.
_SLIPS = {
    r"[\W\d]*?\[ *+[xX✓✔*]? *\](?![(\[])": "Options go under a ### question, each written - [ ] or - [x].",
    r"\s*#{2,3}(?!#)|#[^\W\d]": "A heading starts its line with #, ## or ###, and then a space.",
    rf"[\s>*+-]*+[`~'‘’]++\s*+(?:{'|'.join(_FENCES)})\s*$": "A fence starts its line with three backticks.",
}
_MARKDOWN = MarkdownIt("js-default")  # tables, and no HTML


def is_course(path: Path) -> bool:
    """Whether the file says so, or has a course's fences or options under its headings."""
    with suppress(EgvizError, OSError):
        if path.is_file():  # a pipe can be read only once
            text = _text(read_bytes(path, MAX_BYTES))
            return bool(_FIRST_LINE.match(text) or ("\n## " in text and _SIGNS.search(text)))
    return False


def read_course(path: Path) -> Course:
    """Any mistake is an `EgvizError` that names its line."""
    content = read_bytes(path, MAX_BYTES)
    try:
        return _Reader(_text(content), path.expanduser().parent).course()
    except _Mistake as mistake:
        raise EgvizError(f"{path.name}, {mistake}") from None
    except EgvizError as error:
        raise EgvizError(f"{path.name}: {error}") from None


def _text(content: bytes) -> str:
    text = as_text(content)
    require_size(len(text), MAX_BYTES, "The text")
    # Word processors and web pages leave these behind, and Markdown takes them for letters.
    return re.sub("[\u00a0\u202f]", " ", re.sub("[\u200b\ufeff\x1a]", "", text))


class _Mistake(EgvizError):
    pass


def _fail(where: Node | int, problem: str) -> NoReturn:
    raise _Mistake(f"line {where if isinstance(where, int) else _line(where)}: {problem}")


def _line(node: Node) -> int:
    return node.map[0] + 1 if node.map else _line(node.parent) if node.parent else 1


@contextmanager
def _blaming(where: Node | int) -> Iterator[None]:
    try:
        yield
    except EgvizError as error:
        _fail(where, str(error))


def _words(node: Node) -> str:
    """Without their Markdown."""
    return " ".join(_text_of(node).split())


def _text_of(node: Node) -> str:
    if node.type in ("text", "code_inline"):
        return node.content
    if node.type in ("softbreak", "hardbreak"):
        return " "
    inside = "".join(map(_text_of, node.children))
    if node.type in ("em", "strong") and node.markup[0] == "*":
        # As in a*b*c, which is a product and no emphasis.
        before, after = node.previous_sibling, node.next_sibling
        if (before and before.content[-1:].strip("([“\"' ")) or (after and after.content[:1].isalnum()):
            return f"{node.markup}{inside}{node.markup}"
    return f" {inside} " if node.type == "inline" else inside


def _fence(node: Node) -> str:
    name = node.info.strip().lower() if node.type == "fence" else ""
    return name * (name in _FENCES)


def _has_options(node: Node) -> bool:
    items = node.children if node.type in ("bullet_list", "ordered_list") else []
    return any(_OPTION.fullmatch(_words(item)) for item in items)


def _sections(blocks: Sequence[Node], tag: str) -> tuple[list[Node], list[list[Node]]]:
    """What comes before the first such heading, and then each heading with what is under it."""
    groups: list[list[Node]] = [[]]
    for block in blocks:
        if block.type == "heading" and block.tag == tag:
            groups.append([])
        groups[-1].append(block)
    return groups[0], groups[1:]


def _heading(node: Node) -> str:
    if not node.markup.startswith("#"):
        _fail(_line(node) + 1, "Put a blank line above this rule, or write the heading with #.")
    if not 0 < len(title := _words(node)) <= MAX_TITLE:
        _fail(node, f"A heading has 1 to {MAX_TITLE} characters.")
    return title


def _only(blocks: Sequence[Node], name: str) -> Node | None:
    found = [block for block in blocks if _fence(block) == name]
    if len(found) > 1:
        _fail(found[1], f"There is already a {name} fence here, on line {_line(found[0])}.")
    return found[0] if found else None


class _Reader:
    def __init__(self, text: str, folder: Path) -> None:
        if not (first := _FIRST_LINE.match(text)):
            _fail(1, f'The file must begin with "egviz course {VERSION}" or "egviz assignment {VERSION}".')
        self.first = text.count("\n", 0, first.end()) + 1
        if (version := first[2].strip()) != str(VERSION):
            later = re.fullmatch("[1-9][0-9]*", version)
            advice = "It needs a later egviz." if later else f'Write "egviz {first[1]} {VERSION}".'
            _fail(self.first, f"This egviz reads version {VERSION} of the file. {advice}")
        self.homework, self.folder = first[1].lower() == "assignment", folder
        self.lines = ("\n" * (self.first - 1) + text[first.end() :]).split("\n")
        self.names, self.kinds = Counter[str](), Counter[Assignment]()
        self.loaded: dict[tuple[str, ...], Dataset] = {}

    def course(self) -> Course:
        blocks = Node(_MARKDOWN.parse("\n".join(self.lines))).children
        for block in blocks:
            self._require_sound(block)
        before, titled = _sections(blocks, "h1")
        if before or not titled:
            _fail(before[0] if before else self.first, 'The title comes next, as in "# Week 3".')
        (heading, *body), *others = titled
        title = _heading(heading)
        if others:
            _heading(others[0][0])
            _fail(others[0][0], "There is one # title. A page begins with ##.")
        cover, sections = _sections(body, "h2")
        pages = [self._page(title, cover)] if cover else []
        pages += [self._page(_heading(first), rest) for first, *rest in sections]
        if not pages or (self.homework and not self.names):
            _fail(heading, "An assignment needs a ### question." if pages else "There is no ## page.")
        return Course(title, self.homework, tuple(pages))

    def _require_sound(self, block: Node) -> None:
        for node in block.walk():
            if node.type == "image":
                _fail(node, "Pictures are not shown. Write a graph fence, or a link.")
            if node.type == "text" and "<!--" in node.content:
                start = _line(node)
                at = next(
                    (k for k, line in enumerate(self.lines[start - 1 :], start) if "<!--" in line), start
                )
                _fail(at, "A comment would be shown to students. Remove it.")
            if node is not block and (_fence(node) or node.type == "heading"):
                _fail(node, "This is inside a list or a quotation. Start it at the margin.")
            if node.type != "fence":
                continue
            assert node.map
            inside = node.content.splitlines()
            closed = node.map[1] - node.map[0] > node.content.count("\n") + 1 and node.content[-1:] in "\n"
            if not closed or any(line.strip().startswith(node.markup) for line in inside):
                _fail(node, f"This fence is never closed by a line of {node.markup}.")
            word = (node.info.lower().split() or [""])[0]
            if not _fence(node) and (close := difflib.get_close_matches(word, _FENCES, 1, 0.75)):
                _fail(node, f"Did you mean {node.markup}{close[0]}, alone on its line?")

    def _require_no_slip(self, node: Node, skip: int = 0) -> None:
        start, end = node.map or (0, 0)
        for number, line in enumerate(self.lines[start + skip : end], start + skip + 1):
            if advice := next((advice for slip, advice in _SLIPS.items() if re.match(slip, line)), None):
                _fail(number, advice)

    def _prose(self, blocks: Sequence[Node]) -> str:
        tokens = []
        for block in (block for block in blocks if not _fence(block)):
            if block.type != "fence":
                self._require_no_slip(block)
            for link in (node for node in block.walk() if node.type == "link"):
                link.attrs.update(target="_blank", rel="noopener noreferrer")
            tokens += block.to_tokens()
        return str(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))

    def _page(self, title: str, blocks: Sequence[Node]) -> Page:
        own, sections = _sections(blocks, "h3")
        prose = self._prose(own)
        if exercise := _only(own, "exercise"):
            _fail(exercise, "An exercise goes under a ### heading of its own.")
        data = self._data(fence) if (fence := _only(own, "data")) else None
        graph = self._graph(own, data)
        questions = tuple(self._question(first, rest, graph, data) for first, *rest in sections)
        return Page(title, prose, graph, data, questions)

    def _graph(self, blocks: Sequence[Node], data: Dataset | None) -> MixedGraph | None:
        if (fence := _only(blocks, "graph")) is None:
            return None
        try:
            graph = drawable(parse_graph(fence.content))
        except EgvizError as error:
            if inner := re.fullmatch(r"Graph text, line (\d+), (column .*)", str(error)):
                _fail(_line(fence) + int(inner[1]), f"In the graph, at {inner[2]}")
            _fail(fence, str(error))
        if not graph.nodes:
            _fail(fence, "The graph is empty.")
        observed = [name for name in graph.nodes if name not in graph.roles.unobserved]
        if data and (unknown := [name for name in observed if name not in data.names]):
            _fail(fence, str(unknown_variables(unknown, data.names)))
        return graph

    def _data(self, fence: Node) -> Dataset:
        name, *rest = [line.strip() for line in fence.content.strip().split("\n")]
        if not (name := name.strip('"“”')):
            _fail(fence, "A data fence begins with a sample's name, or a file beside this one.")
        choices = AS_FOUND
        for number, line in enumerate(rest, _line(fence) + 2):
            key, _, value = (part.strip() for part in line.partition(":"))
            if (key := key.lower().replace(" ", "_")) not in _CHOICES or not value:
                _fail(number, f'After its name, data takes "choice: value" for {listing(_CHOICES)}.')
            with _blaming(number):
                choices = choices.changed(**{key: value})
        if (known := (name, *rest)) not in self.loaded:
            with _blaming(_line(fence) + 1):
                self.loaded[known] = load(self._source(name), choices)
        return self.loaded[known]

    def _source(self, name: str) -> Bundled | Upload:
        if name.lower() in SAMPLES:
            return Bundled(name.lower())
        # Read as Windows would, so that either slash works and no drive or share is so much as looked at.
        written, folder = PureWindowsPath(name), self.folder.resolve()
        with suppress(OSError, RuntimeError):  # a name that is too long, or a loop of links
            path = None if written.anchor else folder.joinpath(*written.parts).resolve()
            if path is None or not path.is_relative_to(folder):
                raise EgvizError(f"{name} is outside this file's folder. Put a copy beside it.")
            if path.is_file():
                return Upload(written.name, read_bytes(path, MAX_TABLE_BYTES))
        raise EgvizError(
            f"There is no file {name[:80]} beside this one. The samples are {listing(SAMPLES, 20)}."
        )

    def _question(
        self, heading: Node, blocks: Sequence[Node], graph: MixedGraph | None, data: Dataset | None
    ) -> Question:
        title, points = _heading(heading), 1.0
        if worth := _POINTS.search(title):
            if not re.fullmatch(r"[0-9]{1,3}([.,][0-9]{1,2})?", worth[1]):
                _fail(heading, "Points are a number from 0 to 999, as in (2 points) or (0.5 points).")
            title, points = title[: worth.start()], float(worth[1].replace(",", "."))
        if (number := self.names.total() + 1) > MAX_QUESTIONS:
            _fail(heading, f"A file has at most {MAX_QUESTIONS} questions.")
        if misplaced := _only(blocks, "data"):
            _fail(misplaced, "Data belongs to a page. Put it above the page's first ### question.")
        at = next(
            (k for k, each in enumerate(blocks) if _fence(each) == "exercise" or _has_options(each)), None
        )
        prose = self._prose(blocks[:at])
        if at is None:
            _fail(
                heading,
                "A ### heading is a question, and needs - [x] options or an exercise fence. "
                "For a subheading, write ####.",
            )
        if after := next((block for block in blocks[at + 1 :] if block.type != "hr"), None):
            if after.type == "blockquote":
                _fail(after, "Indent an explanation by two spaces, so that it belongs to its option.")
            _fail(after, "A question ends with its options or exercise. Move this up, or to a new ## page.")
        task: Assignment | Choice
        if _fence(blocks[at]):
            if own := _only(blocks, "graph"):
                _fail(own, "An exercise draws its own graph. Move this one to the page.")
            task, graph = self._exercise(blocks[at]), None
            name = f"{task.kind} {task.vertices} {title}"
        else:
            task, graph = Choice(self._options(blocks[at])), self._graph(blocks, data) or graph
            name = f"choice {title}"
        self.names[name] += 1
        title = title or f"Question {number}"
        return Question(number, title, points, prose, graph, task, f"{name} {self.names[name]}")

    def _exercise(self, fence: Node) -> Assignment:
        settings = dict[str, str]()
        for number, line in enumerate(fence.content.split("\n"), _line(fence) + 1):
            if not line.strip():
                continue
            name, _, value = (part.strip().lower() for part in line.replace("=", ":").partition(":"))
            if name not in _SETTINGS or not value:
                _fail(number, 'An exercise takes "kind: ...", "vertices: ..." and "seed: ...".')
            if name in settings:
                _fail(number, f"{name} is given twice.")
            if name == "seed" and self.homework:
                _fail(number, "In an assignment each student gets their own seed. Remove this line.")
            if name != "kind" and not re.fullmatch("[0-9]{1,18}", value):
                _fail(number, f"{name} must be a whole number, not {value[:40]}.")
            settings[name] = value
            with _blaming(number):
                Assignment.from_query(settings)
        if "kind" not in settings:
            _fail(fence, f'An exercise needs "kind:" and one of {", ".join(KINDS)}.')
        task = Assignment.from_query(settings)
        if "seed" in settings:
            return task
        self.kinds[task] += 1
        return replace(task, seed=self.kinds[task])

    def _options(self, items: Node) -> Options:
        options: Options = {}
        for item in items.children:
            first, *rest = item.children or [item]
            if first.type != "paragraph" or not (option := _OPTION.fullmatch(_words(first))) or not option[2]:
                _fail(
                    item, "An option is written - [ ] if it is wrong or - [x] if it is right, and its text."
                )
            self._require_no_slip(item, skip=1)
            if "\n" in first.children[0].content:
                _fail(_line(item) + 1, "An option takes one line. Its explanation goes below it, after a >.")
            if len(option[2]) > MAX_OPTION:
                _fail(item, f"An option has at most {MAX_OPTION} characters.")
            if option[2] in options:
                _fail(item, "This option is given twice.")
            options[option[2]] = Feedback(option[1].lower() == "x", " ".join(map(_words, rest)))
        if len(options) < 2 or not any(each.right for each in options.values()):
            _fail(items, "A question needs two options or more, and a right one marked [x].")
        return options
