"""R's side of the bootstrap, and huge.inference."""

from workbench.arrays import Indices, Matrix, Vector, symmetrized
from workbench.r.calls import RScript

_PLAIN = RScript("backends/uncertainty")
_HUGE = RScript("backends/uncertainty", ("huge",))
_R_NAMES = {"bh": "BH", "by": "BY"}


def resamples(n: int, replicates: int, seed: int) -> list[Indices]:
    return list(_PLAIN.call("resamples", n=n, replicates=replicates, seed=seed) - 1)


def percentiles(draws: Matrix, level: float) -> tuple[Vector, Vector, Vector]:
    answer = _PLAIN.call("percentiles", draws=draws, level=level)
    return answer["frequency"], answer["lower"], answer["upper"]


def edge_tests(
    rows: Matrix, precision: Matrix, adjust: str
) -> tuple[Matrix, Matrix, Vector, Vector]:
    """The estimate, its standard errors, and the raw and adjusted p-values of the pairs i < j."""
    answer = _HUGE.call(
        "edge_tests", rows=rows, precision=precision, adjust=_R_NAMES.get(adjust, adjust)
    )
    estimate = symmetrized(answer["estimate"])
    return estimate, answer["standard_error"], answer["p_value"], answer["adjusted"]
