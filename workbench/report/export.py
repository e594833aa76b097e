"""Results as JSON and as files."""

import csv
import json
import math
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from workbench.checking.report import Report
from workbench.core.estimator import Fit
from workbench.core.graph_fit import GraphFit, NetworkFit
from workbench.core.tuned_fit import PenalizedFit
from workbench.data.reading.cells import guarded
from workbench.report.graphml import graphml_bytes


def fit_as_dict(fit: Fit) -> dict[str, Any]:
    facts = {name: value for name, value in fit.facts().items() if isinstance(value, int | float)}
    return {
        "method": repr(fit.model),
        "names": list(fit.names),
        "n": fit.data.n,
        "effective_n": fit.data.effective_n,
        **{name.replace(" ", "_"): value for name, value in facts.items()},
        **fit.quantities(),
        "provenance": asdict(fit.provenance),
        "notes": list(fit.all_notes),
    }


def to_json(value: object) -> str:
    """Strict JSON, in which a number that is not finite is null."""
    return json.dumps(_plain(value), allow_nan=False)


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        clean = value.dtype.kind in "biu" or (value.dtype.kind == "f" and np.isfinite(value).all())
        return value.tolist() if clean else _plain(value.tolist())
    if isinstance(value, Mapping):
        return {str(name): _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def to_csv(table: pd.DataFrame) -> bytes:
    """A file that `read_table` reads back exactly, and in which a spreadsheet runs nothing.

    Text is quoted, and gets a leading apostrophe if it could be taken for a formula.
    """
    text_columns = [name for name, kind in table.dtypes.items() if kind.kind not in "biuf"]
    safe = table.astype({name: int for name, kind in table.dtypes.items() if kind.kind == "b"})
    for name in text_columns:
        safe[name] = safe[name].map(_as_text)
    safe = safe.rename(index=_as_text, columns=_as_text)
    safe.index.names = [_as_text(name) for name in safe.index.names]
    labelled = not isinstance(table.index, pd.RangeIndex) or table.index.name is not None
    text = safe.to_csv(index=labelled, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    # Without a byte-order mark, Excel assumes the system's code page.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def _as_text(value: Any) -> Any:
    return guarded(value) if isinstance(value, str) else value


def fit_files(fit: Fit, groups: Mapping[str, str] | None = None) -> dict[str, bytes]:
    """What `fit --out` writes, by file name. `groups` colours a network's nodes."""
    from workbench.core.plot.canvas import png

    files = {f"{stem}.csv": to_csv(table) for stem, table in fit.tables().items()}
    if isinstance(fit, PenalizedFit) and fit.tuning and fit.has_curve:
        files["tuning.png"] = png(fit.tuning.plot())
    if not isinstance(fit, GraphFit):
        return {**files, "plot.png": png(fit.plot())}
    return {
        **files,
        "network.png": png(fit.plot(groups=groups)),
        "network.graphml": graphml_bytes(fit, groups=groups),
    }


def report_files(report: Report) -> dict[str, bytes]:
    """What `check --out` writes, by file name."""
    from workbench.core.plot.canvas import png

    files = {"check.txt": f"{report}\n".encode()}
    for backend, comparison in report.comparisons.items():
        if isinstance(comparison.theirs.fit, NetworkFit):
            files[f"differing_edges_{backend}.csv"] = to_csv(comparison.differing_edges())
    if any(comparison.theirs.fit for comparison in report.comparisons.values()):
        files["differences.png"] = png(report.plot())
    return files
