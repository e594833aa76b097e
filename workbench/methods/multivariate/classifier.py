"""A Gaussian classifier."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import scipy

from workbench.arrays import Array, Indices, Matrix, Vector
from workbench.data.new_rows import NewRows
from workbench.errors import InputError
from workbench.methods.multivariate.result import AnalysisFit, numbered


def class_probabilities(rows: Matrix, means: Matrix, covariances: Array, priors: Vector) -> Matrix:
    """Bayes's rule for Gaussian classes, with one covariance for each or one for all."""

    roots = np.broadcast_to(np.linalg.cholesky(covariances), (len(means), *covariances.shape[1:]))
    log_densities = [
        -np.sum(scipy.linalg.solve_triangular(root, (rows - mean).T, lower=True) ** 2, axis=0) / 2
        - np.log(np.diag(root)).sum()
        for mean, root in zip(means, roots, strict=True)
    ]
    probabilities: Matrix = scipy.special.softmax(
        np.transpose(log_densities) + np.log(priors), axis=1
    )
    return probabilities


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DiscriminantFit(AnalysisFit):
    """`posterior` has a row for each observation and a column for each of `classes`.

    `covariances` stacks one matrix for each class, or holds the pooled one. A linear rule also has
    Fisher's `directions`, and for each the ratio of between-class to within-class variance,
    `separation`. `codes` gives each row's true class as a position in `classes`.
    """

    quantity_names = (
        "posterior", "predicted", "classes", "priors", "means", "directions", "separation",
    )  # fmt: skip

    posterior: Matrix
    classes: Array
    codes: Indices
    priors: Vector
    means: Matrix
    covariances: Array
    directions: Matrix | None = None
    separation: Vector | None = None

    @property
    def predicted(self) -> Array:
        """The likeliest class of each fitted row; the first, among equals."""
        return self._likeliest(self.posterior)

    @property
    def training_error(self) -> float:
        """The share of fitted rows misclassified, which flatters the rule."""
        return float(np.mean(self.posterior.argmax(axis=1) != self.codes))

    def predict(self, table: object) -> Any:
        """The likeliest class of new raw rows: an array, or a Series if the rows have labels."""
        rows = NewRows.of(table, self.data)
        return rows.labelled(self._likeliest(self._probabilities(rows)))

    def predict_probabilities(self, table: object) -> Any:
        rows = NewRows.of(table, self.data)
        return rows.labelled(self._probabilities(rows), self.classes)

    def transform(self, table: object) -> Any:
        """Scores along Fisher's directions."""
        if self.directions is None:
            raise InputError("a quadratic rule has no directions; wb.LinearDiscriminant has")
        rows = NewRows.of(table, self.data)
        scores = (rows.values - self.priors @ self.means) @ self.directions
        return rows.labelled(scores, numbered("LD", scores.shape[1]))

    def confusion(self) -> pd.DataFrame:
        """Counts of the fitted rows: true classes down, predicted classes across."""
        counts = np.zeros((len(self.classes),) * 2, np.int64)
        np.add.at(counts, (self.codes, self.posterior.argmax(axis=1)), 1)
        return pd.DataFrame(counts, index=self.classes, columns=self.classes)

    def facts(self) -> dict[str, object]:
        return {**super().facts(), "training error": self.training_error}

    def highlights(self) -> dict[str, pd.DataFrame]:
        tables = {
            "True class by predicted class": self.confusion(),
            "Means": self.to_frame("means"),
        }
        if self.directions is not None:
            tables["Directions"] = self.to_frame("directions")
        return tables

    def tables(self) -> dict[str, pd.DataFrame]:
        return {**super().tables(), "confusion": self.confusion()}

    def _probabilities(self, rows: NewRows) -> Matrix:
        return class_probabilities(rows.values, self.means, self.covariances, self.priors)

    def _likeliest(self, probabilities: Matrix) -> Array:
        labels: Array = self.classes[probabilities.argmax(axis=1)]
        return labels

    def _labelled(self, quantity: str, value: Any) -> pd.DataFrame:
        axes = numbered("LD", 0 if self.separation is None else len(self.separation))
        labels: dict[str, tuple[Any, Any]] = {
            "posterior": (self.data.row_labels, self.classes),
            "predicted": (self.data.row_labels, [quantity]),
            "priors": (self.classes, [quantity]),
            "means": (self.classes, list(self.names)),
            "directions": (list(self.names), axes),
            "separation": (axes, [quantity]),
        }
        return pd.DataFrame(value, *labels.get(quantity, (None, [quantity])), copy=True)
