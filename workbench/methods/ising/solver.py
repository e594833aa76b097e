"""One item's logistic lasso on the others, by Newton steps that each solve a lasso in Gram form.

`design` has a row for each standardised item, but ones in the response's own row, so that the
coefficient in that place is the intercept.
"""

import math
from typing import NamedTuple

import numpy as np
import scipy

from workbench.arrays import Indices, Matrix, Vector
from workbench.errors import ConvergenceError
from workbench.kernels.compiled import kernel
from workbench.kernels.gram_lasso import Workspace, solve_lasso
from workbench.kernels.vectors import dot

# glmnet's default path: its length, and when it ends early, by the share of deviance explained.
_PENALTIES, _FEWEST, _LEAST_GAIN, _SATURATED = 100, 5, 1e-5, 0.999
_AT_ONCE = 8
# Slopes can leave as the penalty falls; an early stop assumes that this share of them stays.
_LASTING_SHARE = 0.9
# Up to this many coefficients, a new Hessian costs less than the steps that it saves.
_CHEAP_HESSIAN = 12
_NO_CORRELATION = 1e-12


class Regression(NamedTuple):
    design: Matrix
    response: Vector
    own: int

    def null_fit(self) -> Vector:
        beta = np.zeros(len(self.design))
        beta[self.own] = scipy.special.logit(self.response.mean())
        return beta

    def largest_penalty(self) -> float:
        centred = self.response - self.response.mean()
        largest = float(np.abs(self.design @ centred).max()) / len(centred)
        return largest if largest > _NO_CORRELATION else 0.0


def follow(
    problem: Regression, grid: Vector, start: Vector, tol: float, max_iter: int, work: Workspace
) -> tuple[Matrix, Vector, float]:
    """The coefficients and the deviance at each penalty, and the largest residual."""
    path, deviances = np.empty((len(grid), len(start))), np.empty(len(grid))
    residual = _follow(*problem, grid, start.copy(), tol, max_iter, work, path, deviances)
    if not residual <= tol:
        raise ConvergenceError(
            f"a logistic lasso did not converge in {max_iter:,} steps; raise the penalty, tol or "
            "max_iter"
        )
    return path, deviances, residual


def least_ebic(
    problem: Regression, gamma: float, tol: float, max_iter: int, work: Workspace
) -> tuple[float, Vector]:
    """The penalty with the least EBIC along glmnet's default path, and the fit there."""
    (p, n), start = problem.design.shape, problem.null_fit()
    if not (largest := problem.largest_penalty()):
        return 0.0, start
    grid = largest * np.geomspace(1, 0.01 if n < p - 1 else 1e-4, _PENALTIES)
    price, floor = math.log(n) + 2 * gamma * math.log(p - 1), 0.0
    best, chosen, deviances = math.inf, (largest, start), []
    for first in range(0, _PENALTIES, _AT_ONCE):
        penalties = grid[first : first + _AT_ONCE]
        path, found, _ = follow(problem, penalties, start, tol, max_iter, work)
        for penalty, start, deviance in zip(penalties.tolist(), path, found.tolist(), strict=True):
            deviances.append(deviance)
            slopes = int(np.count_nonzero(start)) - (start[problem.own] != 0)
            if (value := deviance + price * slopes) < best:
                best, chosen = value, (penalty, start)
            if len(deviances) >= _FEWEST and (
                deviances[-2] - deviance < _LEAST_GAIN * deviances[0]
                or deviance < (1 - _SATURATED) * deviances[0]
            ):
                return chosen
        charge = price * (_LASTING_SHARE * slopes - 1)
        # The slopes that are still out would lower the deviance by about one each.
        if not floor and n > p and deviances[-1] - (p - slopes) + charge > best:
            floor = deviance_floor(problem, start)
        if floor + charge > best:
            break
    return chosen


def newton_shift(problem: Regression, beta: Vector) -> tuple[Vector, Vector]:
    """The fitted chances, and how an unpenalised Newton step would move their logits."""
    chances = scipy.special.expit(beta @ problem.design)
    weighted = problem.design * np.sqrt(chances * (1 - chances))
    pull = problem.design @ (problem.response - chances)
    _, step, failed = scipy.linalg.lapack.dposv(weighted @ weighted.T, pull)
    return chances, np.full(len(chances), np.nan) if failed else step @ problem.design


def deviance_floor(problem: Regression, beta: Vector) -> float:
    """By duality, no fit beats the entropy of chances that meet the score equations."""
    chances, shift = newton_shift(problem, beta)
    matched = chances + chances * (1 - chances) * shift
    entropy = np.sum(scipy.special.entr(matched) + scipy.special.entr(1 - matched))
    return 2 * float(entropy) if entropy > 0 else 0.0


@kernel
def _loss(design: Matrix, response: Vector, beta: Vector, misfit: Vector) -> float:
    """The mean negative log-likelihood. `misfit` receives the response less its fitted chance."""
    n = len(response)
    for i in range(n):
        misfit[i] = 0.0
    for k in range(len(beta)):
        if beta[k] != 0:
            for i in range(n):
                misfit[i] += beta[k] * design[k, i]
    total, product = 0.0, 1.0
    for i in range(n):
        sign = 2 * response[i] - 1
        margin = sign * misfit[i]
        odds = math.exp(-abs(margin))
        misfit[i] = sign * (odds if margin > 0 else 1.0) / (1 + odds)
        # One logarithm serves hundreds of rows.
        total, product = total + max(-margin, 0.0), product * (1 + odds)
        if product > 1e100:
            total, product = total + math.log(product), 1.0
    return (total + math.log(product)) / n


@kernel
def _fill_gram(design: Matrix, misfit: Vector, members: Indices, gram: Matrix) -> float:
    """The Hessian among `members`, over the mean weight, which is returned."""
    n, total = len(misfit), 0.0
    weights, weighted = np.empty(n), np.empty(n)
    for i in range(n):
        weights[i] = abs(misfit[i]) * (1 - abs(misfit[i])) + 1e-14
        total += weights[i]
    for a in range(len(members)):
        for i in range(n):
            weighted[i] = weights[i] * design[members[a], i]
        for k in members[: a + 1]:
            gram[members[a], k] = gram[k, members[a]] = dot(weighted, design[k]) / total
    return total / n


@kernel
def _violation(pull: float, coefficient: float, limit: float) -> float:
    return abs(pull) - limit if coefficient == 0 else abs(pull - math.copysign(limit, coefficient))


@kernel
def _follow(
    design: Matrix,
    response: Vector,
    own: int,
    grid: Vector,
    beta: Vector,
    tol: float,
    max_iter: int,
    work: Workspace,
    path: Matrix,
    deviances: Vector,
) -> float:
    p, n = design.shape
    misfit, pull, gram = np.empty(n), np.empty(p), np.zeros((p, p))
    target, limits, before = np.zeros(p), np.zeros(p), np.empty(p)
    members, inside, size = np.empty(p, np.int64), np.zeros(p, np.bool_), 0
    loss, weight, worst = _loss(design, response, beta, misfit), 1.0, 0.0
    for k in range(p):
        pull[k] = dot(design[k], misfit) / n
    for at in range(len(grid)):
        penalty, last, whole, residual = grid[at], np.inf, True, np.inf
        for _ in range(2 * max_iter):
            # `pull` is up to date for the members, and for the rest too if `whole` is set.
            residual, known = 0.0, size
            for k in range(p):
                if inside[k] or whole:
                    excess = _violation(pull[k], beta[k], penalty * (k != own))
                    residual = max(residual, excess)
                    if not inside[k] and (excess > tol or beta[k] != 0 or k == own):
                        members[size], inside[k], size = k, True, size + 1
            if size > known or (residual > tol and (size <= _CHEAP_HESSIAN or residual > last / 8)):
                weight = _fill_gram(design, misfit, members[:size], gram)
            if residual <= tol:
                if whole:
                    break
                for k in range(p):
                    pull[k] = pull[k] if inside[k] else dot(design[k], misfit) / n
                whole = True
                continue
            objective, count = loss, 0
            for k in members[:size]:
                target[k] = dot(gram[k], beta) + pull[k] / weight
                limits[k] = penalty * (k != own) / weight
                objective += penalty * (k != own) * abs(beta[k])
                if beta[k] != 0:
                    work.members[count], work.coefficients[count], count = k, beta[k], count + 1
            count = solve_lasso(gram, target, limits, -1, count, max(residual / 300, 1e-15), work)
            for k in members[:size]:
                before[k], beta[k] = beta[k], 0.0
            for a in range(count):
                beta[work.members[a]] = work.coefficients[a]
            for _ in range(40):
                reached = loss = _loss(design, response, beta, misfit)
                for k in members[:size]:
                    reached += penalty * (k != own) * abs(beta[k])
                if reached <= objective + 1e-13:
                    break
                for k in members[:size]:
                    beta[k] = (beta[k] + before[k]) / 2
            for k in members[:size]:
                pull[k] = dot(design[k], misfit) / n
            last, whole = residual, False
        if not (whole and residual <= tol and loss < np.inf):
            return np.inf
        for k in range(p):
            path[at, k] = beta[k]
        deviances[at], worst = 2 * n * loss, max(worst, residual)
    return worst
