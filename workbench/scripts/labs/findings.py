"""What a lab found: one verdict for each named quantity, claim and erratum."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

import pandas as pd

from workbench.checking.outcome import Outcome
from workbench.checking.verdict import Verdict, worst
from workbench.core.summary import Summary
from workbench.runtime.public import Public

Kind = Literal["quantity", "claim", "erratum", "timing"]

MIME_TYPE = "application/vnd.workbench.lab+json"
R_OUTPUT_TYPE = "application/vnd.workbench.r-output+json"

# What one statement of R showed: its line, its printed text, and its plots as PNG in base 64.
Shown = tuple[int, str, tuple[str, ...]]

CAPTIONS: dict[Kind, str] = {
    "quantity": "Python against R",
    "claim": "Claims",
    "erratum": "Errata of the lectures",
    "timing": "Timings, which depend on the machine and decide nothing",
}


@dataclass(frozen=True, slots=True)
class Finding(Public):
    kind: Kind
    name: str
    verdict: Verdict
    detail: str = ""
    largest: float | None = None  # the largest difference between the sides
    used: float | None = None  # the largest share of its tolerance that any entry used
    defects: tuple[str, ...] = ()  # the ids of the causes that explain it

    @property
    def word(self) -> str:
        """Claims hold or fail; only quantities agree."""
        if self.kind == "quantity" or self.verdict is Verdict.UNCHECKED:
            return str(self.verdict)
        return "holds" if self.verdict.passed else "fails"


@dataclass(frozen=True, slots=True)
class LabDiff(Outcome, Public):
    """How a lab's Python results compare with R's, with one of the `findings` for each."""

    name: str
    findings: tuple[Finding, ...]
    versions: dict[str, str] = field(default_factory=dict)
    seeds: tuple[int, ...] = ()
    recorded: bool = False
    r_output: tuple[Shown, ...] = field(default=(), repr=False)

    @property
    def verdict(self) -> Verdict:
        """Claims alone compare nothing with R, so they cannot make a lab agree."""
        counted = [f.verdict for f in self.findings if f.kind != "timing"]
        return worst(counted if self.of_kind("quantity") else [*counted, Verdict.UNCHECKED])

    @property
    def source(self) -> str:
        return (
            "recorded R answers" if self.recorded else "live R" if self.versions else "no R answers"
        )

    def of_kind(self, kind: Kind) -> list[Finding]:
        return [finding for finding in self.findings if finding.kind == kind]

    def summary(self) -> Summary:
        tables = {}
        failed = [f for f in self.of_kind("quantity") if not f.verdict.passed]
        for kind, caption in CAPTIONS.items():
            rows = [
                (f.name, f.word, f.largest, f.used, "see below" if f in failed else f.detail)
                for f in self.of_kind(kind)
            ]
            columns = [kind, "verdict", "largest difference", "share of tolerance", "detail"]
            tables[caption] = pd.DataFrame(rows, columns=columns, dtype=object).dropna(
                axis=1, how="all"
            )
        facts = {
            "against": self.source,
            "versions": ", ".join(f"{name} {version}" for name, version in self.versions.items()),
            "seeds": ", ".join(map(str, self.seeds)) or "none",
        }
        notes = [f"{f.name}: {f.word}. {f.detail}" for f in failed]
        title = f"{self.name}: {self.verdict}"
        return Summary(title, facts, tables, notes, most_rows=len(self.findings))

    def to_dict(self) -> dict[str, Any]:
        described = asdict(self)
        del described["r_output"]
        for finding in described["findings"]:
            # JSON has no infinity or NaN.
            for number in ("largest", "used"):
                if finding[number] is not None and not finding[number] < float("inf"):
                    finding[number] = None
        return {**described, "verdict": self.verdict}

    @classmethod
    def from_dict(cls, described: dict[str, Any]) -> "LabDiff":
        findings = (
            Finding(**{**f, "verdict": Verdict(f["verdict"]), "defects": tuple(f["defects"])})
            for f in described["findings"]
        )
        versions, seeds = dict(described["versions"]), tuple(described["seeds"])
        return cls(described["name"], tuple(findings), versions, seeds, described["recorded"])

    def _repr_mimebundle_(self, **_: object) -> dict[str, Any]:
        """How the runner reads the diff out of the executed notebook."""
        return {MIME_TYPE: self.to_dict(), R_OUTPUT_TYPE: {"shown": self.r_output}}
