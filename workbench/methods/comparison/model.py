"""The network comparison test."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Literal, cast

import numpy as np
from scipy.special import logit

from workbench.arrays import Array, Indices, Matrix, Sparse, Vector, from_pairs
from workbench.core.estimator import Estimator, InnerEstimator, backend
from workbench.core.graph_fit import NetworkFit
from workbench.core.multiple_tests import adjusted
from workbench.core.node_groups import OptionalNodeGroups, group_codes
from workbench.core.result import NATIVE, OWN_SCRIPT
from workbench.data.base import Data
from workbench.data.grouped import Grouped, within_group
from workbench.data.tables import listed
from workbench.errors import InputError
from workbench.methods.centrality.in_r import SCRIPT, groups_for_r, networks_for_r
from workbench.methods.centrality.measures import measured_each, require_defined
from workbench.methods.centrality.model import Measures
from workbench.methods.comparison.partners import cases_of, in_pairs
from workbench.methods.comparison.places import permuted
from workbench.methods.comparison.pooling import (
    is_read_by_ranks,
    log_odds_of_second,
    pooled_rows,
    rescales,
)
from workbench.methods.comparison.result import ComparisonFit
from workbench.methods.graphical_lasso.model import GraphicalLasso
from workbench.methods.uncertainty.refits import (
    Refits,
    as_row,
    network_by,
    refitted,
    require_repeatable_in_r,
    seeded,
)
from workbench.runtime.memory import require_memory
from workbench.runtime.r_random import RRandom
from workbench.runtime.settings import CountFromTwo

# A permuted value that falls short of the observed one by rounding alone is as large.
_ROUNDING = 1e-9
_UNEQUAL = 1.5


@dataclass(frozen=True, repr=False)
class NetworkComparison(Estimator[ComparisonFit]):
    """Permutation test of whether two groups have the same network.

    It tests the largest difference in an edge, the difference in global strength, each edge, and
    each node's centrality (van Borkulo et al. 2023). Every permutation fits both groups again,
    tuning included. The groups are first given the same margins, and each keeps its own gaps and
    heavy tails, so that none of these counts as a difference in networks. Categories and counts
    cannot be rescaled, so their rows are permuted with odds that keep each group's margins.

    Parameters
    ----------
    estimator : Estimator
        The estimator of each group's network.
    permutations : int
        The number of random permutations.
    paired : bool
        Whether each row has a partner in the other group, with which it is then swapped. Partners
        have the same label or `subject`, or else the same place in their groups.
    adjust : {"max", "holm", "bonferroni", "bh", "by", "none"}
        The adjustment of the edges' and the nodes' p-values for their number. "max" refers each to
        the largest permuted difference (Westfall and Young 1993). "bh" and "by" control the false
        discovery rate.
    measures : sequence of str
        The centrality measures to compare at each node, named as in `Centrality`.
    groups : mapping or sequence, optional
        Each variable's group, for the bridge measures. These are not the two groups of rows.
    """

    joins_groups = True
    backend_aliases: ClassVar[Mapping[str, str]] = {"qgraph": OWN_SCRIPT}

    estimator: InnerEstimator = GraphicalLasso()
    _: KW_ONLY
    permutations: CountFromTwo = 999
    paired: bool = False
    adjust: Literal["max", "holm", "bonferroni", "bh", "by", "none"] = "max"
    measures: Measures = ("strength", "expected_influence")
    groups: OptionalNodeGroups = None

    @property
    def is_random(self) -> bool:
        return True

    def as_input(self, data: object) -> Data:
        read = super().as_input(data)
        two = isinstance(read, Grouped) and len(read.labels) == 2
        return in_pairs(cast(Grouped, read)) if self.paired and two else read

    def splits(self, data: Grouped, stream: RRandom) -> list[Indices]:
        """For each permutation, the rows of the first group and then those of the second."""
        first, second = (np.flatnonzero(data.codes == code) for code in (0, 1))
        cases, found = cases_of(data), list[Indices]()
        count, in_first = cases.max() + 1, len(set(cases[first]))
        odds = log_odds_of_second(data) if self.estimator.reads_levels else np.zeros(data.n)
        for _ in range(self.permutations):
            if self.paired:
                swapped = logit(stream.runif(len(first))) < odds[first] - odds[second]
                found += [np.where(swapped, second, first), np.where(swapped, first, second)]
            else:
                # This is Pareto sampling (Rosén 1997), which with even odds is a plain permutation.
                keys = logit(stream.runif(count)) + np.bincount(cases, odds)
                ranks = np.argsort(np.argsort(keys, kind="stable"))[cases]
                found += [np.flatnonzero(ranks < in_first), np.flatnonzero(ranks >= in_first)]
        return found

    @backend(NATIVE)
    def _native(self, data: Data, seed: int) -> ComparisonFit:
        grouped, stream = self._two_groups(data), RRandom(seed)
        fits, codes = self._observed(grouped, seed, in_r=False)
        splits = self.splits(grouped, stream)
        pooled = grouped.pooled.raw
        if not self.estimator.reads_levels:
            pooled = pooled_rows(grouped, stream, rescale=rescales(self.estimator))
        refits = self._refitted(grouped, pooled, splits, seed, in_r=False)
        kept = refits.draws[np.repeat(refits.fitted.reshape(-1, 2).all(axis=1), 2)]
        return self._result(grouped, fits, pooled, refits, **self._tests(fits, kept, codes))

    @backend(OWN_SCRIPT)
    def _script(self, data: Data, seed: int) -> ComparisonFit:
        grouped = self._two_groups(data)
        require_repeatable_in_r(self.estimator)
        (fits, codes), rows = self._observed(grouped, seed, in_r=True), grouped.pooled
        own = np.vstack([sample.raw for sample in grouped.samples.values()])
        extra: dict[str, object] = {"cases": cases_of(grouped) + 1} if rows.adjustment else {}
        extra |= {"align": False} if self.estimator.reads_levels else {}
        drawn = SCRIPT.call(
            "permutations",
            rows=own[np.argsort(np.argsort(grouped.codes, kind="stable"))],
            second=grouped.codes == 1,
            count=self.permutations,
            paired=self.paired,
            seed=seed,
            by_ranks=is_read_by_ranks(rows),
            rescale=rescales(self.estimator) or rows.is_latent,
            known_mean=rows.known_mean,
            ordinal=rows.ordinal,
            correlations=[fit.data.correlation for fit in fits],
            **extra,
        )
        pooled, splits = drawn["pooled"], [split - 1 for split in drawn["splits"]]
        refits = self._refitted(grouped, pooled, splits, seed, in_r=True)
        answer = SCRIPT.call(
            "comparison",
            observed=[networks_for_r(data.p, as_row(fit.graph)) for fit in fits],
            draws=networks_for_r(data.p, refits.draws),
            fitted=refits.fitted,
            measures=self.measures,
            groups=groups_for_r(codes),
            adjust=self.adjust,
        )
        for name in ("structure", "structure_p_value", "strength_p_value"):
            answer[name] = answer[name].item()
        return self._result(grouped, fits, pooled, refits, **answer)

    def _two_groups(self, data: Data) -> Grouped:
        if not isinstance(data, Grouped):
            raise InputError("a comparison needs groups: pass wb.Grouped(table, by) or --groups")
        if len(data.labels) != 2:
            raise InputError(
                f"a comparison takes two groups, and there are {len(data.labels)}: "
                f"{listed(data.labels)}; keep the rows of two of them"
            )
        if data.subject is not None and not self.paired:
            raise InputError(
                f"{data.subject!r} pairs the rows, and a test that ignored that would be wrong: "
                "pass paired=True or --paired, or leave out the subject"
            )
        if data.p < 2:
            raise InputError("a comparison of networks needs at least 2 variables")
        if data.pooled.adjustment and not rescales(self.estimator):
            raise InputError("with within or covariates, a comparison needs standardize=True")
        needed = 12 * data.p**2 + self.permutations * (data.n + 20 * data.p)
        require_memory(needed, f"{self.permutations:,} permutations of {data.p:,} variables")
        return data

    def _observed(
        self, data: Grouped, seed: int, *, in_r: bool
    ) -> tuple[list[NetworkFit], Indices | None]:
        fits, codes = [], group_codes(data.names, self.groups)
        for label, sample in data.samples.items():
            with within_group(label):
                fits.append(network_by(self.estimator, sample, seed, in_r=in_r))
        require_defined(self.measures, fits[0].graph, codes)
        return fits, codes

    def _refitted(
        self, data: Grouped, pooled: Matrix, splits: list[Indices], seed: int, *, in_r: bool
    ) -> Refits:
        source, rows = permuted(data, self.estimator, pooled, splits)
        refits = refitted(self.estimator, source, seeded(rows, seed), "permuted groups", in_r=in_r)
        if not refits.fitted.reshape(-1, 2).all(axis=1).any():
            raise InputError(f"no permutation could be fitted: {refits.first_failure}")
        return refits

    def _tests(
        self, fits: list[NetworkFit], draws: Sparse, codes: Indices | None
    ) -> dict[str, Any]:
        p, observed = fits[0].data.p, [as_row(fit.graph) for fit in fits]
        difference = fits[0].graph.matrix() - fits[1].graph.matrix()
        pairs, gaps = np.triu_indices(p, 1), abs(draws[::2] - draws[1::2])
        sizes, largest = np.abs(difference), gaps.max(axis=1).toarray().ravel()
        reached = gaps.indices[gaps.data >= sizes.ravel()[gaps.indices] - _ROUNDING]
        counts = np.bincount(reached, minlength=p * p).reshape(p, p)
        edge = np.where(sizes > _ROUNDING, (1 + counts) / (1 + len(largest)), 1.0)[pairs]
        totals, strengths = abs(draws).sum(axis=1), np.array([abs(row).sum() for row in observed])
        null_strength = np.abs(totals[::2] - totals[1::2])

        def nodes(graphs: Sparse) -> Array:
            return np.nan_to_num(measured_each(p, graphs, self.measures, codes))

        apart, null = (nodes(observed[0]) - nodes(observed[1]))[0], nodes(draws)
        null = np.abs(null[::2] - null[1::2])
        node = (1 + (null >= np.abs(apart) - _ROUNDING).sum(axis=0)) / (1 + len(null))
        each = zip(node.T, np.abs(apart.T), null.max(axis=1).T, strict=True)
        return {
            "difference": difference,
            "structure": float(sizes.max()),
            "null_structure": largest,
            "structure_p_value": float(_p_values(sizes.max(), largest)),
            "global_strengths": strengths,
            "null_strength": null_strength,
            "strength_p_value": float(_p_values(np.ptp(strengths), null_strength)),
            "edge_p_value": from_pairs(p, pairs, edge, 1),
            "adjusted_edge_p_value": from_pairs(
                p, pairs, self._adjusted(edge, sizes[pairs], largest), 1
            ),
            "node_difference": apart,
            "node_p_value": node,
            "adjusted_node_p_value": np.column_stack([self._adjusted(*parts) for parts in each]),
        }

    def _adjusted(self, p_values: Vector, sizes: Vector, largest: Vector) -> Vector:
        if self.adjust == "max":
            return _p_values(sizes, largest)
        return adjusted(p_values, self.adjust)

    def _result(
        self, data: Grouped, fits: list[NetworkFit], pooled: Matrix, refits: Refits, **tests: Any
    ) -> ComparisonFit:
        done, pairs, notes = len(tests["null_structure"]), data.p * (data.p - 1) // 2, []
        for label, fit in zip(data.labels, fits, strict=True):
            notes += [f"In group {label!r}: {note}" for note in fit.all_notes]
        if dropped := data.pooled.dropped_rows:
            notes.append(f"Rows left out for missing values: {dropped}.")
        if done < self.permutations:
            notes.append(
                f"{self.permutations - done} of {self.permutations} permutations could not be "
                f"fitted, so the p-values rest on the others. In the first: {refits.first_failure}."
            )
        if 1 / (done + 1) > 0.05:
            notes.append(f"With {done} permutations no p-value can reach 0.05. Make 999 or more.")
        if not any(fit.edge_count for fit in fits):
            notes.append("Neither network has an edge, so the p-values of 1 say nothing.")
        if max(sizes := [fit.data.n or 0 for fit in fits]) > _UNEQUAL * min(sizes):
            notes.append(
                "A larger group tends to get more and stronger edges. The tests allow for that, "
                "but the pictures and the differences do not."
            )
        if self.adjust in ("holm", "bonferroni") and pairs / (done + 1) > 0.05:
            notes.append(
                f"With {done:,} permutations and {pairs:,} pairs, no adjusted p-value of an edge "
                f'can reach 0.05. Make at least {20 * pairs:,}, or choose adjust="max".'
            )
        return ComparisonFit(
            data=data,
            labels=data.labels,
            first=fits[0],
            second=fits[1],
            measures=self.measures,
            pooled=pooled,
            draws=refits.draws,
            fitted=refits.fitted,
            notes=tuple(notes),
            **tests,
        )


def _p_values(observed: Any, null: Vector) -> Vector:
    """The observed split counts as one of the permutations, which makes the test exact."""
    smaller = np.searchsorted(np.sort(null), observed - _ROUNDING)
    return np.asarray((1 + len(null) - smaller) / (1 + len(null)))
