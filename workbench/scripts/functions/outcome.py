"""What `diff_function` found."""

import textwrap
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from workbench.checking.outcome import Outcome
from workbench.checking.verdict import Verdict, worst
from workbench.core.summary import Summary
from workbench.runtime.public import Growing


@dataclass(frozen=True)
class CaseDiff(Growing):
    """One input. After a failure, `inputs` are shrunk and `test` repeats it."""

    kind: str
    inputs: dict[str, Any] = field(repr=False)
    verdict: Verdict
    reason: str
    refused: tuple[bool, bool] = (False, False)  # by Python, and by R
    test: str = ""

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("kind", "verdict", "reason", "test")}


@dataclass(frozen=True, repr=False)
class FunctionDiff(Outcome, Growing):
    """How a Python function compares with some R code, with one of the `cases` for each input."""

    r_code: str
    cases: tuple[CaseDiff, ...]
    lacking: str = ""  # set where R, or a package that the code needs, is not installed

    @property
    def verdict(self) -> Verdict:
        found = worst(case.verdict for case in self.cases)
        return Verdict.UNCHECKED if found.passed and not self._is_tried else found

    @property
    def failures(self) -> list[CaseDiff]:
        return [case for case in self.cases if not case.verdict.passed]

    @property
    def _is_tried(self) -> bool:
        """Refusals, and results that rounding decides, say nothing of what a function computes."""
        return any(case.reason == "" and case.verdict.passed for case in self.cases)

    @property
    def headline(self) -> str:
        if self.lacking:
            return f"R could not be asked: {self.lacking}"
        passed = [case for case in self.cases if case.verdict.passed]
        refused = sum(all(case.refused) for case in passed)
        rounding = sum(bool(case.reason) for case in passed) - refused
        total, compared = len(self.cases), len(passed) - refused - rounding
        said = [
            f"The results match on {compared} of {total} {'input' if total == 1 else 'inputs'}."
        ]
        said += [f"Both sides refuse {refused}."] if refused else []
        said += [f"On {rounding}, rounding decides R's answer."] if rounding else []
        return " ".join(said)

    def summary(self) -> Summary:
        rows = [(case.kind, str(case.verdict), _remark(case)) for case in self.cases]
        counted = [(*row, count) for row, count in Counter(rows).items()]
        table = pd.DataFrame(counted, columns=["input", "verdict", "remark", "inputs"])
        shrunk = [case for case in self.failures if case.test]
        sections = [
            Summary(
                f"{number}. Shrunk from an input of the kind: {case.kind}",
                notes=[case.reason],
                code=case.test,
            )
            for number, case in enumerate(shrunk, start=1)
        ]
        others = (f"{case.kind}: {case.reason}" for case in self.failures if not case.test)
        if notes := list(dict.fromkeys(others)):
            sections.append(Summary("The other inputs that fail", notes=notes))
        title, tables = (
            f"Verdict: {self.verdict}. {self.headline}",
            {"Inputs": table} if rows else {},
        )
        return Summary(title, {"R code": self.r_code}, tables, (), sections, most_rows=60)

    def to_dict(self) -> dict[str, Any]:
        cases = [case.to_dict() for case in self.cases]
        return {
            "verdict": self.verdict,
            "headline": self.headline,
            "r_code": self.r_code,
            "cases": cases,
        }

    def __repr__(self) -> str:
        return f"<FunctionDiff: {self.verdict}>"


def _remark(case: CaseDiff) -> str:
    if not case.verdict.passed:
        return "See below"
    if case.reason and not all(case.refused):
        return "Rounding decides R's answer"
    return textwrap.shorten(case.reason, 70, placeholder=" ...")
