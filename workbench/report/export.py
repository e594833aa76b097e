"""What is written of a fit and of a check."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from workbench.checking.report import Report
from workbench.core.estimator import Fit, GroupedFit
from workbench.core.graph_fit import NetworkFit
from workbench.core.summary import known
from workbench.core.tuned_fit import PenalizedFit
from workbench.methods.comparison.result import ComparisonFit
from workbench.report.analysis_files import Files, analysis_files
from workbench.report.formats import to_csv
from workbench.report.paragraph import methods_paragraph


def fit_as_dict(fit: Fit) -> dict[str, Any]:
    facts = {name: value for name, value in fit.facts().items() if isinstance(value, int | float)}
    groups = {label: fit_as_dict(each) for label, each in _groups(fit).items()}
    return {
        "method": repr(fit.model),
        "names": list(fit.names),
        "n": fit.data.n,
        "effective_n": fit.data.effective_n,
        **{name.replace(" ", "_"): value for name, value in facts.items()},
        **fit.quantities(),
        **{name: getattr(fit, name) for name in ("measures", "statistics") if hasattr(fit, name)},
        **({"groups": groups} if groups else {}),
        "provenance": asdict(fit.provenance),
        "notes": list(fit.all_notes),
    }


def fit_files(
    fit: Fit, drawing: Mapping[str, Any] | None = None, by_group: Fit | None = None
) -> dict[str, bytes]:
    """What `fit --out` writes, by file name. `drawing` holds the options of a network's plot."""
    from workbench.core.plot.canvas import png
    from workbench.report.fit_report import FILE_NAME, fit_page

    fits = [fit] if by_group is None else [fit, by_group]
    files = {name: part for each in fits for name, part in _parts(each, drawing or {}).items()}
    files["methods.txt"] = f"{methods_paragraph(*fits)}\n".encode()

    def encoded(part: Any) -> bytes:
        if isinstance(part, pd.DataFrame):
            return to_csv(part)
        return part if isinstance(part, bytes) else png(part)

    written = {name: encoded(part) for name, part in files.items()}
    return {FILE_NAME: fit_page(fits, _groups(fits[-1]), files, written).encode(), **written}


def matrix_files(fit: Fit) -> dict[str, bytes]:
    """Every matrix in full, which `fit_files` leaves out of a large sparse result."""
    matrices = (name for name in fit.quantity_names if np.ndim(getattr(fit, name)) == 2)
    return {f"{name}.csv": to_csv(fit.to_frame(name)) for name in matrices}


def _parts(fit: Fit, drawing: Mapping[str, Any]) -> Files:
    files: Files = {f"{stem}.csv": table for stem, table in fit.tables().items()}
    if isinstance(fit, PenalizedFit) and fit.tuning and fit.has_curve:
        files["tuning.png"] = fit.tuning.plot()
    if not (groups := _groups(fit)):
        return files | (analysis_files(fit, drawing) or {"plot.png": fit.plot()})
    # A label may be anything, so files go by its number.
    numbers = pd.RangeIndex(1, len(groups) + 1, name="group")
    files["groups.csv"] = pd.DataFrame({"label": [*map(str, groups)]}, numbers)
    networks = [each.graph for each in groups.values() if isinstance(each, NetworkFit)]
    if networks:
        from workbench.core.plot.side_by_side import shared_layout

        drawing = {**drawing, **known({"layout": shared_layout(networks, drawing.get("groups"))})}
        files |= analysis_files(fit, drawing) or {"networks.png": fit.plot(**drawing)}
    for number, each in zip(numbers, groups.values(), strict=True):
        own = _parts(each, drawing)
        if networks:
            own.pop("network.png", None)
        files |= {f"group{number}_{name}": part for name, part in own.items()}
    return files


def _groups(fit: Fit) -> Mapping[Hashable, Fit]:
    if isinstance(fit, ComparisonFit):
        return {label: fit[label] for label in fit.labels}
    return fit.fits if isinstance(fit, GroupedFit) else {}


def report_files(report: Report) -> dict[str, bytes]:
    """What `check --out` writes, by file name."""
    from workbench.core.plot.canvas import png

    files = {"check.txt": f"{report}\n".encode()}
    for backend, comparison in report.comparisons.items():
        if isinstance(comparison.theirs.fit, NetworkFit):
            # A group's label may be anything.
            name = re.sub(r"\W+", "_", backend)[:80]
            name += f"_{len(files)}" * (f"differing_edges_{name}.csv" in files)
            files[f"differing_edges_{name}.csv"] = to_csv(comparison.differing_edges())
    if any(comparison.theirs.fit for comparison in report.comparisons.values()):
        files["differences.png"] = png(report.plot())
    return files
