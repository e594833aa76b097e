"""Whether stored replicates are still those of a study, found by running some of them again."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path

from workbench.errors import InputError
from workbench.runtime.replicates import run_replicates
from workbench.studies.replicate import Plan, Replicate

# A count of edges can stay the same by chance, so one replicate is too few.
_FEWEST_RERUN = 3
# Another machine's linear algebra moves an iterative fit within its own accuracy.
_SAME_VALUE = 1e-5

Values = dict[tuple[str, str, str], float]


def require_reproducible(plan: Plan, stored: Iterable[Replicate], path: Path) -> None:
    """Raise unless a replicate of every design and n gives its stored numbers again."""
    chosen = list(_to_rerun(stored))
    reruns = list(run_replicates(plan.run, [old.task for old in chosen], "checking the checkpoint"))
    for old, new in zip(chosen, reruns, strict=True):
        before, after = _values(old), _values(new)
        if not (changed := _changed(before, after, whole=not old.failed)):
            continue
        # A metric such as a running time differs between any two runs, and shows nothing.
        (again,) = run_replicates(plan.run, [old.task], "checking the checkpoint")
        if changed := changed - _changed(after, _values(again), whole=True):
            estimator, _, metric = key = min(changed)
            errors = [error for fit in new.outcomes for error in fit.errors.values()]
            raise InputError(
                f"{path} belongs to a study with other designs, estimators or metrics: for "
                f"{estimator!r} on {old.task.design!r} at n={old.task.n}, it holds "
                f"{_shown(before, key)} for {metric!r}, and that replicate now gives "
                f"{_shown(after, key)}{''.join(f' ({error})' for error in errors[:1])}; "
                "choose another file"
            )


def _to_rerun(stored: Iterable[Replicate]) -> Iterator[Replicate]:
    cells: dict[tuple[str, int], list[Replicate]] = {}
    for replicate in sorted(stored, key=lambda one: (one.failed, one.task)):
        cells.setdefault((replicate.task.design, replicate.task.n), []).append(replicate)
    for replicates in cells.values():
        yield from replicates[: math.ceil(_FEWEST_RERUN / len(cells))]


def _values(replicate: Replicate) -> Values:
    return {
        (fit.estimator, fit.backend, metric): value
        for fit in replicate.outcomes
        for metric, value in fit.values.items()
    }


def _changed(before: Values, after: Values, *, whole: bool) -> set[tuple[str, str, str]]:
    """A value that has appeared is a change only if the earlier replicate was `whole`."""
    return {
        key
        for key in before.keys() | (after.keys() if whole else set())
        if not math.isclose(
            before.get(key, math.nan), after.get(key, math.nan), rel_tol=_SAME_VALUE, abs_tol=1e-12
        )
    }


def _shown(values: Values, key: tuple[str, str, str]) -> str:
    return f"{values[key]:.6g}" if key in values else "no value"
