"""Regressions on a changing set of variables, by the sweep operator.

Only the members' rows are stored, so a variable enters or leaves in O(p * members).
"""

from typing import NamedTuple

import numpy as np

from workbench.arrays import Indices, Mask, Matrix, Vector
from workbench.kernels.compiled import inner_kernel


class Tableau(NamedTuple):
    """For an outsider, `diagonal` and `response` are its variance and its covariance with the
    response, given the members. For a member they are minus its entry of the members' inverse Gram
    matrix, and its coefficient."""

    rows: Matrix
    members: Indices
    diagonal: Vector
    response: Vector
    pivot_row: Vector


def new_tableau(p: int) -> Tableau:
    return Tableau(np.zeros((p, p)), np.zeros(p, np.int64), *np.zeros((3, p)))


@inner_kernel
def toggle(tableau: Tableau, gram: Matrix, count: int, variable: int) -> int:
    """Move `variable` into or out of the first `count` members; returns the new count."""
    rows, members, diagonal, response, pivot_row = tableau
    p, slot = len(gram), -1
    for k in range(count):
        if members[k] == variable:
            slot = k
    if slot >= 0:
        count -= 1
        for m in range(p):
            pivot_row[m] = rows[slot, m]
        for m in range(p):
            rows[slot, m] = rows[count, m]
        members[slot] = members[count]
    else:
        for m in range(p):
            pivot_row[m] = gram[variable, m]
        for k in range(count):
            link = gram[variable, members[k]]
            for m in range(p):
                pivot_row[m] -= link * rows[k, m]
        for k in range(count):
            pivot_row[members[k]] = rows[k, variable]
    inverse = 1 / diagonal[variable]
    signed = inverse if slot < 0 else -inverse
    for k in range(count):
        link = pivot_row[members[k]]
        factor = link * inverse
        for m in range(p):
            rows[k, m] -= factor * pivot_row[m]
        rows[k, variable] = link * signed
    link = response[variable]
    for m in range(p):
        diagonal[m] -= pivot_row[m] * pivot_row[m] * inverse
        response[m] -= pivot_row[m] * link * inverse
    diagonal[variable], response[variable] = -inverse, link * signed
    if slot >= 0:
        return count
    for m in range(p):
        rows[count, m] = pivot_row[m] * inverse
    rows[count, variable] = -inverse
    members[count] = variable
    return count + 1


@inner_kernel
def regress(tableau: Tableau, gram: Matrix, responses: Matrix, graph: Mask, j: int) -> int:
    """Start afresh with response j and its neighbours as members; returns their count."""
    for m in range(len(graph)):
        tableau.diagonal[m] = gram[m, m]
        tableau.response[m] = responses[j, m]
    count = 0
    for m in range(len(graph)):
        if graph[j, m]:
            count = toggle(tableau, gram, count, m)
    return count
