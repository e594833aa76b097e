"""Running a lab's R script."""

import base64
import re
from dataclasses import dataclass
from typing import Any

from workbench.arrays import Array
from workbench.core.answers import observed
from workbench.r.calls import RScript
from workbench.r.values import from_r
from workbench.scripts.labs.findings import Shown

_COMMENT = re.compile(r"#.*")
_PACKAGE = re.compile(r"""\blibrary\(["']?([\w.]+)|\b([A-Za-z][\w.]*)::""")
_SCRIPT = "backends/lab"


@dataclass(frozen=True, slots=True)
class RSide:
    inputs: dict[str, Any]
    results: dict[str, Any]
    seeds: tuple[int, ...]
    versions: dict[str, str]
    recorded: bool
    shown: tuple[Shown, ...]


def packages_of(code: str) -> tuple[str, ...]:
    found = _PACKAGE.findall(_COMMENT.sub("", code))
    return tuple(dict.fromkeys(attached or qualified for attached, qualified in found))


def enter_folder(folder: str, code: str) -> None:
    """Raises `RUnavailableError` unless live R has all that `code` needs."""
    RScript(_SCRIPT, packages_of(code)).call("enter", folder=folder)


def run_script(code: str, *, full: bool) -> RSide:
    with observed() as answers:
        answer = RScript(_SCRIPT, packages_of(code)).call("run_lab", code=code, full=full)
    inputs, results = (
        {name: from_r(item) for name, item in (answer[part] or {}).items()}
        for part in ("inputs", "results")
    )
    seeds = tuple(int(seed) for seed in answer["seeds"])
    # A record made by 0.1.0 holds nothing of what R showed.
    shown = tuple(
        (step["line"].item(), "\n".join(step["text"]), tuple(map(_picture, step["plots"])))
        for step in answer.get("shown", ())
    )
    return RSide(inputs, results, seeds, answers[0].versions, answers[0].recorded, shown)


def _picture(content: Array) -> str:
    return base64.b64encode(content.astype("uint8").tobytes()).decode()
