"""One invented survey, laid out as each of four tools exports it."""

import csv
import io
from itertools import zip_longest

import numpy as np

AGREE = ("Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree")
BIKE = "Do you own a bicycle that is in working order at the moment?"
LOCK = "Do you lock it when you leave it outside your own home?"
AGE = "How old are you?"
GRID = "How far do you agree with the following statements about your street?"
ITEMS = ("It is safe", "It is quiet", "It is clean")
MODES = "Which of these have you used in the past week?"
BOXES = ("Bus", "Train", "Tram")
LAST = "Is there anything else that you would like to tell us?"


def answers(size, seed=0):
    """By question. Only owners are asked about locks, and some people skip a question or stop early."""
    rng = np.random.default_rng(seed)
    people = []
    for k in range(size):
        bike = ("Yes", "Yes", "No", "Yes")[k % 4]
        person = {"bike": bike, "lock": ("No", "Yes")[k % 3 > 0] * (bike == "Yes")}
        person["age"] = str(rng.integers(18, 80))
        person |= {item: AGREE[(k + j) % 3 + rng.integers(3)] for j, item in enumerate(ITEMS)}
        person |= {box: ("no", "yes")[(k % 7 + 1) >> j & 1] for j, box in enumerate(BOXES)}
        person["last"] = f'Mend the road at no. {k},\nit is "dreadful"' * (k % 3 == 1)
        if k > 7 and rng.random() < 0.1:
            person[ITEMS[rng.integers(3)]] = ""
        if k == 6 or (k > 7 and rng.random() < 0.1):
            person |= dict.fromkeys([*ITEMS, *BOXES, "last"], "")
        people.append(person)
    return {key: [person[key] for person in people] for key in people[0]}


def _times(size):
    return [f"2025-03-{k % 9 + 1:02} {k // 60 % 24:02}:{k % 60:02}:07" for k in range(size)]


def _ticks(said, box):
    return [box * (answer == "yes") for answer in said[box]]


def qualtrics(said):
    size = len(said["bike"])
    columns = [
        ("StartDate", "Start Date", _times(size)),
        ("Status", "Response Type", ["IP Address"] * size),
        ("IPAddress", "IP Address", [f"192.0.2.{k % 3}" for k in range(size)]),
        ("Progress", "Progress", [100 if box else 40 for box in said["Bus"]]),
        ("Duration (in seconds)", "Duration (in seconds)", [60 + k * 37 % 900 for k in range(size)]),
        ("Finished", "Finished", [bool(box) for box in said["Bus"]]),
        ("ResponseId", "Response ID", [f"R_{k * 7919:x}" for k in range(size)]),
        ("RecipientEmail", "Recipient Email", [""] * size),
        ("LocationLatitude", "Location Latitude", [51 + k % 5 / 7 for k in range(size)]),
        ("UserLanguage", "User Language", [("EN", "DE")[k % 2] for k in range(size)]),
        ("Q1", BIKE, said["bike"]),
        ("Q2", LOCK, said["lock"]),
        ("Q3", AGE, said["age"]),
        ("Q4_Page Submit", "Timing - Page Submit", [k * 1.37 % 20 for k in range(size)]),
        *((f"Q5_{j}", f"{GRID} - {item}", said[item]) for j, item in enumerate(ITEMS, 1)),
        *((f"Q6_{j}", f"{MODES} - {box}", _ticks(said, box)) for j, box in enumerate(BOXES, 1)),
        ("Q7", LAST, said["last"]),
    ]
    return [[name, text, f'{{"ImportId":"QID{k}"}}', *cells] for k, (name, text, cells) in enumerate(columns)]


def surveymonkey(said):
    size = len(said["bike"])
    return [
        ["Respondent ID", "", *(114_000_000_000 + 977 * k for k in range(size))],
        ["Collector ID", "", *(430_000_001 + k % 2 for k in range(size))],
        ["Start Date", "", *_times(size)],
        *([name, "", *[""] * size] for name in ("Email Address", "First Name", "Custom Data 1")),
        [BIKE, "Response", *said["bike"]],
        [LOCK, "Response", *said["lock"]],
        [AGE, "Open-Ended Response", *said["age"]],
        *([GRID * (item == ITEMS[0]), item, *said[item]] for item in ITEMS),
        *([MODES * (box == BOXES[0]), box, *_ticks(said, box)] for box in BOXES),
        ["", "Other (please specify)", *("Ferry" * (k == 2) for k in range(size))],
        [LAST, "Open-Ended Response", *said["last"]],
    ]


def google_forms(said):
    size = len(said["bike"])
    return [
        ["Timestamp", *(time.replace("-", "/") + " AM GMT+1" for time in _times(size))],
        ["Email Address", *(f"p{k % (size - 1)}@example.org" for k in range(size))],
        [BIKE, *said["bike"]],
        [LOCK, *said["lock"]],
        [AGE, *said["age"]],
        *([f"{GRID} [{item}]", *said[item]] for item in ITEMS),
        *([f"{MODES} [{box}]", *said[box]] for box in BOXES),
        [LAST, *said["last"]],
    ]


def redcap(said):
    size = len(said["bike"])
    return [
        ["Record ID", *range(1, size + 1)],
        ["Survey Identifier", *[""] * size],
        [
            "Survey Timestamp",
            *(t if box else "[not completed]" for t, box in zip(_times(size), said["Bus"], strict=True)),
        ],
        [BIKE, *said["bike"]],
        [LOCK, *said["lock"]],
        [AGE, *said["age"]],
        ["Complete?", *["Complete"] * size],
        *([item, *said[item]] for item in ITEMS),
        *([f"{MODES} (choice={box})", *said[box]] for box in BOXES),
        [LAST, *said["last"]],
        ["Complete?", *("Complete" if box else "Incomplete" for box in said["Bus"])],
    ]


TOOLS = qualtrics, surveymonkey, google_forms, redcap


def as_csv(columns, encoding="utf-8", **dialect):
    csv.writer(file := io.StringIO(), **dialect).writerows(zip_longest(*columns, fillvalue=""))
    return file.getvalue().encode(encoding)
