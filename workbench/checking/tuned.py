"""Judging a tuned fit: the choice of penalty, and the fit at that penalty."""

import dataclasses
from typing import Any

from workbench.checking.check import Check, check_of
from workbench.checking.difference import Difference
from workbench.referee.ruling import Ruling


class TunedCheck(Check[Any, Any]):
    def differences(self, ours: Any, theirs: Any) -> list[Difference]:
        fixed = self._fixed(ours)
        return [
            Difference.relative("penalty", ours.penalty, theirs.penalty, 1e-9),
            *check_of(fixed.model).differences(fixed, self._fixed(theirs)),
        ]

    def judge(self, fit: Any, ours: Any) -> Ruling | None:
        fixed = self._fixed(fit)
        return check_of(fixed.model).judge(fixed, self._fixed(ours))

    def _fixed(self, fit: Any) -> Any:
        return dataclasses.replace(fit, model=self.model.at(fit.penalty), tuning=None)
