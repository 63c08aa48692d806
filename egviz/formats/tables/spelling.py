"""Which spellings are one level, and the order in which levels are shown."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

_SHORT_WORDS = frozenset({"no", "ja", "si", "sí", "ok", "up", "on"})
_INITIALS = ({"y", "n"}, {"m", "f"}, {"t", "f"})
_ALLELES = re.compile(r"(?:(.)\1+)+")
_ALLELE_PAIR = re.compile(r"(\w+)[/|]\1")
_SCALES = (
    (
        "none",
        "very low",
        "low",
        "some",
        "medium",
        "middle",
        "moderate",
        "normal",
        "marked",
        "high",
        "very high",
    ),
    ("none", "mild", "moderate", "severe"),
    ("small", "short", "medium", "large", "long"),
    ("never", "rarely", "sometimes", "often", "always"),
    ("strongly disagree", "disagree", "neutral", "agree", "strongly agree"),
    ("poor", "fair", "good", "very good", "excellent"),
)


def spelling_keys(labels: list[str]) -> list[str]:
    """A key for each label, equal for `Yes` and `yes` but not for the codes `AA`, `Aa` and `aa`."""
    folded = [_folded(label) for label in labels]
    distinct = set(folded)
    if len(distinct) == len(labels) or distinct in _INITIALS:
        return folded
    return [label if _is_code(fold) else fold for label, fold in zip(labels, folded, strict=True)]


@lru_cache(maxsize=4096)
def _folded(label: str) -> str:
    folded = unicodedata.normalize("NFKC", label).casefold()
    return folded.removesuffix(".") if folded[-3:-1].isalpha() else folded


def _is_code(folded: str) -> bool:
    letters = "".join(filter(str.isalpha, folded))
    genotype = _ALLELES.fullmatch(letters[:32]) or _ALLELE_PAIR.fullmatch(folded[:32])
    return (len(letters) <= 2 and folded not in _SHORT_WORDS) or bool(genotype)


def in_order(levels: Iterable[str]) -> list[str]:
    """Along a familiar scale if the levels lie on one; otherwise alphabetically, with 2 before 10."""
    ordered = sorted(levels, key=_natural)
    folded = {level.casefold() for level in ordered}
    for scale in _SCALES:
        if folded.issubset(scale):
            return sorted(ordered, key=lambda level: scale.index(level.casefold()))
    return ordered


@lru_cache(maxsize=4096)
def _natural(level: str) -> tuple[list[str | int], str]:
    parts = re.split(r"([0-9]{1,18})", level.casefold())
    return [int(part) if k % 2 else part for k, part in enumerate(parts)], level
