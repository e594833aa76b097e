"""A rule's search for a setting, repeated: its grid, its curve, its choice and its end."""

import collections
import functools
import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from workbench.arrays import Indices, Mask, Matrix, Vector
from workbench.errors import ConvergenceError, InputError
from workbench.referee.audit import Audit, accuracy, kinds_of
from workbench.referee.correlations import judge_repair
from workbench.referee.criteria import chance_level, held_out_moments, penalty_units, shared_tails
from workbench.referee.draws import Stream
from workbench.referee.sample import Sample, group_samples
from workbench.referee.tuning import (
    resumed_choice,
    rightful_choice,
    rotated_products,
)

# The workbench's fits are the same ones again, so only their scoring is rounded differently.
_SAME_FITS = 1e-6
# Up to this many variables, a search has no excuse for leaving out any of its grid.
_SEARCHED_WHOLE = 50
# A larger search may end where an information criterion cannot improve while this share of the
# parameters stays, or where a held-out loss has risen this many times running.
_STAYING, _RISES = 0.9, 4
_SHORT = "stop short of the grid's end"


def audit_tuning(audit: Audit) -> None:
    if (tuning := getattr(audit.fit, "tuning", None)) is None:
        audit.due.setdefault("tuning", None)
        return
    audit.due["tuning"] = None
    for curve in (tuning, *tuning.others):
        _Curve(audit, curve).check()
    best = min(curve.values[curve.chosen] for curve in (tuning, *tuning.others))
    best += _SAME_FITS * abs(best)
    audit.require("tuning", tuning.values[tuning.chosen] <= best, "passes over a better curve")
    table = tuning.to_frame()[: len(tuning.values)]
    shown = table[[tuning.setting, tuning.criterion, "chosen"]].to_numpy(float).T
    for name in ("deviance", "parameters", "standard_error"):
        if (column := getattr(tuning, name)) is not None:
            audit.expect("tuning's table", column, 0, found=table[name.replace("_", " ")])
    marked = np.arange(len(table)) == tuning.chosen
    audit.expect("tuning's table", [tuning.penalties, tuning.values, marked], 0, found=shown)


def audit_later_grid(audit: Audit, name: str, largest: float, ceiling: float = math.inf) -> None:
    """A setting that is chosen together with the first has a curve for each value of its grid."""
    if (tuning := audit.fit.tuning) is not None and name in tuning.fixed:
        rule = getattr(audit.model, name)
        largest = min(largest, ceiling) if kinds_of(rule)[0] == "Automatic" else largest
        due = np.sort(rule.grid or largest * np.geomspace(rule.grid_ratio, 1, rule.grid_size))
        found = sorted(curve.fixed[name] for curve in (tuning, *tuning.others))
        audit.expect(f"grid of {name}", due, _SAME_FITS, due, found)


class _Curve:
    def __init__(self, audit: Audit, tuning: Any) -> None:
        self.audit, self.tuning, self.sample = audit, tuning, audit.sample
        self.rule, self.scoring = getattr(audit.model, tuning.setting), audit.scoring
        self.solver = audit.solver_of(audit.fit)
        self.units = penalty_units(audit.model, audit.sample)

    def check(self) -> None:
        rule, kind = self.rule, kinds_of(self.rule)[0]
        if kind == "Automatic":
            self._automatic()
        elif kind in ("EBIC", "BIC"):
            self._information(rule.gamma, kind)
        elif kind in ("CrossValidation", "RandomSplits"):
            self._held_out(kind)
        elif kind == "ChanceLevel":
            self._chance(rule.false_edges)
        elif kind in ("StARS", "RIC", "EdgeCount"):
            {"StARS": self._stars, "RIC": self._ric, "EdgeCount": self._edge_count}[kind]()
        else:
            self.audit.leave("tuning", f"the referee does not know the rule {kind}")

    def _expect(self, name: str, due: Any, tol: float = _SAME_FITS, size: Any = None) -> None:
        self.audit.expect(f"tuning.{name}", due, tol, size, getattr(self.tuning, name))

    def _least(self) -> None:
        tie = 1e-12 if self.scoring.split_loss else _SAME_FITS if self.scoring.ceiling else 0.0
        self._expect("chosen", rightful_choice(self.tuning.values, None, tie))

    def _fits(self, rows: Indices | None = None, grid: Any = None) -> Iterator[tuple[Any, Sample]]:
        """Each fit comes with the referee's reading of its rows, which it must have been given."""
        sample, grid = None, self.tuning.penalties if grid is None else np.array(grid)
        for fit in self.solver.along(rows, grid, self.tuning.fixed):
            if sample is None:
                data = getattr(fit.data, "pooled", fit.data)
                sample = self.sample if rows is None else self.sample.take(rows, data)
                given = data.covariance
                self.audit.expect("tuning's covariance", sample.covariance, _SAME_FITS, found=given)
                if (repair := fit.data.repair) is not None:
                    ruling = judge_repair(sample.estimated, sample.correlation, repair.floor, 1e-7)
                    self.audit.require("tuning", ruling.passed, "rests on a wrong repair")
            yield fit, sample

    def _stream(self) -> Stream:
        state = self.rule.random_state
        return Stream(state.words if state else self.audit.fit.provenance.seed)

    def _grids(self) -> list[Vector]:
        """The rule's grid, and then its longer ones. The values searched must be their start."""
        rule, found, scoring = self.rule, self.tuning.penalties, self.scoring
        whole = self.tuning.setting == "bandwidth"
        if rule.grid is not None or scoring.grid is not None:
            due = scoring.grid if rule.grid is None else sorted(set(rule.grid), reverse=not whole)
            due = np.array(due, float)
            self._expect("penalties", due[: len(found)], 1e-9)
            return [due]
        top = scoring.largest or (1.0 if scoring.largest == 0 else found[0])
        if scoring.ceiling and kinds_of(rule)[0] == "Automatic":
            top = min(top, scoring.ceiling(self.tuning.fixed))
        steps = rule.grid_size - 1
        tenfold = min(math.ceil(-steps / math.log10(rule.grid_ratio) - 1e-9), rule.grid_size)
        sizes = rule.grid_size + tenfold * np.arange(
            3 if scoring.extends and self.sample.p > 1 else 1
        )
        grids = [top * rule.grid_ratio ** (np.arange(size) / steps) for size in sizes]
        due = grids[-1][: len(found)]
        self._expect("penalties", due, max(_SAME_FITS, accuracy(self.sample.correlation)), due)
        usual = self.tuning.values[: rule.grid_size]
        needless = (
            len(found) > len(usual)
            and rightful_choice(usual, self.tuning.threshold) < len(usual) - 1
        )
        self.audit.require("tuning.penalties", not needless, "go past the grid's end for no reason")
        if scoring.largest is None and scoring.parameters:
            (fit, _), = self._fits(grid=found[:1] * (1 + 1e-4))  # fmt: skip
            self.audit.require("tuning.penalties", not scoring.parameters(fit), "start too low")
        return grids

    def _look_past(
        self,
        grids: list[Vector],
        last_value: Callable[[Vector], float],
        may_end: Callable[[list[float], Vector], bool],
    ) -> None:
        """Go on from where the search stopped, and require that the choice stays the same.

        `last_value` gives the criterion at the end of a path of penalties. The referee itself stops
        at the end of a grid unless the choice lies there, where there is no estimate any more, or
        in a large search where `may_end` holds of the values so far.
        """
        audit, values = self.audit, self.tuning.values.tolist()
        if audit.flaws:
            return
        large = self.sample.p > _SEARCHED_WHOLE and self.rule.grid is None
        choice = rightful_choice(self.tuning.values, self.tuning.threshold)
        for grid in grids:
            while len(values) < len(grid) and not (large and may_end(values, grid)):
                path = grid[: len(values) + 1]
                try:
                    values.append(last_value(path[-1:]))
                    # Rounding decides just where an estimate ceases to exist, so a small search is
                    # too short only if the rest of its grid has estimates all the way.
                    better = self._passes_over(choice, values)
                    if not better and (large or len(path) < len(grid)):
                        continue
                    # The search must also have been able to get there, and to end there.
                    last_value(path)
                    next(self._fits(grid=path[-1:]))
                except InputError:
                    return
                except ConvergenceError:
                    audit.leave("tuning", "the solver fails past the end of the search")
                    return
                missed = f"stop before {path[-1]:.4g}, which its {self.tuning.criterion} prefers"
                audit.require("tuning.penalties", False, missed if better else _SHORT)
                return
            if choice < len(grid) - 1:
                return

    def _passes_over(self, choice: int, values: list[float]) -> bool:
        """Whether the last of the values takes the choice away from that position."""
        if (threshold := self.tuning.threshold) is not None:
            return rightful_choice(np.array(values), threshold) != choice
        return values[-1] < values[choice] - _SAME_FITS * abs(values[choice])

    def _automatic(self) -> None:
        sample, model, gamma = self.sample, self.audit.model, self.rule.gamma
        if self.scoring.ceiling:
            grouped = hasattr(data := self.audit.fit.data, "pooled")
            samples = group_samples(data).values() if grouped else [sample]
            self._information(gamma, "EBIC", max(map(shared_tails, samples)) ** 1.25)
            return
        if not hasattr(self.audit.fit, "graph") or self.audit.fit.graph.kind == "marginal":
            plenty = sample.size >= 3 * sample.p
            self._information(*((0.0, "BIC") if plenty else (gamma, "EBIC")))
            return
        by_chance = sample.size <= sample.p or shared_tails(sample) > 1
        if getattr(model, "shape", "") == "adaptive":
            by_chance = False
        elif not by_chance:
            search = self.tuning
            if search.criterion != "EBIC":
                # The reason for setting EBIC aside rests on its own search being right.
                _Curve(self.audit, search := self.solver.by_ebic())._information(gamma, "EBIC")
            by_ebic = search.penalties[search.chosen]
            if by_ebic > (level := chance_level(sample, self.units)):
                counts = (next(self._fits(grid=[at]))[0].edge_count for at in (by_ebic, level))
                kept, clear = counts
                by_chance = clear >= 5 and kept < clear / 2
        if by_chance:
            self._chance(1.0)
        else:
            self._information(gamma, "EBIC")

    def _chance(self, false_edges: float) -> None:
        self._expect("criterion", "chance correlation")
        self._expect("penalties", [chance_level(self.sample, self.units, false_edges)])

    def _information(self, gamma: float, name: str, dearer: float = 1.0) -> None:
        scoring, sample = self.scoring, self.sample
        self._expect("criterion", name)
        if scoring.deviance is None or scoring.parameters is None or self.audit.flaws:
            self.audit.leave("tuning", "the referee has no likelihood for this estimator")
            return
        grids = self._grids()
        if self.rule.threshold:
            due = math.log(max(sample.p * (sample.p - 1) / 2, 1)) / sample.size**0.5
            self.audit.expect("cutoff", due, found=self.tuning.fixed.get("cutoff"))
        scored = [(scoring.deviance(*each), scoring.parameters(each[0])) for each in self._fits()]
        deviance, parameters = map(np.array, zip(*scored, strict=True))
        price = dearer * (math.log(sample.size) + 2 * gamma * scoring.log_candidates)
        size = np.abs(np.nan_to_num(deviance, posinf=0)) + sample.size
        self._expect("parameters", parameters)
        self._expect("deviance", deviance, size=size)
        self._expect("values", deviance + price * parameters, size=size)
        self._least()
        counts = [parameters[-1]]

        def last_value(path: Vector) -> float:
            assert scoring.deviance is not None
            assert scoring.parameters is not None
            ((fit, whole),) = collections.deque(self._fits(grid=path), maxlen=1)
            if scoring.is_saturated(fit):
                raise InputError("the criterion does not exist for so dense a fit")
            counts.append(scoring.parameters(fit))
            return float(scoring.deviance(fit, whole) + price * counts[-1])

        def hopeless(values: list[float], grid: Vector) -> bool:
            return bool(least_deviance(grid[-1]) + price * _STAYING * counts[-1] > min(values))

        # A longer grid is of no use if the likelihood is unbounded, or if every pair has entered.
        useless = sample.size <= sample.p or parameters[-1] >= math.comb(sample.p, 2)
        least_deviance = functools.cache(scoring.least_deviance)
        self._look_past(grids[:1] if useless else grids, last_value, hopeless)

    def _held_out(self, kind: str) -> None:
        scoring, sample, rule = self.scoring, self.sample, self.rule
        self._least()
        if not (scoring.loss or scoring.split_loss or scoring.grouped_loss):
            self.audit.leave(
                "tuning", "its held-out density is a simulation that R does not repeat"
            )
            return
        grids = self._grids()
        assert sample.raw is not None
        every, stream = np.arange(n := sample.case_count), self._stream()
        if kind == "CrossValidation":
            fold = (every % rule.folds)[stream.sample(n) - 1]
            tests = [fold == number for number in range(rule.folds)]
        else:
            share = rule.training or scoring.training_share or 1 - 1 / math.log(n)
            size = min(max(math.floor(n * share), 2), n - 2)
            tests = [~np.isin(every + 1, stream.sample(n, size)) for _ in range(rule.replicates)]
        tests = [test[sample.cases] for test in tests]
        if scoring.split_loss:
            rows = sample.standardized * self.units
            # With no solver to share the work, a few points of the curve stand for the rest.
            last = len(self.tuning.values) - 1
            places = sorted({0, self.tuning.chosen, last // 3, 2 * last // 3, last})
            values = [
                np.mean([scoring.split_loss(at, rows[~test], rows[test]) for test in tests])
                for at in self.tuning.penalties[places]
            ]
            found = self.tuning.values[places]
            self.audit.expect("tuning.values", np.array(values), _SAME_FITS, found=found)
            self.audit.require("tuning.penalties", last + 1 == len(grids[0]), _SHORT)
            return
        tests = [test for test in tests if _varies(sample.raw[~test])]
        losses, sizes = np.array([self._losses(test) for test in tests]), np.sum(tests, axis=1)
        values = sizes @ losses / sizes.sum()
        size = (np.abs(values) + 1e-3 * np.abs(values).min()) * (1 + 1e-4 * np.abs(values))
        self._expect("values", values, size=size)
        if kind == "CrossValidation":
            spread = sizes @ (losses - values) ** 2 / sizes.sum()
            self._expect("standard_error", np.sqrt(spread / (len(tests) - 1)), size=size)

        def last_value(path: Vector) -> float:
            return float(np.average([self._losses(t, path)[-1] for t in tests], weights=sizes))

        def rising(values: list[float], _: Vector) -> bool:
            last = values[-_RISES - 1 :]
            return len(last) > _RISES and all(a < b for a, b in itertools.pairwise(last))

        self._look_past(grids, last_value, rising)

    def _losses(self, test: Mask, grid: Any = None) -> list[float]:
        sample, loss, found, moments = self.sample, self.scoring.loss, [], None
        if grouped := self.scoring.grouped_loss:
            return [grouped(fit, test) for fit, _ in self._fits(np.flatnonzero(~test), grid)]
        assert loss is not None
        for fit, training in self._fits(np.flatnonzero(~test), grid):
            if moments is None:
                moments = held_out_moments(sample, training, test)
            found.append(loss(fit, training, moments))
        return found

    def _stars(self) -> None:
        rule, sample, tuning = self.rule, self.sample, self.tuning
        assert sample.raw is not None
        grids = self._grids()
        n, stream = sample.case_count, self._stream()
        size = math.floor(n * (rule.subsample or (0.8 if n <= 144 else 10 * math.sqrt(n) / n)))
        drawn = [sample.rows_of(stream.sample(n, size) - 1) for _ in range(rule.replicates)]
        usable = [rows for rows in drawn if _varies(sample.raw[rows])]
        values = self._instability(usable, tuning.penalties)
        # A large search goes in stages, whose fresh starts can tip an edge that is on the line.
        self._expect("values", values, 1e-2 if sample.p > _SEARCHED_WHOLE else 1e-9, values + 1e-6)
        self._expect("threshold", rule.threshold)
        due = rightful_choice(tuning.values, rule.threshold)
        if not rule.first_crossing and sample.p <= _SEARCHED_WHOLE:
            level = chance_level(sample, self.units)
            due = max(due, resumed_choice(tuning.penalties, tuning.values, rule.threshold, level))
        self._expect("chosen", due)
        self._look_past(
            grids,
            lambda path: self._instability(usable, path)[-1].item(),
            lambda values, _: max(values) >= rule.threshold,
        )

    def _instability(self, subsamples: list[Indices], grid: Any) -> Vector:
        p = self.sample.p
        counts = np.zeros((len(grid), p**2), np.uint16)
        for rows in subsamples:
            for at, (fit, _) in enumerate(self._fits(rows, grid)):
                counts[at] += np.triu(fit.adjacency).ravel()
        shares = (row[row > 0] / len(subsamples) for row in counts)
        return np.array([4 * np.sum(s * (1 - s)) / max(p * (p - 1) / 2, 1) for s in shares])

    def _ric(self) -> None:
        n, count = len(rows := self.sample.standardized * self.units), self.rule.replicates
        shifts = self._stream().sample(n, count) if n > count else np.arange(1, n + 1)
        self._expect("rotations", shifts)
        due = np.array([max(rotated_products(rows, shift)) for shift in shifts.tolist()])
        self._expect("penalties", due)
        self._expect("values", due)
        self._least()

    def _edge_count(self) -> None:
        counts = np.array([np.triu(fit.adjacency).sum() for fit, _ in self._fits()])
        misses = np.abs(counts - self.rule.edges)
        self._expect("values", misses * 1.0)
        self._least()
        close = misses.min() <= 0.02 * self.rule.edges
        grid, too_few = self.tuning.penalties, counts < self.rule.edges
        # Otherwise the count must jump past the target between two penalties that are nearly equal.
        low = grid[~too_few].max(initial=1e-4 * (self.scoring.largest or grid.max()))
        high = grid[too_few].min(initial=self.scoring.largest or grid.max())
        self.audit.require(
            "tuning.penalties", close or high <= 1.2 * low, "stop short of the count"
        )


def _varies(rows: Matrix) -> bool:
    return all(len(np.unique(column[~np.isnan(column)])) > 1 for column in rows.T)
