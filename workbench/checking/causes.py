"""The catalogue of the reasons why R's answer can differ, and the test that most solvers share.

An R package's defects are listed in its own folder. The cross-check, the labs and replay all name
a cause by confirming one of these entries.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from workbench.core.result import OWN_SCRIPT
from workbench.errors import RecordError
from workbench.runtime.public import Public

# A rerun is tightened in steps, because rounding can keep R from ever meeting the last.
_TIGHTER, _TIGHTEST, _TIGHT_ENOUGH = (1e-2, 1e-3, 1e-4), 1e-12, 1e-9

CATALOGUE: dict[str, "Defect"] = {}


@dataclass(frozen=True, slots=True)
class Cause(Public):
    """Why R differs: a sentence, and the outcome of the test that confirmed it on this input.

    `defects` holds the ids of the catalogue's entries that it names.
    """

    name: str
    evidence: str
    defects: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.name}: {self.evidence}"


@dataclass(frozen=True, slots=True)
class Defect:
    """`id` never changes, and starts with the package's name if the defect is one package's.

    `test` says how the defect is confirmed on the input at hand, and `versions` where it was seen.
    """

    id: str
    sentence: str
    test: str
    versions: str = ""

    def __post_init__(self) -> None:
        CATALOGUE[self.id] = self

    def confirmed(self, evidence: str, **names: str) -> Cause:
        """For a test that has passed. `names` fill the gaps in the sentence."""
        return Cause(self.sentence.format(**names), evidence, (self.id,))


STOPPED_EARLY = Defect(
    "stopped-early",
    "{solver} stopped early",
    "Rerun with a tighter tolerance, it matches and passes the referee.",
)
TIE = Defect(
    "choice-within-accuracy",
    "the choice turns on less than the solvers' accuracy",
    "The two criterion curves match within tolerance, and each side follows its own.",
)


def together(causes: Iterable[Cause | None], evidence: str = "") -> Cause | None:
    """Several causes as one. Unless `evidence` speaks for all, each keeps its own."""
    if not (found := [cause for cause in causes if cause]):
        return None
    return Cause(
        "; ".join(dict.fromkeys(name for cause in found for name in cause.name.split("; "))),
        evidence or " Also, ".join(cause.evidence for cause in found),
        tuple(dict.fromkeys(defect for cause in found for defect in cause.defects)),
    )


def tight_enough(asked: float, matches_at: Callable[[float], bool]) -> float | None:
    """The first tolerance below `asked` at which a rerun in R matches, if there is one."""
    steps = [max(asked * factor, _TIGHTEST) for factor in _TIGHTER]
    unrecorded = []
    for tol in (tried := list(dict.fromkeys([*steps, min(steps[-1], _TIGHT_ENOUGH)]))):
        try:
            if matches_at(tol):
                return tol
        except RecordError as error:
            # A record need hold only the step that settled the matter.
            unrecorded.append(error)
    if len(unrecorded) == len(tried):
        raise unrecorded[0]
    return None


def stopped_early(backend: str, asked: float, matches_at: Callable[[float], bool]) -> Cause | None:
    if (tol := tight_enough(asked, matches_at)) is None:
        return None
    evidence = f"rerun for an accuracy of {tol:g}, it matches and passes."
    return STOPPED_EARLY.confirmed(evidence, solver="R" if backend == OWN_SCRIPT else backend)


def tie() -> Cause:
    return TIE.confirmed("the two curves match within tolerance, and each side follows its own.")
