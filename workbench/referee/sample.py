"""The referee's own reading of the user's table."""

import dataclasses
import functools
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import scipy

from workbench.arrays import Indices, Mask, Matrix, Vector
from workbench.referee import adjustment
from workbench.referee.normal_scores import counted_scores


@dataclass(frozen=True, eq=False)
class Sample:
    """`raw` is None for a covariance matrix, and `options` are those of `Observations` as typed.

    A polychoric correlation, an EM estimate and a repair have no closed form. They are taken from
    `source`, the input as the workbench read it, and `input_audit` tests that they are optimal.
    """

    names: tuple[str, ...]
    raw: Matrix | None
    options: dict[str, Any]
    source: Any
    n: int | None
    labels: list[Any] | None = None
    # Where each row stood in the table.
    places: Indices = dataclasses.field(default_factory=lambda: np.empty(0, int))
    # The rows before `within` and `covariates` were removed, and the share that they then keep.
    given: Matrix | None = None
    share: float = 1.0

    def __post_init__(self) -> None:
        if "persons" in self.options and self.given is None and self.raw is not None:
            persons, design = self.options["persons"], self.options["design"]
            own, share = adjustment.residuals(self.raw, persons, design)
            # Their last digits decide ties, so the workbench's are taken once they are confirmed.
            read, allowed = (
                self.source.raw,
                1e-9 * np.nanstd(self.raw, axis=0) + 1e-14 * np.abs(own),
            )
            same = read.shape == own.shape and not (np.abs(read - own) > allowed).any()
            vars(self).update(given=self.raw, raw=read if same else own, share=share)

    @property
    def cases(self) -> Indices:
        """For each row, the number of what is resampled: its person, or else itself."""
        persons = self.options.get("persons", ())
        return persons if len(set(persons)) >= adjustment.MANY else np.arange(self.n or 0)

    @property
    def case_count(self) -> int:
        return len(set(self.cases))

    def rows_of(self, cases: Indices) -> Indices:
        rows = pd.Series(self.cases).groupby(self.cases).indices
        return np.concatenate([rows[case] for case in cases])

    @property
    def p(self) -> int:
        return len(self.names)

    @property
    def kind(self) -> str:
        kind: str = self.options.get("correlation", "pearson")
        if kind == "auto" and len(set(self.ordinal)) == 1:
            return "polychoric" if self.ordinal[0] else "pearson"
        skeptic = self.options.get("transform") == "skeptic" and kind == "pearson"
        return "spearman" if skeptic else kind

    @cached_property
    def ordinal(self) -> Mask:
        if (kind := self.options.get("correlation")) != "auto":
            return np.full(self.p, kind == "polychoric")
        if (inherited := self.options.get("ordinal")) is not None:
            return np.asarray(inherited)
        table = pd.DataFrame(self.raw)
        return ((table.nunique() < 8) & (table.isna() | (table == table.round())).all()).to_numpy()

    @cached_property
    def has_gaps(self) -> bool:
        return self.raw is not None and bool(np.isnan(self.raw).any())

    @property
    def by_em(self) -> bool:
        return self.has_gaps and self.options["missing"] == "em"

    @property
    def is_plain(self) -> bool:
        """Whether there are complete rows whose products give the covariance."""
        return self.raw is not None and self.kind == "pearson" and not self.has_gaps

    @cached_property
    def known_mean(self) -> Vector | None:
        if (mean := self.options.get("mean")) is None:
            return None
        if isinstance(mean, pd.Series) and not isinstance(mean.index, pd.RangeIndex):
            mean = [{str(name): value for name, value in mean.items()}[name] for name in self.names]
        return np.full(self.p, mean, float)

    @cached_property
    def rows(self) -> Matrix:
        assert self.raw is not None
        scored = (how := self.options.get("transform")) in ("shrinkage", "truncation")
        return counted_scores(self.raw, str(how)) if scored else self.raw

    @cached_property
    def mean(self) -> Vector:
        if self.kind != "pearson" or self.raw is None:
            return np.zeros(self.p)
        if self.known_mean is not None:
            return self.known_mean
        return np.asarray(self.source.mean if self.by_em else np.nanmean(self.rows, axis=0))

    @cached_property
    def scale(self) -> Vector:
        if self.raw is None:
            return np.asarray(np.diag(self.options["matrix"]) ** 0.5)
        if self.kind != "pearson" or self.by_em:
            return np.asarray(self.source.scale if self.by_em else np.ones(self.p))
        return np.asarray(np.nanmean((self.rows - self.mean) ** 2, axis=0) ** 0.5)

    @cached_property
    def units(self) -> Matrix:
        return self.scale[:, None] * self.scale

    @cached_property
    def standardized(self) -> Matrix:
        return (self.rows - self.mean) / self.scale

    @cached_property
    def evened(self) -> tuple[Matrix, float]:
        """The standardised rows, undoing what a person's mean took of each; and their worth."""
        if (persons := self.options.get("persons")) is None:
            return self.standardized, len(self.rows)
        days = pd.Series(persons).groupby(persons).transform("size").to_numpy()
        stretch = np.sqrt(days[days > 1] / (days[days > 1] - 1))
        return self.standardized[days > 1] * stretch[:, None], len(days) - len(set(persons))

    @cached_property
    def estimated(self) -> Matrix:
        """The correlations before any repair."""
        if self.raw is None:
            return np.asarray(self.options["matrix"] / self.units)
        if self.is_plain:
            return self.standardized.T @ self.standardized / len(self.raw)
        if self.by_em or self.ordinal.any():
            repair = self.source.repair
            return np.asarray(self.source.correlation if repair is None else repair.original)
        if self.known_mean is not None:
            filled, seen = np.nan_to_num(self.standardized), ~np.isnan(self.raw)
            lengths = np.sqrt((filled**2).T @ seen)
            return np.asarray(filled.T @ filled / lengths / lengths.T)
        if self.kind == "pearson":
            return pd.DataFrame(self.standardized).corr().to_numpy()
        rank = self.rank_correlation(self.kind)
        return np.sin(np.pi * rank / 2) if self.kind == "kendall" else 2 * np.sin(np.pi * rank / 6)

    @property
    def correlation(self) -> Matrix:
        return self.estimated if self.source.repair is None else self.source.correlation

    @cached_property
    def covariance(self) -> Matrix:
        return self.correlation * self.units

    @property
    def information(self) -> int:
        """How many complete normal rows the correlations are worth."""
        return max(round(self._worth), min(self.n or 0, 3))

    @cached_property
    def _worth(self) -> float:
        assert self.raw is not None
        if self.is_plain:
            return len(self.raw) * self.share
        seen = 1.0 * ~np.isnan(self.raw)
        kinds = np.where(self.ordinal, "polychoric", self.kind.replace("auto", "pearson"))
        columns = zip(self.raw.T, kinds, strict=True)
        shares = np.array(
            [_efficiency(column[~np.isnan(column)], kind) for column, kind in columns]
        )
        worth = (seen.T @ seen * shares * shares[:, None])[np.triu_indices(self.p, self.p > 1)]
        tail = scipy.stats.norm.sf(3.29)
        common = scipy.optimize.bisect(
            lambda m: scipy.stats.norm.sf(3.29 * np.sqrt(worth / m)).mean() - tail,
            worth.min() / 3,
            worth.max() * 3,
        )
        return float(common) * self.share

    @cached_property
    def size(self) -> int:
        """The sample size of criteria, tests and posteriors; 0 if it is unknown."""
        asked = self.options.get("sample_size")
        if self.raw is None or asked == "rows":
            return self.n or 0
        # A number that falls near a half may be rounded either way.
        near = asked is None and abs(self.source.effective_n - self._worth) < 0.51
        return int(self.source.effective_n if near else asked or self.information)

    @property
    def freedom(self) -> int:
        return self.size - (self.known_mean is None)

    @cached_property
    def is_invertible(self) -> bool:
        enough = self.n is None or self.n - (self.known_mean is None) >= self.p
        return enough and bool(np.linalg.eigvalsh(self.correlation)[0] > 1e-8)

    def rank_correlation(self, kind: Any) -> Matrix:
        return pd.DataFrame(self.raw).corr(kind).to_numpy()

    def take(self, rows: Indices, source: Any) -> "Sample":
        """Some of the rows. `source` is the workbench's reading of them."""
        assert self.raw is not None
        size = "rows" if self.options.get("sample_size") == "rows" else None
        options = self.options | {"sample_size": size, "ordinal": self.ordinal}
        given = self.raw if self.given is None else self.given
        return Sample(self.names, given[rows], adjustment.of_rows(options, rows), source, len(rows))

    def scored(self, source: Any) -> "Sample":
        options = self.options | {"transform": "shrinkage"}
        return dataclasses.replace(self, options=options, source=source)


@functools.lru_cache(maxsize=4)
def sample_of(data: Any) -> Sample:
    """From the table and the options that the user gave to `Observations` or `Covariance`.

    For `Grouped` samples it is that of all their rows together.
    """
    if hasattr(data, "pooled"):
        table, options = data.pooled.as_typed()
        data, options = data.pooled, options | data.typed_options
    else:
        table, options = data.as_typed()
    if table is None:
        return Sample(data.names, None, options, data, options["n"])
    table, options = adjustment.as_asked(table, options)
    counted = isinstance(table.columns, pd.RangeIndex)
    names = [f"V{k + 1}" if counted else str(name) for k, name in enumerate(table.columns)]
    if renamed := options.get("names"):
        names = [str(name) for name in renamed]
    raw = table.to_numpy() if set(table.dtypes) == {np.dtype(float)} else _coded(table)
    if "matrix" in options:
        rows = [str(label) for label in table.index]
        labelled = not renamed and not isinstance(table.index, pd.RangeIndex)
        if labelled and rows != names and sorted(rows) == sorted(names):
            raw = pd.DataFrame(raw, rows).loc[names].to_numpy()
        matrix = raw if (raw == raw.T).all() else (raw + raw.T) / 2
        return Sample(tuple(names), None, options | {"matrix": matrix}, data, options["n"])
    observed = (~np.isnan(raw)).sum(axis=1)
    observed[options.get("lacking", [])] = 0
    places = np.flatnonzero(observed >= (len(names) if options["missing"] == "complete" else 1))
    labels = table.index[places].tolist()
    kept = raw if len(places) == len(raw) else raw[places]
    options = adjustment.of_rows(options, places)
    return Sample(
        tuple(names), kept, options, data, len(places), labels, options.get("places", places)
    )


def _coded(table: pd.DataFrame) -> Matrix:
    """An ordered factor counts its levels from 1, unless they are increasing numbers."""
    columns = []
    for _, column in table.items():
        values = column.astype(object).where(column.notna(), math.nan)
        if isinstance(column.dtype, pd.CategoricalDtype):
            levels = list(column.cat.categories)
            if not (all(isinstance(x, int | float) for x in levels) and levels == sorted(levels)):
                values = values.map({level: k for k, level in enumerate(levels, 1)})
        columns.append(values.to_numpy(float))
    return np.column_stack(columns)


def _efficiency(values: Vector, kind: str) -> float:
    """One column's factor in the precision of a correlation of this kind, under independence."""
    if kind in ("pearson", "spearman"):
        return {"pearson": 1.0, "spearman": 3 / math.pi}[kind]
    shares = pd.Series(values).value_counts(normalize=True).sort_index().to_numpy()
    if kind == "kendall":
        return float(3 * (1 - np.sum(shares**2)) / (math.pi * (1 - np.sum(shares**3))))
    cuts = scipy.stats.norm.ppf(np.r_[0, np.cumsum(shares)[:-1], 1])
    level_means = -np.diff(scipy.stats.norm.pdf(cuts)) / shares
    return float(shares @ level_means**2)


def group_samples(data: Any) -> dict[Any, Sample]:
    """Each of `Grouped` samples, from the whole table and the labels and options as typed.

    It is empty if any group holds other rows than those that bear its label.
    """
    pooled, typed = sample_of(data), pd.Series(data.typed_labels)
    indexed, places = pooled.options["indexed"], np.asarray(pooled.places)
    if indexed and not isinstance(typed.index, pd.RangeIndex) and typed.index.is_unique:
        typed = typed.loc[pooled.labels or []]
    labels = (typed if len(typed) == pooled.n else typed.iloc[places]).to_numpy()
    if set(data.samples) != set(labels):
        return {}
    groups = {}
    for label, source in data.samples.items():
        group = pooled.take(rows := np.flatnonzero(labels == label), source)
        assert group.raw is not None
        assert pooled.labels is not None
        if not np.array_equal(source.raw, group.raw, equal_nan=True):
            return {}
        named = [pooled.labels[row] for row in rows] if indexed else list(range(len(rows)))
        groups[label] = dataclasses.replace(group, labels=named, places=places[rows])
    return groups


def unit_diagonal(matrix: Matrix) -> Matrix:
    root = np.sqrt(np.abs(np.diag(matrix)))
    return np.asarray(matrix / root / root[:, None])


def inverted(matrix: Matrix) -> Matrix:
    """The inverse of a covariance or a precision, whatever its units."""
    root = np.sqrt(np.abs(np.diag(matrix)))
    return np.asarray(np.linalg.inv(unit_diagonal(matrix)) / root / root[:, None])
