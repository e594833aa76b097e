"""Centralities from their definitions, on a dense matrix of weights or on a stack of them."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from workbench.arrays import Array, Indices, Sparse
from workbench.referee.audit import Audit, audits
from workbench.referee.defaults import declare_defaults
from workbench.referee.derived import audit_table, partial_correlations
from workbench.referee.sample import Sample, unit_diagonal
from workbench.referee.uncertainty import percentile

declare_defaults("Centrality", estimator="GraphicalLasso()")

BY_PATHS = ("closeness", "betweenness")
BRIDGES = tuple(f"bridge_{name}" for name in ("strength", "expected_influence", *BY_PATHS))
# R refits every resample. The referee redoes these few, to see that each is what it claims to be.
REDONE = 4
_CELLS_IN_A_STACK = 2**16


def weights_of(draws: Sparse, p: int) -> Iterator[Array]:
    """The rows of `draws` as symmetric matrices, in stacks that each hold an even number."""
    draws.check_format()
    step = 2 * (_CELLS_IN_A_STACK // (2 * p * p) + 1)
    for first in range(0, draws.shape[0], step):
        rows = draws[first : first + step].toarray()
        upper = rows.reshape(len(rows), p, p)
        yield 1.0 * (upper + upper.mT)


def groups_of(model: Any, names: Sequence[str]) -> Array | None:
    if model.groups is None:
        return None
    given = dict(model.groups) if model.groups.by_name else None
    return np.array([*(model.groups if given is None else map(given.get, names))], object)


@np.errstate(divide="ignore", invalid="ignore")
def centralities(weights: Array, measures: Sequence[str], groups: Array | None) -> Array:
    """As (node, measure), or for a stack of networks as (network, node, measure)."""
    found = {
        "degree": 1.0 * np.count_nonzero(weights, axis=-1),
        "strength": np.abs(weights).sum(axis=-1),
        "expected_influence": weights.sum(axis=-1),
    }
    if set(BY_PATHS) & set(measures):
        distance, ways = _geodesics(weights)
        reached = np.isfinite(distance)
        in_largest = reached.sum(axis=-1, keepdims=True).argmax(axis=-2, keepdims=True)
        inside = np.take_along_axis(reached, in_largest, axis=-2)[..., 0, :]
        total = np.where(inside, distance.sum(axis=-1, where=reached), np.nan)
        found["closeness"] = np.where(found["degree"].any(axis=-1, keepdims=True), 1 / total, 0)
        found["betweenness"] = _passing(distance, ways, 1 / np.maximum(ways, 1))
    if groups is not None:
        placed = np.array([group is not None for group in groups])
        across = (groups[:, None] != groups) & placed & placed[:, None]
        distance, ways = _geodesics(np.maximum(weights, 0))
        reached = across & np.isfinite(distance)
        count, total = reached.sum(axis=-1), distance.sum(axis=-1, where=reached)
        bridges = (
            np.abs(weights * across).sum(axis=-1),
            (weights * across).sum(axis=-1),
            np.where(count, count / total, 0),
            _passing(distance, ways, across),
        )
        found |= dict(zip(BRIDGES, np.where(placed, bridges, np.nan), strict=True))
    if "predictability" in measures:
        unit = np.eye(weights.shape[-1])
        definite = np.linalg.eigvalsh(unit - weights)[..., :1] > 0
        precision = np.where(definite[..., None], unit - weights, unit)
        inflation = np.einsum("...ii,...ii->...i", precision, np.linalg.inv(precision))
        found["predictability"] = np.where(definite, 1 - 1 / inflation, np.nan)
    return np.stack([found[name] for name in measures], axis=-1)


def _geodesics(weights: Array) -> tuple[Array, Array]:
    """The length and the number of the shortest paths of each pair, by Floyd and Warshall."""
    distance, ways = 1 / np.abs(weights), 1.0 * (weights != 0)
    nodes = np.arange(weights.shape[-1])
    for node in nodes:
        detour = distance[..., node, None] + distance[..., None, node, :]
        routes = ways[..., node, None] * ways[..., None, node, :]
        detour[..., nodes, nodes] = np.inf
        ways = ways * _as_short(distance, detour) + routes * _as_short(detour, distance)
        ways[..., nodes, nodes] = 0
        distance = np.minimum(distance, detour)
    distance[..., nodes, nodes] = 0
    return distance, ways


def _as_short(length: Array, other: Array) -> Array:
    return length <= other * (1 + 1e-10)


def _passing(distance: Array, ways: Array, worth: Array) -> Array:
    """For each node, the shortest paths through it, each at its pair's `worth`."""
    worth, totals = np.triu(worth, 1), []
    for node in range(distance.shape[-1]):
        row, count = distance[..., None, node, :], ways[..., None, node, :]
        totals.append(count @ (worth * _as_short(row.mT + row, distance)) @ count.mT)
    return np.concatenate(totals, axis=-1)[..., 0, :]


def due_centrality(fit: Any, model: Any) -> dict[str, Array]:
    groups, measures = groups_of(model, fit.names), fit.measures
    due = {"centrality": centralities(fit.estimate.graph.matrix(), measures, groups)}
    if fit.draws is None:
        return due
    each = np.vstack([centralities(w, measures, groups) for w in weights_of(fit.draws, fit.data.p)])
    each[np.isnan(each) & (np.array(measures) == "closeness")] = 0
    unknown = np.where(np.isnan(each).any(axis=0), np.nan, 0)
    lower, upper = (percentile(each, (1 + side * model.level) / 2) + unknown for side in (-1, 1))
    return due | {"resampled": each, "lower": lower, "upper": upper}


def expect_all(audit: Audit, due: dict[str, Array]) -> None:
    for name, values in due.items():
        audit.expect(name, values, size=np.maximum(np.abs(values), 1))


def expect_refit(
    audit: Audit, sample: Sample, rows: Indices, place: int, model: Any, **options: Any
) -> None:
    """The row `place` of the draws must be the network of these `rows` of `sample`."""
    fit = audit.fit
    solver = audit.solver_of(fit if not options else fit.replaced(**options))
    refit = solver.refit(model, rows, fit.provenance.seed ^ (place + 1))
    audit.expect("fitted", refit is not None, found=fit.fitted[place])
    if refit is not None:
        own = sample.take(rows, refit.data).covariance
        audit.expect("resample", own, 1e-6, found=refit.data.covariance)
        drawn = next(weights_of(fit.draws[[place]], sample.p))[0]
        audit.expect("draws", refit.graph.matrix(), 1e-5, 1, drawn)


@audits("Centrality")
def _centrality(audit: Audit) -> None:
    sample, model, fit = audit.sample, audit.model, audit.fit
    audit.within("estimate", fit.estimate, sample, model.estimator)
    usual = ["degree", "strength", "expected_influence", *BY_PATHS]
    usual += BRIDGES * (model.groups is not None)
    usual += ["predictability"] * (fit.estimate.graph.strength_name == "partial_correlation")
    measures = audit.expect("measures", model.measures or usual)
    audit.expect("level", model.level)
    _audit_draws(audit)
    if audit.flaws:
        return
    expect_all(audit, due := due_centrality(fit, model))
    audit.labels |= dict.fromkeys(fit.quantity_names, (sample.names, measures))
    ends = {"": "centrality"} | ({"_lower": "lower", "_upper": "upper"} if "lower" in due else {})
    columns = [measure + end for measure in measures for end in ends]
    values = np.stack([getattr(fit, name) for name in ends.values()], axis=2)
    audit_table(audit, "table", fit.table(), values, sample.names, columns)
    main = measures.index("strength") if "strength" in measures else 0
    hubs, strongest = fit.hubs(), np.sort(-fit.centrality[:, main])[:10]
    audit.expect("hubs", -strongest, found=hubs[measures[main]].to_numpy())
    audit.require("hubs", hubs.equals(fit.table().loc[hubs.index]), "are not rows of its table")
    audit.require("tables", fit.tables()["edges"].equals(fit.estimate.edges()), "hold other edges")
    if fit.draws is None:
        audit.leave("differences", "there are no resamples to test them on")
        return
    nodes = zip(fit.centrality[:, main], fit.resampled[:, :, main].T, strict=True)
    _audit_differences(audit, measures[main], dict(zip(sample.names, nodes, strict=True)))
    edges, place = {}, {name: at for at, name in enumerate(sample.names)}
    for source, target, strength in fit.estimate.edges().iloc[:100, :3].to_numpy():
        drawn = fit.draws[:, [place[source] * sample.p + place[target]]].toarray().ravel()
        edges[f"{source} – {target}"] = strength, drawn
    _audit_differences(audit, "edge", edges)


def _audit_draws(audit: Audit) -> None:
    estimate, draws, p = audit.fit.estimate, audit.solved("draws"), audit.sample.p
    if not hasattr(estimate, "run"):
        own = getattr(estimate, "draws", None)
        same = draws is None if own is None else draws is not None and not (draws != own).nnz
        audit.require("draws", same, "are not the resamples of its estimate")
        return

    def states(name: str) -> Array:
        every = np.concatenate(estimate.draws(name))
        return every[:: math.ceil(len(every) / 1000)]

    kind = estimate.graph.strength_name
    joined = states("adjacency") if estimate.selects_graph else estimate.adjacency
    strengths: Any = 1.0
    if kind == "partial_correlation":
        strengths = np.array([*map(partial_correlations, states("precision"))])
    elif kind == "correlation":
        strengths = np.array([*map(unit_diagonal, states("covariance"))])
    due = strengths * joined * (1 - np.eye(p))
    audit.expect("posterior draws", due, size=1, found=np.vstack([*weights_of(draws, p)]))


def _audit_differences(
    audit: Audit, measure: str, compared: dict[str, tuple[float, Array]]
) -> None:
    table, level = audit.fit.differences(measure), audit.model.level
    ranked = sorted((value for value, _ in compared.values() if not np.isnan(value)), reverse=True)
    first, second = np.triu_indices(min(len(ranked), 100), 1)
    audit.require("differences", len(table) == len(first), "leave out some pairs")
    if audit.flaws or not len(table):
        return
    sides = [[compared[name] for name in table[end]] for end in ("first", "second")]
    (ours, our_draws), (theirs, their_draws) = (map(np.array, zip(*s, strict=True)) for s in sides)
    audit.expect("differences", np.take(ranked, [first, second]), size=1, found=[ours, theirs])
    gaps = np.sort(our_draws - their_draws, axis=1)
    count = gaps.shape[1]
    # Type 6 puts the k-th of B values at the chance k / (B + 1).
    places = np.clip(np.array([1 - level, 1 + level]) / 2 * (count + 1) - 1, 0, count - 1)
    lower, upper = (percentile(gaps.T, place / (count - 1)) for place in places)
    due = np.column_stack([ours - theirs, lower, upper])
    shown = table[["difference", "lower", "upper"]].to_numpy()
    audit.expect("differences", due, size=np.maximum(np.abs(due), 1), found=shown)
    unclear = (np.abs(due[:, 1:]) < 1e-9).any(axis=1) & (due[:, 1:] != 0).all(axis=1)
    differs = np.where(unclear, table["differs"], lower * upper > 0)
    audit.expect("differences", differs, found=table["differs"].to_numpy())
    audit.require("tables", audit.fit.tables()[f"differences_{measure}"].equals(table), "differ")
