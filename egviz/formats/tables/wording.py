"""Levels whose words put them in order, such as the answers to a survey's questions."""

import re
from collections.abc import Sequence
from functools import lru_cache

from egviz.formats.tables.bands import band_places
from egviz.formats.tables.sheet import parse_number

MOST_POINTS, MOST_BANDS = 11, 40

_NUMBERED = re.compile(r"\(?(-?\d{1,2})\)?(?: ?[-–:=.)] ?| )\(?([^\W\d].*?)\)?|(\D+?) ?\((-?\d{1,2})\)")
_STRENGTHS = {
    word: strength
    for strength, words in enumerate(
        (
            "slightly|a little|a bit|mildly|not very|not so|not too",
            "somewhat|fairly|rather|partly|partially|tend to|more or less|probably",
            "moderately",
            "",
            "mostly|quite",
            "very|strongly|highly|definitely",
            "extremely|completely|totally|entirely|absolutely|very strongly",
        ),
        start=1,
    )
    for word in words.split("|")
}
_MIDDLE = re.compile(r"neither\b.*|neutral|undecided|uncertain|unsure|not sure|mixed|(about )?the same")
_OPPOSITES = {"bad": "good", "poor": "good", "difficult": "easy", "hard": "easy", "worse": "better"}
_OPPOSITES |= {"oppose": "support", "false": "true", "negative": "positive"}
# These order the levels of any category, and saved work depends on that. So add to the ladders of ratings.
_FAMILIAR = tuple(
    tuple(ladder.split("|"))
    for ladder in (
        "none|very low|low|some|medium|middle|moderate|normal|marked|high|very high",
        "none|mild|moderate|severe",
        "small|short|medium|large|long",
        "never|rarely|sometimes|often|always",
        "strongly disagree|disagree|neutral|agree|strongly agree",
        "poor|fair|good|very good|excellent",
    )
)
_COUNTED = re.compile(r"(\D*?)(\d{1,9})(?:st|nd|rd|th)?(\D*)")
_SERIES = tuple("abcdefg"), ("0", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x")
_LADDERS = tuple(
    tuple(ladder.split("|"))
    for ladder in (
        "never|almost never|hardly ever|very rarely|rarely|seldom|once in a while|occasionally|sometimes"
        "|about half the time|fairly often|often|frequently|very often|very frequently|usually"
        "|most of the time|almost always|always",
        "none of the time|a little of the time|some of the time|a good bit of the time|most of the time"
        "|all of the time",
        "never|less than monthly|yearly|less than once a month|monthly|once a month|a few times a month"
        "|weekly|once a week|a few times a week|several times a week|daily|every day|several times a day",
        "not at all|several days|more than half the days|nearly every day",
        "not at all|none at all|very little|a little|a little bit|slightly|somewhat|moderately"
        "|a moderate amount|quite a bit|a lot|very|very much|a great deal|extremely",
        "terrible|very poor|very bad|poor|bad|below average|fair|average|ok|above average|good|very good"
        "|excellent|outstanding",
        "much worse|worse|somewhat worse|about the same|the same|somewhat better|better|much better",
        "definitely not|probably not|might or might not|possibly|probably|probably yes|definitely"
        "|definitely yes",
    )
)


@lru_cache(maxsize=1024)
def along_scale(levels: tuple[str, ...]) -> tuple[tuple[str, ...], bool] | None:
    """The levels from low to high, and whether they are ratings as opposed to mere amounts.

    >>> along_scale(("Likely", "Neither", "Somewhat unlikely", "Very unlikely"))
    (('Very unlikely', 'Somewhat unlikely', 'Neither', 'Likely'), True)
    """
    if not 2 < len(levels) <= MOST_BANDS:
        return None
    words = [" ".join(level.casefold().replace("_", " ").split()) for level in levels]
    rated = (_rated(words) or _numbered(words)) if len(levels) <= MOST_POINTS else None
    order = _placed(levels, rated or _on_ladder(words, _FAMILIAR) or band_places(words))
    return (order, bool(rated)) if order else None


def on_familiar_scale(levels: Sequence[str]) -> tuple[str, ...] | None:
    return _placed(levels, _on_ladder([level.casefold() for level in levels], _FAMILIAR))


def told_order(levels: tuple[str, ...]) -> tuple[str, ...] | None:
    """The order of levels that are known to have one: numbers, a scale, or a series such as A, B, C.

    >>> told_order(("stage 10", "stage 2", "stage 9")), told_order(("L", "M", "S"))
    (('stage 2', 'stage 9', 'stage 10'), None)
    """
    if found := along_scale(levels):
        return found[0]
    numbers = [number for level in levels if (number := parse_number(level)) is not None]
    if len(numbers) == len(levels):
        return _placed(levels, numbers)
    words = [level.casefold() for level in levels]
    parts = [part for word in words if (part := _COUNTED.fullmatch(word))]
    if len(parts) == len(levels) and len({(part[1], part[3]) for part in parts}) == 1:
        return _placed(levels, [int(part[2]) for part in parts])
    stems, _, ends = zip(*(word.rpartition(" ") for word in words), strict=True)
    return _placed(levels, _on_ladder(ends, _SERIES)) if len(set(stems)) == 1 else None


def _placed(levels: Sequence[str], places: Sequence[float] | None) -> tuple[str, ...] | None:
    return tuple(levels[k] for k in sorted(range(len(levels)), key=places.__getitem__)) if places else None


def _rated(words: Sequence[str]) -> list[int] | None:
    return _on_ladder(words, _LADDERS) or _graded(words)


def _on_ladder(words: Sequence[str], ladders: Sequence[Sequence[str]]) -> list[int] | None:
    return next(([*map(ladder.index, words)] for ladder in ladders if set(words) <= set(ladder)), None)


def _graded(words: Sequence[str]) -> list[int] | None:
    """Degrees of one quality and of its opposite, whatever the quality is."""
    places, qualities = [0] * len(words), {}
    for k, word in enumerate(words):
        if nothing := re.fullmatch(r"not at all (\w+)|not (\w+) at all", word):
            places[k], qualities[k] = -len(_STRENGTHS), nothing[1] or nothing[2]
        elif not _MIDDLE.fullmatch(word):
            degree, _, quality = word.rpartition(" ")
            if degree not in _STRENGTHS and degree != "not":  # as in "agree strongly"
                quality, _, degree = word.partition(" ")
            if degree not in _STRENGTHS and degree != "not":
                return None
            places[k] = -1 if degree.startswith("not") else _STRENGTHS[degree]
            qualities[k] = quality
    poles = sorted(set(qualities.values()), key=lambda quality: (quality in _OPPOSITES, len(quality)))
    if len(poles) == 2:
        high, low = poles
        if _OPPOSITES.get(low) != high and low.removesuffix(high) not in ("dis", "un", "in", "im", "ir"):
            return None
        places = [-place if qualities.get(k) == low else place for k, place in enumerate(places)]
    return places if len(poles) <= 2 and len(set(places)) == len(places) else None


def _numbered(words: Sequence[str]) -> list[int] | None:
    """As in `1 - Never`. The words must agree, since `1 - North` is only a code; some may be left off."""
    numbers, labels = [], {}
    for word in words:
        if re.fullmatch(r"-?\d{1,2}", word):
            numbers.append(int(word))
        elif found := _NUMBERED.fullmatch(word):
            numbers.append(int(found[1] or found[4]))
            labels[numbers[-1]] = found[2] or found[3]
        else:
            return None
    ends = [labels[number] for number in sorted(labels)]
    if len(ends) < 2 or len(set(numbers)) < len(numbers):
        return None
    places = _rated(ends) or _on_ladder(ends, _FAMILIAR)
    return numbers if places and sorted(places) in (places, places[::-1]) else None
