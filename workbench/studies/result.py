"""What a study found: tidy tables with Monte Carlo errors."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from workbench.core.drawing import Picture
from workbench.core.result import NATIVE, Result
from workbench.core.summary import Summary
from workbench.errors import InputError
from workbench.runtime.files import failing_to
from workbench.studies.checkpoint import parse_checkpoint
from workbench.studies.replicate import Replicate

_CELL = ["design", "n", "estimator", "backend"]
_OF_THE_FIT = ["seed", "seconds", "versions", "mixed"]
_COLUMNS = [*_CELL, "replicate", "metric", "value", "error", *_OF_THE_FIT]
_MOST_ROWS_SHOWN = 60


@dataclass(frozen=True, eq=False, repr=False)
class StudyResult(Result):
    """Every table is a fresh copy."""

    _rows: pd.DataFrame
    seed: int

    @classmethod
    def of(cls, replicates: Iterable[Replicate], study: dict[str, Any]) -> Self:
        designs, sizes = list(study["designs"]), study["n"]
        ordered = sorted(
            replicates,
            key=lambda one: (designs.index(one.task.design), sizes.index(one.task.n), one.task),
        )
        rows = [
            (
                design,
                n,
                fit.estimator,
                fit.backend,
                number,
                *measured,
                seed,
                fit.seconds,
                fit.versions,
                fit.mixed,
            )
            for (design, n, number), seed, outcomes in ordered
            for fit in outcomes
            for measured in [
                *((metric, value, None) for metric, value in fit.values.items()),
                *((metric or None, np.nan, error) for metric, error in fit.errors.items()),
            ]
        ]
        table = pd.DataFrame(rows, columns=_COLUMNS)
        return cls(table.astype({"value": float, "seconds": float, "mixed": bool}), study["seed"])

    def rows(self) -> pd.DataFrame:
        """One row for each metric of each fit. A failure has an `error` in place of a `value`."""
        return self._rows.copy()

    def failures(self) -> pd.DataFrame:
        failed = self._rows[self._rows["error"].notna()]
        return failed[[*_CELL, "replicate", "metric", "error", "seed"]].reset_index(drop=True)

    def table(self) -> pd.DataFrame:
        """Each metric's `mean` over the `replicates` that gave it, and its `mc_error`, sd / √count.

        `failed` counts the replicates that did not.
        """
        return _averaged(self._rows)

    def differences(self, estimator: str, backend: str = NATIVE) -> pd.DataFrame:
        """As `table`, for the others' metrics less this one's, paired on the same samples."""
        rows = self._rows
        chosen = (rows["estimator"] == estimator) & (rows["backend"] == backend)
        if not chosen.any():
            known = ", ".join(map(repr, rows["estimator"].unique()))
            raise InputError(f"no estimator {estimator!r} ran on {backend!r}; there are {known}")
        keys = ["design", "n", "replicate", "metric"]
        base = rows.loc[chosen & rows["error"].isna(), [*keys, "value"]]
        others = rows[~chosen & (rows["metric"].isin(base["metric"]) | rows["error"].notna())]
        paired = others.merge(base, "left", keys, suffixes=("", "_base"))
        return _averaged(paired.assign(value=paired["value"] - paired["value_base"]))

    def failure_notes(self) -> list[str]:
        failures = self.failures()
        if failures.empty:
            return []
        count = len(failures.drop_duplicates([*_CELL, "replicate"]))
        first = failures.iloc[0]
        return [
            f"{count:,} fits or their metrics failed, and the means leave them out; failures() "
            f"lists them. The first, of {first['estimator']}: {first['error']}"
        ]

    def summary(self) -> Summary:
        facts = {"replicates": self._rows["replicate"].nunique(), "seed": self.seed}
        notes = self.failure_notes()
        if unmixed := self._unmixed():
            notes.append(f"{unmixed}. The means include them, with their Monte Carlo noise.")
        for (estimator, backend), versions in self._versions().items():
            notes.append(f"{estimator} on {backend} ran under {' and under '.join(versions)}.")
        tables = {"Means and Monte Carlo errors": self.table()}
        return Summary("Simulation study", facts, tables, notes, most_rows=_MOST_ROWS_SHOWN)

    def plot(self, metrics: str | Sequence[str] | None = None) -> Picture:
        """Means with 95% Monte Carlo intervals: a panel for each design and metric."""
        # Matplotlib is slow to load.
        from workbench.studies.plot import plot_study

        table = self.table().dropna(subset="metric")
        known = list(table["metric"].unique())
        chosen = [metrics] if isinstance(metrics, str) else list(metrics or known)
        if not chosen or not set(chosen) <= set(known):
            raise InputError(f"the metrics that can be plotted are {known}")
        figure = plot_study(table, chosen)
        if unmixed := self._unmixed():
            figure.suptitle(f"{figure.get_suptitle()}\n{unmixed}", color="firebrick", size=10)
        return figure

    def _unmixed(self) -> str:
        count = len(self._rows[~self._rows["mixed"]].drop_duplicates([*_CELL, "replicate"]))
        return f"The chains of {count:,} of the fits have NOT MIXED" if count else ""

    def _versions(self) -> dict[Any, list[str]]:
        """The software versions of each estimator whose fits did not all run on the same ones."""
        stamped = self._rows[self._rows["versions"] != ""]
        groups = stamped.groupby(["estimator", "backend"], sort=False)["versions"].unique()
        return {key: list(versions) for key, versions in groups.items() if len(versions) > 1}


def read_study(checkpoint: str | os.PathLike[str]) -> StudyResult:
    """The replicates in a checkpoint so far, also while its study runs."""
    path = Path(checkpoint).expanduser()
    with failing_to("read", path):
        study, replicates = parse_checkpoint(path.read_bytes(), path)
    return StudyResult.of(replicates.values(), study)


def _averaged(rows: pd.DataFrame) -> pd.DataFrame:
    attempts = rows.groupby(_CELL, sort=False)["replicate"].transform("nunique")
    # A failed fit names no metric, so it has a line of its own only if no other fit gave any.
    named = rows.groupby(_CELL, sort=False)["metric"].transform("count") > 0
    kept = rows.assign(attempts=attempts)[rows["metric"].notna() | ~named]
    groups = kept.groupby([*_CELL, "metric"], sort=False, dropna=False)
    table = groups["value"].agg(mean="mean", mc_error="sem", replicates="count")
    table["failed"] = groups["attempts"].first() - table["replicates"]
    return table.reset_index()
