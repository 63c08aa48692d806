"""The account that goes with every result: which score, what it did to each column, and the model prior."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from egviz.data.covariance import Data
from egviz.data.table import Table
from egviz.errors import counted, listing
from egviz.scores.subset import AS_IT_IS, SubsetScore


@dataclass(frozen=True)
class Scoring:
    """How some numbers were scored.

    :param score, title, exact: The score's key and name, and whether its numbers are exact.
    :param rows, rows_dropped: The rows scored, and those dropped for gaps, on reading or for this model.
    :param columns, gaps, left_out: Each column's treatment, its missing cells, or why it is unused.
    :param penalty, part: What the model prior takes from the log score for each such part, as an edge is.
    :param where: The conditions that chose the rows.

    >>> print(egviz.search("titanic").scoring)
    Score: BDeu, for counts.
    """

    score: str
    title: str
    exact: bool
    rows: int
    rows_dropped: int = 0
    columns: Mapping[str, str] = field(default_factory=dict)
    gaps: Mapping[str, int] = field(default_factory=dict)
    left_out: Mapping[str, str] = field(default_factory=dict)
    penalty: float = 0.0
    part: str = "edge"
    where: tuple[str, ...] = ()

    @classmethod
    def of(cls, score: SubsetScore, data: Data | None = None, **known: Any) -> Self:
        """`data` is the whole from which the score's was taken, and `known` has fields that differ."""
        data = data or score.data
        table = data if isinstance(data, Table) else data.records
        reading = table and table.reading
        omitted = reading.having("omit") if reading else []
        found: dict[str, Any] = {
            "exact": score.exact,
            "rows_dropped": data.rows - score.rows + (reading.rows_dropped if reading else 0),
            "columns": {name: score.treatment(name) for name in score.names},
            "gaps": score.records.gaps if score.records else {},
            "left_out": {column.name: column.note for column in omitted if column.note != "not chosen"},
            "penalty": score.edge_penalty,
            "where": reading.where if reading else (),
        }
        return cls(score.key, score.title, rows=score.rows, **found | known)

    @property
    def headline(self) -> str:
        return f"Score: {self.title}{'' if self.exact else ' (approximate)'}."

    @property
    def prior_sentence(self) -> str:
        """Empty if all models are equally likely."""
        if not self.penalty:
            return ""
        change = f"takes {self.penalty:.3g} from" if self.penalty > 0 else f"adds {-self.penalty:.3g} to"
        return f"Models are ranked with a prior that {change} the log score for each {self.part}."

    @property
    def gist(self) -> str:
        """The `details` in a few words, as counts."""
        treated = [f"{counted(len(names), 'column')} {how}" for how, names in self._groups().items()]
        others = {
            f"{counted(sum(self.gaps.values()), 'gap')}": self.gaps,
            f"{counted(self.rows_dropped, 'row')} dropped": self.rows_dropped,
            "rows filtered": self.where,
            f"{len(self.left_out):,} left out": self.left_out,
        }
        return ", ".join([*treated, *(words for words, holds in others.items() if holds)])

    def details(self, most: int = 12) -> list[str]:
        """What was done to the columns and rows, naming at most `most` columns of a kind."""
        said = [f"Scored {how}: {listing(names, most)}." for how, names in self._groups().items()]
        if self.gaps:
            gaps = (
                f"{name} ({self.gaps[name]:,})" for name in sorted(self.gaps, key=lambda n: -self.gaps[n])
            )
            said.append(f"Gaps cost their cells, not their rows: {listing(gaps, most)}.")
        if self.rows_dropped:
            why = " A regression always drops those without the response." * (self.part == "predictor")
            said.append(f"Dropped for gaps: {counted(self.rows_dropped, 'row')}.{why}")
        if self.where:
            said.append(f"Only rows where {' and '.join(self.where)}.")
        if self.left_out:
            said.append(f"Left out: {listing((f'{n} ({why})' for n, why in self.left_out.items()), most)}.")
        return said

    def sentences(self, most: int = 12, read: bool = False) -> list[str]:
        """The whole account or, if the table's reading has been `read`, only what that leaves out."""
        own = replace(self, gaps={}, where=(), left_out={}) if read else self
        return [self.headline, *filter(None, [self.prior_sentence]), *own.details(most)]

    def _groups(self) -> dict[str, list[str]]:
        groups = defaultdict(list)
        for name, treatment in self.columns.items():
            how, _, detail = treatment.partition(": ")
            if how != AS_IT_IS:
                groups[how].append(f"{name} [{detail}]" if detail else name)
        return groups

    def record(self) -> dict[str, Any]:
        """Plain values, for JSON."""
        return asdict(self)

    def __str__(self) -> str:
        return " ".join(self.sentences())
