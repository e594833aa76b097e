"""The referee's word on one result."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from workbench.runtime.public import Public


@dataclass(frozen=True, slots=True)
class Ruling(Public):
    """`error` is the distance from the truth by `criterion`; a result passes within `limit`."""

    criterion: str
    error: float
    limit: float
    measures: Mapping[str, float] = field(default_factory=dict)  # such as the objective
    remark: str = ""

    @property
    def passed(self) -> bool:
        # Written so that NaN fails.
        return bool(self.error <= self.limit)
