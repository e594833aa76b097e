"""Running a lab's R script."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from workbench.r.calls import RScript, observed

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
        {name: _native(item) for name, item in (answer[part] or {}).items()}
        for part in ("inputs", "results")
    )
    seeds = tuple(int(seed) for seed in answer["seeds"])
    return RSide(inputs, results, seeds, answers[0].versions, answers[0].recorded)


def _native(item: dict[str, Any]) -> Any:
    """Tables with column names become DataFrames, and single values plain ones."""
    kind, value = item["kind"][0], item["value"]
    if kind == "frame":
        return pd.DataFrame(value)
    if kind == "list":
        if isinstance(value, dict):
            return {name: _native(part) for name, part in value.items()}
        return [_native(part) for part in value]
    if isinstance(value, np.ndarray):
        if item["columns"]:
            return pd.DataFrame(value, columns=item["columns"])
        return value.item() if value.shape == (1,) else value
    return value[0] if value and len(value) == 1 else value
