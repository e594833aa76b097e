"""Where each script drew its own random numbers, the port is given R's."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np

from workbench.arrays import Array
from workbench.checking.values.labels import plain
from workbench.checking.values.tolerance import Tolerance
from workbench.checking.values.tree import FITTED, OPTIONAL, Route, Value
from workbench.scripts.diff.matching import Matching
from workbench.scripts.diff.tolerance import TIGHT
from workbench.scripts.running.observer import Patches
from workbench.scripts.running.run import DIGEST, DREW, Step, reach

FEWEST_DRAWS = 50
_MOST_ROWS, _MOST_COLUMNS, _MOST_SITES = 20_000, 10, 40
_FALSE_ALARMS = 1e-4
# Where nothing is shown, a port may draw so many rows of independent columns to stand in for R's.
_STAND_IN = 500

# An array that a statement assigns in each of its passes.
Series = list[tuple[Step, Route, Array]]


@dataclass(frozen=True, eq=False)
class Handover:
    """R's values for the arrays of one statement of the port. The lower its cost, the likelier."""

    cost: float
    ours: tuple[Series, ...]
    theirs: tuple[Series, ...]
    used: frozenset[object]

    @property
    def patches(self) -> Patches:
        found: Patches = {}
        for own, others in zip(self.ours, self.theirs, strict=True):
            for (step, route, _), (_, _, entries) in zip(own, others, strict=True):
                found.setdefault(step.key, {})[route] = entries
        return found

    @property
    def step(self) -> Step:
        return self.ours[0][0][0]

    @property
    def r_step(self) -> Step:
        return self.theirs[0][0][0]

    @cached_property
    def is_unlike(self) -> bool:
        shows = any(step.is_shown for step in reach([self.r_step], "children"))
        return any(
            differ_in_distribution(own, others, jointly=shows or len(own) > _STAND_IN)
            for own, others in self._samples()
        )

    def _samples(self) -> Iterator[tuple[Array, Array]]:
        """Each side's own draws, with a row for each draw."""
        for sides in zip(self.ours, self.theirs, strict=True):
            own, others = ([np.atleast_1d(a) for _, _, a in series] for series in sides)
            if len({a.shape[1:] for a in own}) == 1 and own[0].ndim < 3:
                yield np.concatenate(own), np.concatenate(others)


def options(matching: Matching, used: frozenset[object], *, freely: bool) -> list[list[Handover]]:
    """For each statement of the port that drew, the ways to give it R's draws, the likeliest first.

    One of the two values must be a draw itself. Handing over what is computed from draws on both
    sides would hide that computation, so it is done only `freely`, where nothing else will do.
    """
    own = matching.own_draws
    sites = _sites(
        step for step in matching.port.run.steps if step in own and step not in matching.port.solved
    )
    r_sites = _sites(
        s for s in matching.r.run.steps if s in matching.r.random and s not in matching.r.solved
    )
    # Draws are likeliest to answer to each other in the order in which they are made.
    r_ranks = np.cumsum([_draws(site) for site in r_sites.values()]) - 1
    found = []
    roots = [site for site in sites.values() if _draws(site)]
    for rank, root in enumerate(site for site in roots if freely or not _encloses(site, roots)):
        later = set(reach([root[0][0][0]], "children"))
        made = [site for site in sites.values() if site[0][0][0] in later and not _draws(site)]
        made = [site for site in made if freely or not _mixes_draws(site)]
        ways = [
            Handover(
                way.cost + 0.05 * abs(rank - r_rank) + 0.01 * depth, way.ours, way.theirs, way.used
            )
            for depth, site in enumerate([root, *made[:_MOST_SITES]])
            for r_rank, r_site in zip(r_ranks[:_MOST_SITES], r_sites.values(), strict=False)
            if freely or _draws(site) or _draws(r_site)
            for way in _ways(site, r_site)
            if not way.used & used
        ]
        found.append(sorted(ways, key=lambda way: way.cost))
    return found


def later_replicates(matching: Matching) -> Patches:
    """R's replicates for the port's, where the two are equal in every pass that ran on R's draws.

    Only so many of a long simulation's draws are kept, and the port makes the rest itself.
    """
    found: Patches = {}
    kept = [p for p in matching.r.everything if p.step in matching.r.random and p.step.final]
    for step, passes in matching.replicates.items():
        for ours in matching.port.pieces[step]:
            own = ours.entries
            alike = (p.entries for p in kept if p.entries.shape == own.shape)
            same = (a for a in alike if Tolerance(TIGHT).holds(own[:passes], a[:passes]))
            if len(own) > passes and (theirs := next(same, None)) is not None:
                found.setdefault(step.key, {})[ours.route] = theirs
    return found


def differ_in_distribution(ours: Array, theirs: Array, *, jointly: bool) -> bool:
    """Rank-sum tests of two samples' columns and their squares, and `jointly` of their products.

    A series in which each value follows the last is no sample, and is not tested.
    """
    count = min(len(ours), len(theirs), _MOST_ROWS)
    if count < 20 or ours.shape[1:] != theirs.shape[1:]:
        return False
    both = np.concatenate([ours[:count], theirs[:count]]).reshape(2 * count, -1)[:, :_MOST_COLUMNS]
    both = both[:, np.isfinite(both).all(0)]
    both = both[:, [_is_sample(c[:count]) and _is_sample(c[count:]) for c in both.T]]
    if not both.size:
        return False
    centred = both - np.median(both, axis=0)
    i, j = np.triu_indices(both.shape[1]) if jointly else np.diag_indices(both.shape[1])
    features = np.column_stack([both, centred[:, i] * centred[:, j]]).T
    sums = [
        sum(np.searchsorted(np.sort(f), f[:count], side).sum() for side in ("left", "right"))
        for f in features
    ]
    z = (np.array(sums) / 2 - count**2) / (count * np.sqrt((2 * count + 1) / 12))
    return bool(2 * NormalDist().cdf(-np.abs(z).max()) * len(z) < _FALSE_ALARMS)


def _is_sample(column: Array) -> bool:
    centred = column - column.mean()
    return bool(abs(centred[1:] @ centred[:-1]) <= 4 / np.sqrt(len(column)) * (centred @ centred))


def _sites(steps: Iterator[Step]) -> dict[object, list[Series]]:
    """What each statement assigns is one site, and so is each call that draws inside one."""
    found: dict[object, dict[object, Series]] = {}
    for step in (step for step in steps if step.how in ("assigned", "drawn")):
        site = step.statement, step.name if step.how == "drawn" else ""
        for route, leaf in step.value.leaves() if step.value else ():
            # A fit is no draw, but a simulation's list of data and truth is.
            if DIGEST not in leaf.traits and not _is_a_fit(step.value):
                series = found.setdefault(site, {}).setdefault((step.name, route), [])
                series.append((step, route, leaf.array))
    return {site: list(own.values()) for site, own in found.items()}


def _is_a_fit(value: Value | None) -> bool:
    parts = value.parts.values() if value and FITTED in value.traits else ()
    return any(OPTIONAL not in part.traits for part in parts)


def _draws(site: list[Series]) -> bool:
    return DREW in site[0][0][0].traits


def _encloses(site: list[Series], others: list[list[Series]]) -> bool:
    """Whether it is a loop around other draws, whose passes went on after they were followed."""
    loop, *inner = (own[0][0][0].statement for own in (site, *others))
    lines = range(loop.place.line + 1, loop.last_line + 1)
    return any(own.place.cell == loop.place.cell and own.place.line in lines for own in inner)


def _unlike_names(ours: Series, theirs: Series) -> float:
    """What two names cost. A draw inside a statement has none."""
    firsts = ours[0], theirs[0]
    if any(step.how == "drawn" for step, _, _ in firsts):
        return 0.4
    names = {plain(str(route[-1]) if route else step.name) for step, route, _ in firsts}
    return 2.0 * (len(names) > 1)


def _mixes_draws(site: list[Series]) -> bool:
    """Whether its statement has several draws, for no one of which its value can stand."""
    return sum(parent.how == "drawn" for parent in site[0][0][0].parents) > 1


def _ways(site: list[Series], r_site: list[Series]) -> Iterator[Handover]:
    """Each array of the port's statement takes one of R's, or one column of it."""
    split = [
        [(step, (*route, column), a[:, column]) for step, route, a in series]
        for series in r_site
        if all(a.ndim == 2 for _, _, a in series)
        for column in range(min(min(a.shape[1] for _, _, a in series), _MOST_COLUMNS))
    ]
    for variant in range(3):
        ours, theirs, used, costs = [], [], set[object](), []
        for series in site:
            fits = [
                (cost + _unlike_names(series, other), own, others, key)
                for other in (*r_site, *split)
                if (key := (other[0][0].statement.id, other[0][0].name, other[0][1])) not in used
                for cost, own, others in list(_fitted(series, other))[variant : variant + 1]
            ]
            if fits:
                cost, own, others, key = min(fits, key=lambda fit: round(fit[0]))
                ours.append(own)
                theirs.append(others)
                used.add(key)
                costs.append(cost)
        if ours:
            cost = float(np.mean(costs)) + (not (_draws(site) and _draws(r_site)))
            yield Handover(cost + 0.7 * variant, tuple(ours), tuple(theirs), frozenset(used))


def _fitted(ours: Series, theirs: Series) -> Iterator[tuple[float, Series, Series]]:
    """R's arrays in the port's form. Positions may count from 0, and a side may draw once more."""
    extra = len(ours) - len(theirs)
    if extra > 2 or (extra and min(len(ours), len(theirs)) < 2) or -extra > len(ours):
        return
    aligned = [(ours[: len(theirs)], theirs[: len(ours)])]
    aligned += [(ours[-len(theirs) :], theirs[-len(ours) :])] if extra else []
    for own, others in aligned[::-1] if extra > 0 else aligned:
        forms = (_formed(a, b) for (_, _, a), (_, _, b) in zip(own, others, strict=True))
        if len(formed := [form for form in forms if form is not None]) < len(own):
            return
        first, second = (
            np.concatenate([np.ravel(a) for a in x[:200]]) for x in ([a for *_, a in own], formed)
        )
        whole = [np.array_equal(side, side.round(), equal_nan=True) for side in (first, second)]
        if whole[0] != whole[1] or first.dtype.kind == "c":
            return
        shifts = [0]
        if whole[0] and second.min() >= 1:
            shifts = [1, 0] if first.min() == 0 or first.max() < second.max() else [0, 1]
        spread = [np.nanstd(side) + 1e-300 for side in (first, second)]
        apart = abs(np.nanmean(first) - np.nanmean(second)) / max(spread) + abs(
            np.log(spread[0] / spread[1])
        )
        cost = min(max(apart - 3 / np.sqrt(first.size), 0) * 4, 4) + 0.5 * bool(extra)
        for shift in shifts:
            given = [
                (step, route, form - shift)
                for (step, route, _), form in zip(others, formed, strict=True)
            ]
            yield float(np.nan_to_num(cost, nan=4.5)), own, given


def _formed(ours: Array, theirs: Array) -> Array | None:
    squeezed = np.squeeze(theirs)
    forms = [squeezed, *([np.moveaxis(squeezed, -1, 0)] if squeezed.ndim > 1 else [])]
    for form in forms[::-1] if squeezed.ndim == 3 else forms:
        if form.shape == np.squeeze(ours).shape:
            return form.reshape(ours.shape)
    flat = min(squeezed.ndim, np.squeeze(ours).ndim) == 1 and ours.size == theirs.size
    return theirs.ravel("F").reshape(ours.shape, order="F") if flat else None
