"""What a replay found."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from workbench.arrays import Array
from workbench.checking.verdict import Verdict, worst
from workbench.core.summary import Summarized, Summary
from workbench.runtime.public import Public
from workbench.runtime.versions import untried
from workbench.scripts.replay.capture import Place

_MOST_SHOWN = 40


@dataclass(frozen=True, slots=True)
class ReplayedCall(Public):
    function: str
    place: Place
    verdict: Verdict
    reason: str
    python: str = ""
    arrays: dict[str, Array] = field(default_factory=dict)  # the variables that `python` reads
    largest_difference: float | None = None
    defects: tuple[str, ...] = ()  # the ids of the causes that were confirmed

    def to_dict(self) -> dict[str, Any]:
        return {
            "function": self.function,
            "verdict": self.verdict,
            "line": self.place.line,
            "cell": self.place.cell,
            "file": self.place.file,
            "source": self.place.source,
            "reason": self.reason,
            "defects": list(self.defects),
            "largest_difference": self.largest_difference,
            "python": self.python,
        }


@dataclass(frozen=True, slots=True)
class Replay(Summarized, Public):
    """A script that stopped early never passes: what came after is unchecked."""

    script: Path
    calls: tuple[ReplayedCall, ...]
    stop: tuple[Place, str] | None
    notes: tuple[str, ...]
    versions: dict[str, str]
    console: str

    @property
    def verdict(self) -> Verdict:
        return worst([call.verdict for call in self.calls] + [Verdict.UNCHECKED] * bool(self.stop))

    def summary(self) -> Summary:
        alike: dict[object, list[ReplayedCall]] = {}
        for call in self.calls:
            alike.setdefault((call.place, call.function, call.verdict), []).append(call)
        # Failures first, if not all fit.
        groups = list(alike.values())
        if len(groups) > _MOST_SHOWN:
            groups.sort(key=lambda group: group[0].verdict.passed)
        notes = [*self.notes, *untried(self.versions)]
        if self.stop:
            notes.insert(0, f"The script stopped at {self.stop[0]}: {self.stop[1]}")
        if not self.calls:
            notes.append("It made no call to glasso, huge, BDgraph or qgraph::EBICglasso.")
        if len(groups) > _MOST_SHOWN:
            notes.append(f"{_MOST_SHOWN} of {len(groups)} places are shown; --json has every call.")
        counts = {
            verdict: sum(call.verdict is verdict for call in self.calls) for verdict in Verdict
        }
        facts = {
            "script": self.script,
            "calls": ", ".join(f"{count} {verdict}" for verdict, count in counts.items() if count)
            or 0,
            "versions": ", ".join(f"{name} {version}" for name, version in self.versions.items()),
        }
        sections = [_section(group) for group in groups[:_MOST_SHOWN]]
        return Summary(f"Verdict: {self.verdict}", facts, {}, notes, sections)

    def to_dict(self) -> dict[str, Any]:
        stopped = self.stop and {
            "line": self.stop[0].line,
            "cell": self.stop[0].cell,
            "reason": self.stop[1],
        }
        return {
            "verdict": self.verdict,
            "script": str(self.script),
            "stopped": stopped,
            "calls": [call.to_dict() for call in self.calls],
            "versions": self.versions,
            "notes": [*self.notes, *untried(self.versions)],
        }


def _section(group: list[ReplayedCall]) -> Summary:
    call = group[0]
    times = f" ({len(group)} calls; the first is shown)" if len(group) > 1 else ""
    facts = {
        "R": call.place.source,
        "Python": "; ".join(call.python.splitlines()),
        "largest difference": call.largest_difference,
    }
    given = {label: value for label, value in facts.items() if value not in ("", None)}
    return Summary(
        f"{call.place}, {call.function}: {call.verdict}{times}", given, {}, [call.reason]
    )
