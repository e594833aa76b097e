"""Several samples of the same variables."""

import contextlib
import copy
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from workbench.arrays import Array, Indices, Mask
from workbench.data.base import Data
from workbench.data.observations import Observations
from workbench.data.selection import ClassLabels
from workbench.data.tables import as_frame, listed
from workbench.data.typed import looks_like_a_matrix
from workbench.errors import InputError
from workbench.runtime.hashing import fingerprint

_SEVERAL = "these are several samples, so take one of them from `.samples`"


class Grouped(Data):
    """The rows of a table, split into samples.

    `samples` holds them by label, in sorted order, and `codes` gives each row's position in that
    order. Samples that look like correlation matrices are refused, unless `names` is given.

    Parameters
    ----------
    table : DataFrame or array
        The observations of all the groups.
    by : str or sequence
        The name of the column that holds the groups, or one label for each row.
    subject : str, optional
        The column that says whose row each is. It becomes the rows' labels, by which a paired
        comparison matches them.
    **reading : keywords
        Any settings of `Observations`, which reads each sample by itself.

    Examples
    --------
    >>> table = wb.BandDesign(5).sample(200, seed=1).data
    >>> groups = wb.Grouped(table, ["men", "women"] * 100)
    >>> wb.GraphicalLasso(0.2).fit(groups)["women"].data.n
    100
    """

    n: int
    # The options as the user gave them, for the referee.
    typed_options: Mapping[str, Any] = {}

    subject: str | None = None

    def __init__(
        self, table: object, by: object, *, subject: str | None = None, **reading: Any
    ) -> None:
        self.subject = subject
        if subject is not None:
            if subject not in (frame := as_frame(table)).columns:
                raise InputError(f"subject names {subject!r}, which is not a column of the table")
            table, by = frame.set_index(subject), by.to_numpy() if isinstance(by, pd.Series) else by
        if isinstance(by, str | int):
            frame = as_frame(table)
            if by not in frame.columns:
                raise InputError(
                    f"there is no column {by!r}; the columns are {listed(frame.columns)}"
                )
            table, by = frame.drop(columns=[by]), frame[by]
        self.pooled = Observations(table, **reading)
        self.names, self.n = self.pooled.names, self.pooled.n
        labels = ClassLabels.checked(by, "by").of_rows(self.pooled, "by")
        self.typed_labels = copy.copy(by)
        self.typed_options = {name: copy.copy(reading[name]) for name in reading.keys() - {"names"}}
        self.labels: tuple[Hashable, ...] = tuple(labels.levels.tolist())
        self.codes: Indices = labels.codes
        if reading.get("names") is None:
            refuse_stacked_matrices(self.pooled, labels)
        self.samples = self._split()

    @property
    def correlation(self) -> NoReturn:
        raise InputError(_SEVERAL)

    @property
    def scale(self) -> NoReturn:
        raise InputError(_SEVERAL)

    @property
    def repair(self) -> None:
        return None

    @property
    def effective_n(self) -> int:
        return self.pooled.effective_n

    @property
    def source_rows(self) -> Indices:
        return self.pooled.source_rows

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(
            "grouped", self.pooled.fingerprint, self.codes, list(map(str, self.labels))
        )

    def take(self, rows: Array) -> "Grouped":
        """Some of the rows, in the same groups."""
        taken = copy.copy(self)
        vars(taken).pop("fingerprint", None)
        taken.pooled, taken.codes = self.pooled.take(rows), self.codes[rows]
        taken.typed_labels = [self.labels[code] for code in taken.codes]
        taken.typed_options = {}
        taken.n, taken.samples = taken.pooled.n, taken._split()
        return taken

    def _split(self) -> dict[Hashable, Observations]:
        samples = {}
        for code, label in enumerate(self.labels):
            with within_group(label):
                samples[label] = self.pooled.take(np.flatnonzero(self.codes == code))
        return samples


def refuse_stacked_matrices(rows: Observations, labels: Sequence[Hashable]) -> None:
    """Raise if half the groups or more are more likely a covariance matrix than observations.

    Among many small groups of ratings, a few are symmetric by chance.
    """
    codes, groups = pd.factorize(np.array(labels, object))

    def table(own: Mask) -> pd.DataFrame:
        index = None if rows.index is None else rows.index[own]
        return pd.DataFrame(rows.raw[own], index, list(rows.names))

    sizes = np.bincount(codes[codes >= 0])
    square = np.flatnonzero(np.isin(sizes - rows.p, (0, 1)))
    found = [groups[code] for code in square if looks_like_a_matrix(table(codes == code))]
    if found and 2 * len(found) >= len(groups):
        raise InputError(
            f"the rows of group {found[0]!r} are square and symmetric, or a triangle, so they "
            "look like a covariance or correlation matrix, and groups need observations: fit each "
            "matrix by itself with wb.Covariance(S, n=...) or --covariance; if they are "
            "observations, pass names=table.columns or --observations"
        )


@contextlib.contextmanager
def within_group(label: Hashable) -> Iterator[None]:
    """Name the group in any error about the input."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"in group {label!r}, {error}") from None
