"""Whether the tests of two networks follow from the permuted groups' networks."""

from typing import Any

import numpy as np
import pandas as pd
import scipy

from workbench.arrays import Array, Indices, Mask, Matrix, Vector
from workbench.referee.audit import Audit, audits
from workbench.referee.centrality import (
    REDONE,
    centralities,
    expect_all,
    expect_refit,
    groups_of,
    weights_of,
)
from workbench.referee.criteria import shared_tails
from workbench.referee.defaults import declare_defaults
from workbench.referee.draws import Stream
from workbench.referee.independence import adjusted_list
from workbench.referee.sample import Sample, group_samples

declare_defaults(
    "NetworkComparison",
    estimator="GraphicalLasso()",
    permutations=999,
    paired=False,
    adjust="max",
    measures=("strength", "expected_influence"),
)


def due_comparison(fit: Any, model: Any) -> dict[str, Array]:
    p, groups = fit.data.p, groups_of(model, fit.names)
    upper = np.triu_indices(p, 1)

    def contrasts(stack: Array) -> tuple[Array, Array, Array]:
        """Of each network in `stack` that has an even place, with the one after it."""
        edges, nodes = stack[:, *upper], np.nan_to_num(centralities(stack, model.measures, groups))
        totals = np.abs(edges).sum(axis=1).reshape(-1, 2)
        return edges[::2] - edges[1::2], nodes[::2] - nodes[1::2], totals

    def reaching(null: Array, values: Array) -> Array:
        return np.asarray((null > np.abs(values) - 1e-9).sum(axis=0))

    observed = np.array([fit.first.graph.matrix(), fit.second.graph.matrix()])
    (edges,), (nodes,), (totals,) = contrasts(observed)
    edge_count, node_count, largest = np.ones(len(edges)), np.ones(nodes.shape), []
    for stack in weights_of(fit.draws[fit.fitted.reshape(-1, 2).all(axis=1).repeat(2)], p):
        own_edges, own_nodes, own_totals = map(np.abs, contrasts(stack))
        edge_count += reaching(own_edges, edges)
        node_count += reaching(own_nodes, nodes)
        largest.append([np.ptp(own_totals, axis=1), own_edges.max(axis=1), *own_nodes.max(1).T])
    strength, structure, *by_measure = np.hstack(largest)
    splits = len(strength) + 1

    def tail(null: Array, values: Array) -> Array:
        return np.asarray((1 + reaching(null.reshape(-1, *[1] * values.ndim), values)) / splits)

    def adjusted(counts: Array, null: Array, values: Array) -> Array:
        by_max = model.adjust == "max"
        return tail(null, values) if by_max else adjusted_list(counts / splits, model.adjust)

    def square(values: Array) -> Matrix:
        matrix = np.ones((p, p))
        matrix[upper] = matrix.T[upper] = values
        return matrix

    return {
        "difference": observed[0] - observed[1],
        "structure": np.abs(edges).max(),
        "null_structure": structure,
        "structure_p_value": tail(structure, np.abs(edges).max()),
        "global_strengths": totals,
        "null_strength": strength,
        "strength_p_value": tail(strength, totals[0] - totals[1]),
        "edge_p_value": square(edge_count / splits),
        "adjusted_edge_p_value": square(adjusted(edge_count, structure, edges)),
        "node_difference": nodes,
        "node_p_value": node_count / splits,
        "adjusted_node_p_value": np.transpose([*map(adjusted, node_count.T, by_measure, nodes.T)]),
    }


@audits("NetworkComparison")
def _comparison(audit: Audit) -> None:
    sample, model, fit = audit.sample, audit.model, audit.fit
    audit.require("data", group_samples(fit.data), "has rows in the wrong group")
    labels = audit.expect("labels", sorted(fit.data.samples))
    if audit.flaws:
        return
    in_first = np.array([fit.data.labels[code] == labels[0] for code in fit.data.codes])
    for name, label, rows in zip(("first", "second"), labels, (in_first, ~in_first), strict=True):
        own = getattr(fit, name)
        audit.within(
            name, own, group := sample.take(np.flatnonzero(rows), own.data), model.estimator
        )
        audit.require(name, fit[label] is own, "is not the fit of its label")
        _audit_pooled(audit, group, rows)
    audit.expect("measures", model.measures)
    audit.expect("fitted", 2 * model.permutations, found=len(fit.fitted))
    if audit.flaws:
        return
    expect_all(audit, due_comparison(fit, model))
    audit.expect("facts", len(fit.null_structure), found=fit.facts()["permutations"])
    audit.labels |= {name: (sample.names, model.measures) for name in audit.due if "node" in name}
    audit.labels |= {name: (None, None) for name in audit.due if "null" in name}
    audit.labels["global_strengths"] = labels, None
    _audit_tables(audit)

    stream, members = Stream(fit.provenance.seed), np.flatnonzero(in_first)
    cases = pd.Series([*zip(sample.cases, in_first, strict=True)]).factorize()[0]
    odds = _log_odds(sample, ~in_first) if model.estimator.reads_levels else np.zeros(len(cases))
    for number in range(min(REDONE // 2, model.permutations)):
        chances = stream.uniforms(len(members) if model.paired else cases.max() + 1)
        if model.paired:
            pairs = np.column_stack([members, np.flatnonzero(~in_first)])
            swapped = chances < scipy.special.expit(odds[pairs] @ [1, -1])
            pairs[swapped] = pairs[swapped, ::-1]
            split = [*pairs.T]
        else:
            chances = chances / (1 - chances) * np.exp(pd.Series(odds).groupby(cases).sum().values)
            chosen = (chances <= np.sort(chances)[len(set(cases[members])) - 1])[cases]
            split = [np.flatnonzero(chosen), np.flatnonzero(~chosen)]
        for side, (rows, own) in enumerate(zip(split, (in_first, ~in_first), strict=True)):
            table = _in_places(audit, rows, np.resize(np.flatnonzero(own), len(rows)))
            options = sample.options | {"ordinal": sample.ordinal}
            source = fit.data.pooled.like(table)
            pooled = Sample(sample.names, table, options, source, sample.n)
            expect_refit(audit, pooled, rows, 2 * number + side, model.estimator, data=source)


def _log_odds(sample: Sample, second: Mask) -> Vector:
    """Where the score of a logistic regression with a ridge of 0.1 is zero."""
    x = np.column_stack([np.ones(len(second)), np.nan_to_num(sample.standardized)])
    found = scipy.optimize.root(
        lambda slopes: (second - scipy.special.expit(x @ slopes)) @ x - slopes / 10,
        np.zeros(sample.p + 1),
        tol=1e-13,
    )
    return np.asarray(x @ found.x)


def _about_medians(rows: Any, mean: Vector | None, *, rescale: bool = True) -> pd.DataFrame:
    table = pd.DataFrame(rows)
    table = table - (table.median() if mean is None else mean)
    return table / table.abs().mean() if rescale else table


def _tails_differ(groups: list[Sample]) -> bool:
    if groups[0].options["transform"] or all(shared_tails(g, least=1) == 1 for g in groups):
        return False
    squares = [(_about_medians(g.raw, g.known_mean) ** 2).mean(axis=1) + 1e-3 for g in groups]
    one, other = (abs(x - np.median(x)) for x in (np.log(x.to_numpy()) for x in squares))
    error = np.hypot(one.std() / len(one) ** 0.5, other.std() / len(other) ** 0.5)
    return bool(abs(one.mean() - other.mean()) > 2 * error)


def _in_places(audit: Audit, rows: Indices, places: Indices) -> Matrix:
    """The pooled rows, in which `rows` have the gaps of `places`, and any unlike tails too."""
    sample, estimator, table = audit.sample, audit.model.estimator, audit.fit.pooled.copy()
    assert sample.raw is not None
    if not estimator.reads_levels and _tails_differ([*group_samples(audit.fit.data).values()]):
        centred, rescale = table.copy(), getattr(estimator, "standardize", True)
        for own in (audit.fit.data.codes == 0, audit.fit.data.codes == 1):
            centred[own] = _about_medians(table[own], sample.known_mean, rescale=rescale)
        scores, squares = centred / np.abs(centred).mean(axis=0), np.ones(len(table))
        for _ in range(4):
            scatter = scores.T / squares @ scores
            ridged = scatter / np.diag(scatter).mean() + np.eye(sample.p) * sample.p / len(table)
            squares = np.sum(scores * np.linalg.solve(ridged, scores.T).T, axis=1) + 1e-3
        mean = table.mean(axis=0) if sample.known_mean is None else sample.known_mean
        for row, place in zip(rows, places, strict=True):
            seen = scores[place, at := ~np.isnan(sample.raw[place])]
            due = (seen @ np.linalg.solve(ridged[np.ix_(at, at)], seen) + 1e-3) / at.mean()
            table[row] = mean + centred[row] * np.sqrt(due / squares[row])
    table[rows] = np.where(np.isnan(sample.raw[places]), np.nan, table[rows])
    return np.asarray(table)


def _audit_pooled(audit: Audit, sample: Sample, rows: Mask) -> None:
    """A group's rows must have been given the common margins. R draws gaps and levels again."""
    ordinal = sample.ordinal
    if audit.model.estimator.reads_levels:
        audit.expect("pooled", sample.raw, 0, found=audit.fit.pooled[rows])
        return
    given, found = pd.DataFrame(sample.raw), pd.DataFrame(audit.fit.pooled[rows])
    audit.require("pooled", found.notna().all(axis=None), "have gaps")
    found = found.where(given.notna())
    if sample.kind in ("kendall", "spearman") or sample.options["transform"]:
        due = (2 * given.rank() - 1) / (2 * given.count())
    else:
        known = 0.0 if sample.known_mean is None else sample.known_mean
        due = given - (given.mean() if sample.known_mean is None else known)
        if getattr(audit.model.estimator, "standardize", True) or ordinal.any():
            due /= (due**2).mean() ** 0.5
        due += known
    size = due.std().to_numpy()[~ordinal]
    audit.expect("pooled", due.to_numpy()[:, ~ordinal], 1e-7, size, found.to_numpy()[:, ~ordinal])
    for column in np.flatnonzero(ordinal):
        spans = found[column].groupby(given[column]).agg(["min", "max"]).to_numpy()
        audit.require("pooled", (np.diff(spans.ravel()) >= 0).all(), "reverse the order of levels")


def _audit_tables(audit: Audit) -> None:
    fit, place = audit.fit, pd.Index(audit.sample.names).get_indexer
    edges, nodes = fit.edges(), fit.nodes()
    at = place(edges["source"]), place(edges["target"])
    either = np.flatnonzero(np.triu(fit.first.adjacency | fit.second.adjacency))
    audit.expect("edges", either, found=np.sort(at[0] * audit.sample.p + at[1]))
    columns = [fit.first.graph.matrix(), fit.second.graph.matrix(), fit.difference]
    columns += [fit.edge_p_value, fit.adjusted_edge_p_value]
    audit.expect("edges", [each[at] for each in columns], 0, found=edges.iloc[:, 2:].to_numpy().T)
    audit.require("edges", edges["difference"].abs()[::-1].is_monotonic_increasing, "are unordered")
    at = place(nodes["node"]), pd.Index(fit.measures).get_indexer(nodes["measure"])
    audit.expect("nodes", fit.node_difference.size, found=len(set(zip(*at, strict=True))))
    columns = [fit.node_difference, fit.node_p_value, fit.adjusted_node_p_value]
    audit.expect("nodes", [each[at] for each in columns], 0, found=nodes.iloc[:, 2:].to_numpy().T)
    shown = fit.tables()
    audit.require("tables", shown["edges"].equals(edges) and shown["nodes"].equals(nodes), "differ")
