"""A report that also lists the answers themselves, beside the exact one."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any, Self

import pandas as pd

from workbench.checking.report import Report
from workbench.core.result import NATIVE
from workbench.core.summary import Summary


@dataclass(frozen=True, eq=False, repr=False)
class SideBySide(Report):
    """`answers` has a column for each party, and "exact" where the referee has an answer."""

    answers: pd.DataFrame = field(default_factory=pd.DataFrame)

    @classmethod
    def of(cls, report: Report, answers: pd.DataFrame, *notes: str) -> Self:
        notes = (*report.notes, *notes)
        return cls(report.question, report.comparisons, report.skipped, notes, answers)

    @property
    def closest(self) -> str | None:
        """A side is named only if the other fails, since otherwise being closer is luck."""
        found = self.comparisons.values()
        ours_alone = any(c.theirs.failed for c in found) and not any(c.ours.failed for c in found)
        return NATIVE if ours_alone else None

    def summary(self) -> Summary:
        summary = super().summary()
        return dataclasses.replace(summary, tables={**summary.tables, "Side by side": self.answers})

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "answers": self.answers.to_dict("records")}
