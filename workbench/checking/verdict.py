"""The four verdicts."""

from collections.abc import Iterable
from enum import StrEnum

from workbench.runtime.public import published


@published
class Verdict(StrEnum):
    """Ordered from best to worst. Each equals its own name as text."""

    AGREE = "agree"
    EXPLAINED = "explained"
    UNCHECKED = "unchecked"
    DISAGREE = "disagree"

    @property
    def passed(self) -> bool:
        return self in (Verdict.AGREE, Verdict.EXPLAINED)

    @property
    def exit_status(self) -> int:
        return 0 if self.passed else 1 if self is Verdict.DISAGREE else 3

    def __repr__(self) -> str:
        return repr(self.value)


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    """Nothing at all is "unchecked"."""
    return max(verdicts, key=list(Verdict).index, default=Verdict.UNCHECKED)
