"""What a diff of two scripts found."""

import shlex
import textwrap
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from workbench.checking.outcome import Outcome
from workbench.checking.values.causes import Mistake
from workbench.checking.values.tolerance import SIDES, Entry, Sides
from workbench.checking.verdict import Verdict, worst
from workbench.core.summary import Summary
from workbench.runtime.public import Growing
from workbench.scripts.source import Chunk, Place

_WIDTH = 88


@dataclass(frozen=True)
class ResultDiff(Growing):
    """One thing that the R script shows or ends with, and what the port has for it."""

    name: str
    r: Place
    python: Place | None
    verdict: Verdict
    reason: str
    r_value: str = ""
    python_value: str = ""
    cause_id: str | None = None
    plotted: bool = False

    @property
    def r_line(self) -> int:
        return self.r.line

    @property
    def python_line(self) -> int | None:
        return self.python.line if self.python else None

    def to_dict(self) -> dict[str, Any]:
        named = ("name", "r_line", "python_line", "verdict", "reason", "r_value", "python_value")
        cells = {"r_cell": self.r.cell, "python_cell": self.python and self.python.cell}
        return {**{name: getattr(self, name) for name in named}, **cells, "cause_id": self.cause_id}


@dataclass(frozen=True)
class VariableDiff(Growing):
    """A value of R's and its partner in the port. These locate a mistake, and decide nothing.

    `python` is the statement at fault, which may be inside a function. `assigned` is where the
    value itself is assigned or shown.
    """

    r_name: str
    python_name: str
    r: Place
    python: Place
    assigned: Place
    verdict: Verdict
    reason: str
    paired_by: str
    counts: bool = True
    mistake: Mistake | None = None
    worst: Entry | None = None
    largest_difference: float | None = None
    doubted: tuple[Place, ...] = ()  # other lines that may be at fault, the likeliest first
    unlike: bool = False  # the port's own draws do not look like R's
    changes: tuple[ResultDiff, ...] = ()
    remarks: tuple[str, ...] = ()  # between two versions of R, what is known of the call

    @property
    def r_line(self) -> int:
        return self.r.line

    @property
    def python_line(self) -> int:
        return self.python.line

    @property
    def cause(self) -> str | None:
        return str(self.mistake.cause) if self.mistake else None

    def to_dict(self) -> dict[str, Any]:
        named = ("r_name", "python_name", "r_line", "python_line", "verdict", "cause", "reason")
        return {
            **{name: getattr(self, name) for name in named},
            "cause_id": self.mistake and self.mistake.id,
            "mend": self.mistake and (self.mistake.mend or None),
            "r_cell": self.r.cell,
            "python_cell": self.python.cell,
            "r_source": self.r.source,
            "python_source": self.python.source,
            "assigned_at_line": self.assigned.line,
            "other_possible_lines": [place.line for place in self.doubted],
            "largest_difference": self.largest_difference,
            "worst": self.worst and asdict(self.worst),
            "remarks": list(self.remarks),
            "changes": [result.to_dict() for result in self.changes],
        }


@dataclass(frozen=True)
class Script(Growing):
    """One side. `stop` says where and why it ended early, and `written` holds its files."""

    path: Path
    chunks: list[Chunk]
    printed: str = ""
    unpaired: tuple[tuple[str, Place], ...] = ()
    stop: tuple[Place | None, str] | None = None
    written: dict[str, bytes] = field(default_factory=dict, repr=False)
    pictures: tuple[tuple[Place, bytes], ...] = field(default=(), repr=False)
    passages: tuple[tuple[Place, str], ...] = field(default=(), repr=False)


@dataclass(frozen=True, repr=False)
class ScriptDiff(Outcome, Growing):
    """`limits` are the verdicts that follow from how the scripts ran, such as one that stopped."""

    r: Script
    python: Script
    variables: tuple[VariableDiff, ...]
    limits: tuple[Verdict, ...]
    notes: tuple[str, ...]
    versions: dict[str, str]
    recorded: bool = False
    lacking: str = ""  # set where R, or a package that the R script needs, is not installed
    results: tuple[ResultDiff, ...] = ()
    sides: Sides = SIDES  # where both scripts are R, the versions of the second and of the first

    def __setstate__(self, state: list[Any] | dict[str, Any]) -> None:
        super().__setstate__(state)
        if isinstance(state, list):
            # In these pickles the variables were the results.
            counted = (found for found in self.variables if found.counts)
            results = (ResultDiff(v.r_name, v.r, v.assigned, v.verdict, v.reason) for v in counted)
            vars(self)["results"] = tuple(results)

    @property
    def verdict(self) -> Verdict:
        return worst([*(result.verdict for result in self.results), *self.limits])

    @property
    def findings(self) -> list[list[VariableDiff]]:
        """The values at which the port departs from R, grouped by the line at fault."""
        groups: dict[object, list[VariableDiff]] = {}
        for found in self.variables:
            if found.verdict is Verdict.DISAGREE:
                groups.setdefault((found.python.cell, found.python.line), []).append(found)
        return list(groups.values())

    @property
    def headline(self) -> str:
        verdicts, total = [result.verdict for result in self.results], len(self.results)
        if not total:
            return "No result was compared."
        matched = sum(verdict is Verdict.AGREE for verdict in verdicts)
        said = f"{matched} of {total} {'result matches' if total == 1 else 'results match'}"
        if explained := sum(verdict is Verdict.EXPLAINED for verdict in verdicts):
            said += f", and the difference in {explained} is explained"
        if count := len(self.findings):
            places = "one place" if count == 1 else f"{count} places"
            return f"{said}, and the two scripts part in {places}."
        return f"{said}."

    @property
    def ignored_options(self) -> str:
        lacked = (r for r in self.results if r.verdict is Verdict.UNCHECKED and r.python is None)
        options = dict.fromkeys(f"--ignore {where(result.r)}" for result in lacked)
        return " ".join(options) if self.r.chunks else ""

    @property
    def ignoring(self) -> str:
        """The command that excuses the results which the port lacks."""
        paths = shlex.join([str(self.r.path), str(self.python.path)])
        given = self.ignored_options and self.sides == SIDES
        return f"rworkbench diff {paths} {self.ignored_options}" if given else ""

    def summary(self) -> Summary:
        source = "recorded" if self.recorded else "live"
        facts = {"scripts": f"{self.r.path.name} ({source}) and {self.python.path.name}"}
        sections = [_finding(*found, self.sides) for found in enumerate(self.findings, start=1)]
        second, first = self.sides
        if self.sides != SIDES:
            facts = {first: f"{self.r.path.name} ({source})", second: self.python.path.name}
        rows = [
            (where(r.r), _cut(r.name, 50), where(r.python) if r.python else None, str(r.verdict))
            for r in self.results
        ]
        table = pd.DataFrame(
            rows, columns=[f"{first} line", "result", f"{second} line", "verdict"], dtype=object
        )
        told = [result for found in self.variables for result in found.changes]
        remarks = [
            f"{first}, {result.r}, {_cut(result.name, 50)}: {result.verdict}. {result.reason}"
            for result in self.results
            if (result.verdict is not Verdict.AGREE or result.reason.startswith("The port"))
            and result not in told
        ][:20]
        if self.python.unpaired:
            places = ", ".join(dict.fromkeys(str(place) for _, place in self.python.unpaired))
            remarks.append(f"The port also shows results that R does not: {places}.")
        facts_below = {"if the port need not have them": self.ignoring} if self.ignoring else {}
        listed = Summary("What was compared", {}, {"Results": table}, remarks, most_rows=60)
        closing = [Summary("Results that the port lacks", facts_below)] if facts_below else []
        title = f"Verdict: {self.verdict}. {self.headline}"
        return Summary(
            title, facts, {}, self.notes, [*sections, *([listed] if rows else []), *closing]
        )

    def to_dict(self) -> dict[str, Any]:
        sides = {"r": self.r, "python": self.python}
        return {
            "verdict": self.verdict,
            "headline": self.headline,
            "sides": list(self.sides[::-1]),
            **{f"{side}_script": str(script.path) for side, script in sides.items()},
            "results": [result.to_dict() for result in self.results],
            "findings": [
                {**group[0].to_dict(), "variables": [found.python_name for found in group]}
                for group in self.findings
            ],
            "variables": [found.to_dict() for found in self.variables],
            "unpaired": {
                side: [
                    {"name": name, "line": at.line, "cell": at.cell} for name, at in script.unpaired
                ]
                for side, script in sides.items()
            },
            "stopped": {
                side: {"line": script.stop[0] and script.stop[0].line, "reason": script.stop[1]}
                for side, script in sides.items()
                if script.stop
            },
            "written": {side: list(script.written) for side, script in sides.items()},
            "notes": list(self.notes),
            "versions": self.versions,
            "recorded": self.recorded,
        }

    def without_answers(self) -> "ScriptDiff":
        """For the port's author: the verdicts and the lines at fault, with nothing of R's."""
        hidden = {
            result: ResultDiff(
                f"result {number}", Place(result.r.line, cell=result.r.cell), result.python,
                result.verdict, "" if result.python else "The port has nothing that answers to it.",
                python_value=result.python_value, plotted=result.plotted,
            )
            for number, result in enumerate(self.results, start=1)
        }  # fmt: skip
        variables = tuple(
            VariableDiff(
                "", found.python_name, Place(found.r.line, cell=found.r.cell), found.python,
                found.assigned, found.verdict, "It is not R's value.", found.paired_by,
                changes=tuple(hidden[result] for result in found.changes),
                remarks=("The cause is left for you to find.",),
            )
            for group in self.findings
            for found in group
        )  # fmt: skip
        place, reason = self.python.stop or (None, "")
        notes = (f"The port stopped{f' at {place}' if place else ''}: {reason}",) * bool(reason)
        r, results = Script(self.r.path, []), tuple(hidden.values())
        return replace(self, r=r, variables=variables, notes=notes, results=results)

    def __repr__(self) -> str:
        return f"<ScriptDiff: {self.verdict}>"


def where(place: Place) -> str:
    """A place as --ignore takes it."""
    return f"{place.cell}:{place.line}" if place.cell else str(place.line)


def sentences(group: list[VariableDiff]) -> list[str]:
    """One finding in prose: the difference, its cause, and the results that it changes."""
    first = group[0]
    mistake = next((found.mistake for found in group if found.mistake), None)
    said = [first.reason, *(first.remarks or [str(mistake or "No cause was confirmed.")])]
    if doubted := [place for place in first.doubted if place not in (first.assigned, first.python)]:
        lines = "; ".join(map(str, doubted))
        said.append(f"No comparison clears these lines, so the fault may be there: {lines}.")
    changed = [result for found in group for result in found.changes if result.r != first.r]
    said += [
        f"It changes {_cut(r.name, 50)}, at {r.r} of the R script. {r.reason}" for r in changed[:5]
    ]
    return said + ([f"It changes {len(changed) - 5} more results."] if len(changed) > 5 else [])


def _finding(number: int, group: list[VariableDiff], sides: Sides) -> Summary:
    first = group[0]
    places = [(sides[1], first.r), (sides[0], first.assigned), (sides[0], first.python)]
    facts = {f"{side}, {place}": _cut(place.source, _WIDTH) for side, place in places}
    return Summary(f"{number}. {title_of(first)}", facts, {}, sentences(group))


def title_of(found: VariableDiff) -> str:
    alias = f" (R's {found.r_name})" if found.r_name not in ("", found.python_name) else ""
    whose = "" if found.paired_by == "place" else " of the port"
    return f"{found.python_name or 'A result'}{alias} differs, from {found.python}{whose}"


def _cut(text: str, width: int) -> str:
    return (
        text if len(text) <= width else textwrap.fill(text, width - 4).partition("\n")[0] + " ..."
    )
