"""What follows from an estimate: its other matrices, its graph, and the tables that show them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from workbench.arrays import Array, Matrix
from workbench.referee.audit import ROUNDING, Audit, accuracy
from workbench.referee.sample import inverted, unit_diagonal

# Past this condition number a matrix may or may not be offered with its inverse.
_CLEARLY_INVERTIBLE = 1e10


def partial_correlations(precision: Matrix) -> Matrix:
    return 2 * np.eye(len(precision)) - unit_diagonal(precision)


def from_precision(audit: Audit, precision: Matrix) -> None:
    audit.expect("covariance", inverted(precision), accuracy(precision))
    audit.expect("partial_correlation", partial_correlations(precision))


def from_covariance(audit: Audit, covariance: Matrix, tol: float = ROUNDING) -> None:
    """`tol` is the accuracy to which `covariance` is the result's own."""
    correlation = audit.expect("correlation", unit_diagonal(covariance), tol)
    values = np.linalg.eigvalsh(correlation)
    if values[0] * _CLEARLY_INVERTIBLE < values[-1]:
        for name in ("precision", "partial_correlation"):
            audit.leave(name, "the estimate is singular, or too nearly so to check its inverse")
        return
    # Inverting the result's own covariance keeps its small error from being magnified.
    precision, rounding = inverted(audit.fit.covariance), accuracy(covariance)
    audit.expect("precision", precision, rounding)
    audit.expect("partial_correlation", partial_correlations(precision), rounding)


def audit_graph(
    audit: Audit, kind: str, joined: Array, tol: float = ROUNDING, /, **values: Matrix
) -> None:
    """The edges are where `joined` is not zero. The first of `values` holds their strengths."""
    fit, names = audit.fit, np.array(audit.sample.names, object)
    adjacency = audit.expect("adjacency", (joined != 0) & ~np.eye(len(names), dtype=bool))
    count = audit.expect("edge_count", int(adjacency.sum()) // 2)
    audit.expect("edge_positions", np.flatnonzero(np.triu(adjacency)))
    audit.expect("graph", (kind, *names), found=(fit.graph.kind, *fit.graph.names))
    table, place = fit.edges(), {name: k for k, name in enumerate(names)}
    audit.expect("edges", ["source", "target", *values], found=list(table))
    ends = np.array(
        [[place.get(name, -1) for name in table[end]] for end in table.columns[:2]], int
    )
    listed = np.sort(ends[0] * len(names) + ends[1])
    audit.expect("edges", audit.due["edge_positions"], found=listed)
    if audit.flaws:
        return
    for name, matrix in values.items():
        due = matrix[ends[0], ends[1]]
        audit.expect(
            f"edges' {name}", due, tol, np.abs(due) + 1e-6 * tol, table[name].to_numpy(float)
        )
    strengths = table.iloc[:, 2].to_numpy(float)
    audit.require("edges", (np.diff(np.abs(strengths)) <= 0).all(), "are not strongest first")
    audit.expect("graph.strengths", strengths, 0)
    audit.expect("graph.ends", ends.T)
    whole = np.zeros(adjacency.shape)
    whole[ends[0], ends[1]] = strengths
    audit.expect("graph.matrix", whole + whole.T, 0, found=fit.graph.matrix())
    audit.expect("graph.sparse_adjacency", adjacency, found=fit.graph.sparse_adjacency.toarray())
    pairs = len(names) * (len(names) - 1) // 2
    audit.expect("facts", f"{count:,} of {pairs:,} possible", found=fit.facts()["edges"])
    audit.require("tables", fit.tables()["edges"].equals(table), "hold other edges")
    shown = all(part.equals(table) for part in fit.graph.highlights().values())
    audit.require("summary", shown, "shows other edges")


def audit_other_graph(audit: Audit, name: str, graph: Any, joined: Array, **values: Matrix) -> None:
    """A further graph that a fit offers, as in `audit_graph`."""
    adjacency = joined & ~np.eye(len(joined), dtype=bool)
    audit.expect(name, adjacency, found=graph.adjacency)
    audit.expect(name, audit.sample.names, found=graph.names)
    audit.expect(name, [next(iter(values)), *values], found=[graph.strength_name, *graph.values])
    for quantity, matrix in values.items() if not audit.flaws else ():
        audit.expect(name, matrix * adjacency, size=1, found=graph.matrix(graph.values[quantity]))


def audit_display(audit: Audit) -> None:
    """The labelled tables and the summary must show the quantities that were checked."""
    fit, names = audit.fit, audit.due.get("tested", audit.sample.names)
    audit.expect("names", names)
    quantities, tables = fit.quantities(), fit.tables()
    for name in fit.quantity_names:
        if name not in audit.due or np.ndim(value := getattr(fit, name)) not in (1, 2):
            continue
        usual = [names if length == len(names) else None for length in np.shape(value)]
        labels = audit.labels.get(name, (*usual, None)[:2])
        # Very large matrices are exported as lists of entries.
        if name in quantities and name in tables:
            audit.expect("quantities", value, 0, found=quantities[name])
            audit_table(audit, f"table of {name}", tables[name], value, *labels)
        audit_table(audit, "to_frame", fit.to_frame(name), value, *labels)
    audit.due.setdefault("quantities", None)
    for label, shown in fit.facts().items():
        name = label.replace(" ", "_")
        if name in audit.due and isinstance(shown, int | float) and name != "draws":
            audit.expect(f"summary's {label}", getattr(fit, name), 0, found=shown)
    size = f"{audit.sample.p} variables" + f", n={audit.sample.n}" * bool(audit.sample.n)
    audit.expect("facts", size, found=fit.facts()["data"])
    audit.due |= dict.fromkeys(("tables", "to_frame"))


def audit_new_rows(audit: Audit, name: str, due: Array, tol: float, size: Any = None) -> None:
    """The method `name` must give `due` for the rows, and for some of them in another layout."""
    method, raw, names = getattr(audit.fit, name), audit.sample.raw, list(audit.sample.names)
    assert raw is not None
    audit.expect(name, due, tol, size, method(raw))
    if audit.sample.given is not None:
        # Other rows have no means or covariates to be removed, so the fit refuses them.
        return
    some, labels = [len(raw) - 1, 0], ["last", "first"]
    size = np.abs(due).max() if size is None and due.dtype.kind == "f" else size
    found = method(pd.DataFrame(raw[some], labels, names)[names[::-1]])
    parts = found if isinstance(found, tuple) else (found,)
    audit.expect(name, due[:, some] if len(parts) > 1 else due[some], tol, size, found)
    audit.require(name, all(list(part.index) == labels for part in parts), "loses the rows' labels")
    if name == "predict_probabilities":
        audit.expect(name, audit.due["classes"], found=list(found.columns))


def audit_table(
    audit: Audit,
    name: str,
    table: pd.DataFrame,
    values: Any,
    rows: Sequence[Any] | None,
    columns: Sequence[Any] | None = None,
    tol: float = 0.0,
) -> None:
    audit.expect(name, np.reshape(values, table.shape), tol, found=table.to_numpy())
    for due, found in ((rows, table.index), (columns, table.columns)):
        if due is not None:
            audit.require(name, list(found) == list(due), "has the wrong labels")
