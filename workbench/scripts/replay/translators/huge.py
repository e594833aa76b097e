"""`huge`, and the four solvers behind it."""

import math
from typing import Any

import numpy as np

from workbench.arrays import Matrix, Vector, to_correlation
from workbench.checking.causes import together
from workbench.checking.comparison import Comparison
from workbench.checking.difference import Difference
from workbench.data.covariance import Covariance
from workbench.data.definite import is_semidefinite
from workbench.data.observations import Observations
from workbench.data.square import asymmetric_cells
from workbench.errors import UnsupportedError
from workbench.scripts.replay.assessment import (
    ROUNDING,
    Assessment,
    as_matrix,
    by_definition,
    conclude,
    exactly,
    noted,
)
from workbench.scripts.replay.saved_call import SavedCall
from workbench.scripts.replay.translation import Equivalent, translates
from workbench.scripts.replay.translators.huge_path import HugePath, Step, diverged, steps_of

_GRID = ("lambda", "nlambda", "lambda.min.ratio")
_SETTINGS = {
    "glasso": ("scr", "cov.output"),
    "mb": ("scr", "scr.num", "idx.mat", "sym"),
    "ct": (),
    "tiger": ("sym",),
}
_DISGUISED = (
    "The input looks like a covariance matrix, but fails R's isSymmetric, by rounding or by its "
    "names. So huge took its rows for observations, and so does this check."
)


@translates("huge::huge", *(f"huge::huge.{method}" for method in _SETTINGS))
def huge(call: SavedCall, python: Equivalent) -> Comparison:
    call.require_only("x", "method", "verbose", *_GRID, *_SETTINGS["mb"], "cov.output")
    method = call.name.partition(".")[2] or call.get("method", "mb")
    if method not in _SETTINGS:
        raise UnsupportedError("huge has no such method, and estimated nothing")
    values, is_covariance = as_matrix(call.get("x")), call.get("x").symmetric
    if is_covariance and method == "tiger":
        raise UnsupportedError(
            "huge's TIGER takes the rows of a covariance matrix for observations, which "
            "estimates nothing; give it the data"
        )
    data = Covariance(values) if is_covariance and method != "glasso" else None
    cov = values if is_covariance and data is None else (data or Observations(values)).correlation
    counts = _edge_counts(call, len(cov)) if method == "ct" else None
    penalties = _grid(call, cov) if counts is None else _strengths(cov)[counts - 1]
    settings = {name: call.get(name) for name in _SETTINGS[method] if call.get(name) is not None}
    if "idx.mat" in settings:
        settings |= {"idx.mat": as_matrix(settings["idx.mat"]), "scr": True}
    # huge's own thresholds keep the edge that meets them.
    asked = penalties if counts is None else penalties * (1 - ROUNDING)
    fits = _native_path(python, method, settings, values, asked, is_covariance=is_covariance)

    result, steps = call.result, steps_of(call.result)
    reported = [
        Difference.relative("lambda", penalties, np.ravel(result["lambda"]), 1e-10),
        exactly("length of the path", len(penalties), len(steps)),
        *([exactly("data", values, result["data"])] if "data" in result else []),
    ]
    if not all(difference.within for difference in reported):
        return by_definition(call, *reported)
    path = HugePath(call, method, cov, np.ravel(result["lambda"]).astype(float), settings)
    answers = {at: (fits[at], path.completed(at, step)) for at, step in enumerate(steps)}
    reported += _summaries(result, [step for _, step in answers.values()])
    if counts is not None:
        reported.append(
            exactly("edges", counts, [np.sum(step["path"].values) / 2 for step in steps])
        )

    def explain() -> Any:
        return together(path.causes(answers) or []) if Assessment(reported).matches else None

    assessments = [Assessment(reported), *(path.read(*answer) for answer in answers.values())]
    square = values.shape[0] == values.shape[1]
    disguised = square and not is_covariance and not asymmetric_cells(values).any()
    return noted(conclude(call, fits, assessments, explain), _DISGUISED * disguised)


def model_text(method: str, rule: object, penalty: str = "") -> str:
    """The estimator behind `huge(rows, method = method, sym = rule)`."""
    if rule not in ("or", "and"):
        raise UnsupportedError('sym is neither "or" nor "and", so huge returned no graph')
    name, *settings = {
        "glasso": ("GraphicalLasso", "penalize_diagonal=True"),
        "mb": ("NeighborhoodSelection", f'rule="{rule}"'),
        "tiger": ("Tiger", f'rule="{rule}"'),
        "ct": ("CorrelationThreshold", "" if penalty else "0"),
    }[method]
    return f"wb.{name}({', '.join(filter(None, [penalty, *settings]))})"


def _native_path(
    python: Equivalent,
    method: str,
    settings: dict[str, Any],
    values: Matrix,
    penalties: Vector,
    *,
    is_covariance: bool,
) -> Any:
    model = model_text(method, settings.get("sym", "or"))
    if method == "tiger":
        code = f"""
            # huge standardises with divisor n - 1, and its loss divides by n.
            path = {model}.path(x, penalties * np.sqrt(len(x) / (len(x) - 1)))"""
        return python.run(code, x=values, penalties=penalties)
    if is_covariance and method != "glasso":
        code = f"path = {model}.path(wb.Covariance(S), penalties)"
        return python.run(code, S=values, penalties=penalties)
    if not is_covariance:
        # On correlations, so that the precision is on huge's scale.
        data = "wb.Covariance(wb.Observations(x).correlation, n=len(x))"
        data = data if method == "glasso" else "wb.Observations(x)"
        return python.run(f"path = {model}.path({data}, penalties)", x=values, penalties=penalties)
    code = """
        model = wb.GraphicalLasso(penalize_diagonal=True, standardize=False)
        path = model.path(wb.Covariance(S), penalties)"""
    if (np.diag(values) > 0).all() and not is_semidefinite(to_correlation(values)):
        code = """
            # S is indefinite. Adding the penalty to its diagonal states the same problem.
            data = {rho: wb.Covariance(S + rho * np.eye(len(S))) for rho in penalties}
            path = [wb.GraphicalLasso(rho, standardize=False).fit(data[rho]) for rho in penalties]
        """
    return python.run(code, S=values, penalties=penalties)


def _grid(call: SavedCall, cov: Matrix) -> Vector:
    if call.get("lambda") is not None:
        return np.asarray(call.get("lambda"), float).ravel()
    shares = call.get("lambda.min.ratio", 0.1) ** np.linspace(0, 1, _size(call, 10))
    return np.asarray(np.abs(cov - np.eye(len(cov))).max() * shares)


def _edge_counts(call: SavedCall, p: int) -> Any:
    """Thresholding's default grid is evenly spaced in the number of edges."""
    if call.get("lambda") is not None:
        return None
    most = call.get("lambda.min.ratio", 0.05) * p * (p - 1) / 2
    counts = np.ceil(np.linspace(1, most, _size(call, 20))).astype(int)
    if not 1 <= counts.min() <= counts.max() <= math.comb(p, 2):
        raise UnsupportedError("lambda.min.ratio asks for a number of edges that no graph has")
    return counts


def _size(call: SavedCall, default: int) -> int:
    return math.ceil(float(call.get("nlambda", default)))


def _strengths(cov: Matrix) -> Vector:
    return np.sort(np.abs(cov[np.triu_indices(len(cov), 1)]))[::-1]


def _summaries(result: Any, steps: list[Step]) -> list[Difference]:
    """What must follow from huge's own graphs and coefficients."""
    ends = np.array([as_matrix(step["path"]).sum() for step in steps])
    p = len(as_matrix(steps[0]["path"]))
    # A step that diverged differs already, and has no graph to count.
    ends = np.where([diverged(step) for step in steps], np.nan, ends)

    def counted(name: str, values: Vector) -> Difference:
        given = np.ravel(result[name])
        return exactly(name, np.where(np.isnan(values), given, values), given)

    found = [counted("sparsity", ends / max(p * (p - 1), 1))]
    if "beta" in steps[0]:
        degrees = [np.count_nonzero(as_matrix(step["beta"]), axis=0) for step in steps]
        found.append(exactly("df", np.transpose(degrees), result["df"]))
    elif "df" in result:
        found.append(counted("df", ends // 2))
    return found
