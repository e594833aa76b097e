"""Spike-and-slab sampling of a precision matrix, where the data say little within the spike.

Write each entry as s + w, with s ~ N(0, spike²), and w ~ N(0, slab² - spike²) on an edge and zero
off it. Given s the spike is a point mass, so only a column's edges need be integrated out, and the
column costs O(p²). The s are drawn singly, which is quick because their prior all but fixes them.
"""

import math

import numpy as np

from workbench.arrays import Matrix
from workbench.kernels.columns import attach, detach, draw_normal, invert
from workbench.kernels.compiled import kernel
from workbench.methods.covariance_priors.chains.sparse_covariance import record
from workbench.methods.graph_posterior.tableau import Tableau, toggle

_LARGEST_EXPONENT = 200.0


@kernel
def advance_narrow(
    rng: np.random.Generator,
    matrix: Matrix,
    inverse: Matrix,
    included: Matrix,
    scatter: Matrix,
    n: float,
    spike: float,
    slab: float,
    edge_prior: float,
    rate: float,
    total: Matrix,
    probability: Matrix,
    trace: Matrix,
) -> None:
    p, excess, share = len(matrix), slab**2 - spike**2, (spike / slab) ** 2
    form, column, entries, values = np.empty((p, p)), np.empty(p), np.empty(p), np.empty(p)
    diagonal, response, members = np.empty(p), np.empty(p), np.empty(p, np.int64)
    tableau = Tableau(np.empty((p, p)), members, diagonal, response, np.empty(p))
    everything, prior_odds = np.arange(p), edge_prior / (1 - edge_prior)
    for sweep in range(len(trace)):
        edges = 0
        for j in range(p):
            detach(inverse, j, column)
            # The column's normal form is `weight` times K, and `response` is h - Qu.
            weight = scatter[j, j] + rate
            for a in range(p):
                response[a] = weight * column[a] / column[j] - scatter[j, a]
            for a in range(p):
                entries[a] = old = matrix[j, a] if a != j else 0.0
                if included[j, a]:
                    entries[a] = share * old + spike * math.sqrt(1 - share) * rng.standard_normal()
                    continue
                if a != j and spike > 0:
                    spread = 1 / (weight * inverse[a, a] + 1 / spike**2)
                    entries[a] = spread * (response[a] + weight * inverse[a, a] * old)
                    entries[a] += math.sqrt(spread) * rng.standard_normal()
                    step = weight * (entries[a] - old)
                    for m in range(p):
                        response[m] -= step * inverse[a, m]

            # From here on `entries` holds s, and `response` is h - Qs.
            for a in range(p):
                diagonal[a] = inverse[a, a] + 1 / (weight * excess)
                if included[j, a]:
                    step = weight * (matrix[j, a] - entries[a])
                    for m in range(p):
                        response[m] += step * inverse[a, m]
            count = 0
            for a in range(p):
                column[a] = response[a]
            for a in range(p):
                if included[j, a]:
                    count = toggle(tableau, inverse, count, a)
            for a in range(p):
                if a == j:
                    continue
                present, spread = included[j, a] > 0, 1 / (abs(diagonal[a]) * weight)
                width = abs(diagonal[a]) / weight if present else spread
                exponent = min(response[a] ** 2 * spread / 2, _LARGEST_EXPONENT)
                odds = prior_odds * math.sqrt(width / excess) * math.exp(exponent)
                chance = odds / (1 + odds)
                probability[a, j] = probability[j, a] = probability[j, a] + chance / 2
                if (rng.random() < chance) != present:
                    included[a, j] = included[j, a] = 1 - included[j, a]
                    count = toggle(tableau, inverse, count, a)

            for s in range(count):
                values[s] = column[members[s]]
                for t in range(s + 1):
                    form[s, t] = weight * inverse[members[s], members[t]]
                form[s, s] += 1 / excess
                edges += members[s] < j
            draw_normal(rng, form, values, count)
            for s in range(count):
                entries[members[s]] += values[s]
            gap = 2 * rng.standard_gamma(n / 2 + 1) / weight
            attach(matrix, inverse, j, everything, entries, p, gap, column)
        trace[sweep, 0] = invert(matrix, inverse, form)
        trace[sweep, 1] = record(matrix, total)
        trace[sweep, 2] = edges
