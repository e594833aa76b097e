"""The matrices that people hand to a graphical lasso, given the same data."""

from dataclasses import dataclass

import numpy as np

from workbench.arrays import Matrix
from workbench.data.base import Data
from workbench.data.observations import Observations


@dataclass(frozen=True, slots=True)
class Convention:
    """`cov` is the S of the objective; the reported precision is its K divided by `units`."""

    matrix: str
    divisor: str | None
    description: str
    cov: Matrix
    python_input: str
    r_input: str
    units: Matrix | float = 1.0
    standardize: bool = False


def conventions(data: Data, expression: str) -> list[Convention]:
    """The conventions that differ here, commonest first. `expression` is Python for `data`."""
    n, rows = data.n, isinstance(data, Observations)
    cov, cor = data.covariance, data.correlation
    r_cov, r_cor = (f"cov(x) * {n and n - 1} / {n}", "cor(x)") if rows else ("S", "cov2cor(S)")

    def python(attribute: str, factor: str = "") -> str:
        return f"wb.Covariance({expression}.{attribute}{factor}, n={n})"

    plain = "the covariance with divisor n" if rows else "the matrix as given"
    as_matrix = python("correlation")
    found = [
        Convention("correlation", None, "the correlation matrix", cor, as_matrix, r_cor),
        Convention("covariance", "n", plain, cov, "data", r_cov),
        Convention(
            "correlation", None, "the correlation matrix, result in the data's units", cor, "data",
            r_cor, data.units, standardize=True,
        ),
    ]  # fmt: skip
    if n is not None:
        up, down, ratio = f" * {n} / {n - 1}", f" * {n - 1} / {n}", n / (n - 1)
        variants = [
            ("covariance", "n-1", "the covariance with divisor n-1", cov * ratio, up),
            ("correlation", "n", "z-scores (sd by n-1), covariance by n", cor / ratio, down),
            ("correlation", "n-1", "z-scores (sd by n), covariance by n-1", cor * ratio, up),
        ]
        if not rows:
            variants.append(("covariance", "n", "the matrix times (n-1)/n", cov / ratio, down))
        for kind, divisor, description, matrix, factor in variants:
            r_input = (
                r_cor + factor if kind == "correlation" else "cov(x)" if rows else "S" + factor
            )
            found.append(
                Convention(kind, divisor, description, matrix, python(kind, factor), r_input)
            )
    return [
        convention
        for index, convention in enumerate(found)
        if not any(_same(convention, earlier) for earlier in found[:index])
    ]


def _same(first: Convention, second: Convention) -> bool:
    pairs = (first.cov, second.cov), (first.units, second.units)
    return all(np.allclose(ours, theirs, rtol=1e-12, atol=0) for ours, theirs in pairs)
