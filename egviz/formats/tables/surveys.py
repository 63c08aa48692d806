"""What survey tools export: rows of questions under the names, metadata, tick boxes and long headings."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate, zip_longest
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from egviz.errors import counted
from egviz.formats.tables.sheet import Sheet, cell_texts, coded_cells, distinct_names, kept_cells, tidy

LONGEST_NAME, _LONGEST_SHORT_NAME = 40, 28
FREE_TEXT = re.compile(r"_TEXT$|(?i:please (specify|explain|describe)|open-ended response)")
VISITS = re.compile(r"redcap_(event_name|repeat_instance)|Event Name|Repeat Instance")


class _Tool(NamedTuple):
    """Two headings or descriptions among its `marks` give a tool away. Its `others` are common words."""

    name: str
    marks: str
    others: str


_QUALTRICS = _Tool(
    "Qualtrics",
    "response(id|set)|recordeddate|recipient(email|(first|last)name)|durationinseconds|distributionchannel"
    "|userlanguage|external(data)?reference",
    "(start|end)date|status|ipaddress|progress|finished|name|emailaddress|location(l[a-z]+itude|accuracy)"
    "|q(recaptcha|relevantid|ballotbox|duplicate|totalduration|url|language).*|.*displayorder.*"
    "|.*((first|last)click|pagesubmit|clickcount)|.*metainfo.*",
)
_TOOLS = (
    _QUALTRICS,
    _Tool(
        "SurveyMonkey",
        r"(respondent|collector)id|customdata\d*|collectornm",
        "(start|end)date|date(created|modified)|(ip|email)address|(first|last)name",
    ),
    _Tool(
        "REDCap",
        "recordid|redcap.+|.*complete|eventname|repeatinst(rument|ance)|survey(identifier|timestamp)",
        ".*timestamp|dataaccessgroup",
    ),
)
_ONLY_REDCAP = re.compile(r"redcap_.+|record_id|Complete\?")
_TRIALS = ("Survey Preview", "Survey Test", "preview", "test")
_MOST_QUESTIONS = 5_000
_ANSWER = ("Response", "Open-Ended Response")
_ITEM = re.compile(r"(.+) \[(.+)\]|(.+) \(choice=(.+)\)|(.+?) - (.+)")
_WORD = re.compile(r"[^\s,;:.?!¿¡()\[\]\"“”/]+")
_ASIDE = re.compile(r"\([^()]*\)\W*$|(?i:(please )?(select|tick|check|choose) (all|one|up to)\b.*)")
_LEAD_IN = re.compile(r".*[,.:] (?=(?i:how|wh[a-z]+|d(o|id)|ha(ve|s)|are|were|would|to what)\b)")
_FILLER = re.compile(
    r"an?|the|[io]f|[io]n|to|for|at|by|with|about|from|and|or|is|are|was|were|be|been|do|does|did|ha(s|ve|d)"
    r"|i|my|you|your|our|it|this|that|these|what|which|how|would|will|please|following|extent|overall|-|\d+"
    r"|approximately|generally?|typically|usually|currently|describes?|best|rate|indicate|statements?|much|many",
    re.IGNORECASE,
)


class Heading(NamedTuple):
    """The columns' names and descriptions, and how many `rows` under the first belong to the heading."""

    names: list[str]
    descriptions: list[str]
    rows: int


def survey_heading(top: Sequence[str], below: Sequence[Sequence[str]]) -> Heading | None:
    """A heading of several rows that is known by its wording, and so in a file of any length."""
    if not below or list(top) == list(below[0]):
        return None
    pairs = [(tidy(a), tidy(b)) for a, b in zip_longest(top, below[0], fillvalue="")]
    names, second = [a for a, _ in pairs], [b for _, b in pairs]
    tagged = [any(cell.startswith('{"ImportId"') for cell in row) for row in below[:2]]
    if tagged[0]:
        return Heading(names, [], 1)
    later = {cell for row in below[1:] for cell in row}
    new = [cell for cell in below[0] if cell not in later]
    if any(tagged) or any(re.fullmatch(_QUALTRICS.marks, _key(cell)) for cell in new):
        return Heading(names, second, 1 + any(tagged))
    marks = sum(cell in _ANSWER for cell in new) + (_key(names[0]) == "respondentid") + (not second[0])
    if marks > 1:
        # SurveyMonkey writes a question once, above the first of its items.
        questions: Iterable[str] = accumulate(names, lambda last, name: name or last)
        full = [f"{q} [{item}]" if item else name for q, (name, item) in zip(questions, pairs, strict=True)]
        names = [name if item in _ANSWER and name else x for x, (name, item) in zip(full, pairs, strict=True)]
        return Heading(names, [x * (item == _ANSWER[1]) for x, item in zip(full, second, strict=True)], 1)
    asked = sum(" " in cell and cell.rstrip().endswith("?") for cell in new)
    return Heading(names, second, 1) if all(names) and 2 * asked >= len(names) > 1 else None


def without_heading(sheet: Sheet) -> Sheet:
    """pandas reads an export's further rows of heading as records, and invents names for the blanks."""
    if sheet.declared or len(sheet.names) > _MOST_QUESTIONS or pa.types.is_floating(sheet.cells[-1].type):
        return sheet
    top = [re.sub(r"^Unnamed: \d+$", "", name) for name in sheet.names]
    below = list(zip(*(cell_texts(cells[:10]) for cells in sheet.cells), strict=True))
    if not (found := survey_heading(top, below)):
        return sheet
    records = np.arange(sheet.length) >= found.rows
    rest = Sheet.build(found.names, [kept_cells(cells, records) for cells in sheet.cells], found.descriptions)
    return replace(rest, notes=(f"The survey's heading runs down to row {found.rows}.", *rest.notes))


def as_survey(sheet: Sheet, shorten: bool) -> Sheet:
    """With an export's metadata set aside, its tick boxes as yes or no, and perhaps with shorter names."""
    keys = {name: [_key(name), _key(sheet.descriptions.get(name, ""))] for name in sheet.names}
    tool = next((tool for tool in _TOOLS if _made_by(tool, keys)), None)
    if tool:
        own = re.compile(f"{tool.marks}|{tool.others}")
        metadata = [name for name, pair in keys.items() if any(map(own.fullmatch, filter(None, pair)))]
        sheet = replace(sheet, metadata=dict.fromkeys(metadata, f"{tool.name} metadata"))
    if tool is _QUALTRICS:
        sheet = _without_previews(sheet)
    if tool or (shorten and sheet.descriptions):
        sheet = _ticked(sheet)
    asks = tool or sheet.names[0] == "Timestamp" or any("?" in name for name in sheet.names)
    return _shortened(sheet) if shorten and asks else sheet


def _key(text: str) -> str:
    """Tools spell a heading differently in each of their formats. Questions are no headings of theirs."""
    asks = not text or text.count(" ") > 6 or " " in text.rpartition("?")[0]
    return "" if asks else re.sub(r"\(\d+\)$|[\W_]", "", text.casefold())


def _made_by(tool: _Tool, keys: dict[str, list[str]]) -> bool:
    marks = re.compile(tool.marks)
    found = sum(bool(marks.fullmatch(key)) for pair in keys.values() for key in pair)
    return found > 1 and (tool.name != "REDCap" or any(map(_ONLY_REDCAP.fullmatch, keys)))


def _without_previews(sheet: Sheet) -> Sheet:
    """Qualtrics exports the author's own trial runs among the responses."""
    trial = np.zeros(sheet.length, dtype=bool)
    for name, cells in zip(sheet.names, sheet.cells, strict=True):
        if name in ("Status", "DistributionChannel"):
            trial |= np.array([text in _TRIALS for text in cell_texts(cells)])
    if trial.all() or not trial.any():
        return sheet
    note = f"Skipped {counted(int(trial.sum()), 'preview')} of the survey."
    return replace(
        sheet, cells=tuple(kept_cells(cells, ~trial) for cells in sheet.cells), notes=(*sheet.notes, note)
    )


def _parts(text: str) -> tuple[str, str]:
    """The question and the item, of a column in a grid."""
    found = _ITEM.fullmatch(text[:2000])
    question, item = filter(None, found.groups()) if found else ("", "")
    return question, item


def _ticked(sheet: Sheet) -> Sheet:
    """A box's column holds one text or nothing. Nothing means no, unless the whole question was skipped."""
    cells, grids = dict(zip(sheet.names, sheet.cells, strict=True)), defaultdict(list)
    for name in sheet.names:
        if question := _parts(sheet.descriptions.get(name, name))[0]:
            grids[question].append(name)
    declared = dict(sheet.declared)
    for names in grids.values():
        boxes = [x for x in names if not FREE_TEXT.search(f"{sheet.descriptions.get(x, '')} {x}")]
        if len(boxes) > 1 and all(len({*cell_texts(cells[name].unique())} - {""}) <= 1 for name in boxes):
            filled = {name: np.array(cell_texts(cells[name]), object) != "" for name in names}
            answered = np.any(list(filled.values()), axis=0)
            for name in (name for name in boxes if (answered & ~filled[name]).any()):
                cells[name] = coded_cells(np.where(answered, filled[name], -1), ("no", "yes"))
                declared.pop(name, None)
    return replace(sheet, cells=tuple(cells.values()), declared=declared)


def _shortened(sheet: Sheet) -> Sheet:
    long = [name for name in sheet.names if len(name) > LONGEST_NAME]
    words = {name: _telling(_parts(name)[1]) or _telling(name) for name in long}
    # Where names would clash, they take first the item's question, and then the words that they do not share.
    for group in _clashing(words):
        words |= {name: [*words[name][:1], *_telling(_parts(name)[0]), *words[name][1:]] for name in group}
    for group in _clashing(words):
        shared = set.intersection(*(set(words[name]) for name in group))
        for name in group:
            words[name] = [*words[name][:1], *(word for word in words[name] if word not in shared)]
    kept = [name for name in sheet.names if name not in words]
    short = distinct_names([*kept, *(_joined(words[name] or [name]) for name in long)])[len(kept) :]
    new = dict(zip(long, short, strict=True))
    described = {name: name for name in long} | dict(sheet.descriptions)
    return replace(
        sheet,
        names=tuple(new.get(name, name) for name in sheet.names),
        descriptions={new.get(name, name): text for name, text in described.items()},
        metadata={new.get(name, name): why for name, why in sheet.metadata.items()},
    )


def _telling(text: str) -> list[str]:
    """The words of the question itself, without what leads up to it or says how to answer."""
    if len(text) <= _LONGEST_SHORT_NAME:
        return _WORD.findall(text)
    asked = _ASIDE.sub("", text[:2000]).strip()
    lead = _LEAD_IN.match(asked)
    words = _WORD.findall(asked[lead.end() if lead else 0 :]) or _WORD.findall(text)
    return [x for x in words if not _FILLER.fullmatch(x)]


def _joined(words: list[str]) -> str:
    starts = accumulate(dict.fromkeys(words), lambda start, word: f"{start} {word}")
    fitting = (start for start in starts if len(start) <= _LONGEST_SHORT_NAME)
    return max(fitting, key=len, default=" ".join(words)[:_LONGEST_SHORT_NAME])


def _clashing(words: dict[str, list[str]]) -> list[list[str]]:
    groups = defaultdict(list)
    for name, own in words.items():
        groups[_joined(own)].append(name)
    return [group for group in groups.values() if len(group) > 1]
