"""Whether a stepwise search took the best step each time, and stopped only when none was left."""

import dataclasses
import math
from typing import Any, NamedTuple

import numpy as np

from workbench.arrays import Mask, Matrix
from workbench.referee.audit import Audit, audits
from workbench.referee.defaults import declare_defaults
from workbench.referee.derived import audit_graph, from_precision, partial_correlations
from workbench.referee.glasso import judge_precision
from workbench.referee.ruling import Ruling
from workbench.referee.sample import Sample

declare_defaults("StepwiseGraph", gamma=0.5, start="glasso", stepwise=True)


class Graphs(NamedTuple):
    """The criterion of any graph, by Newton's method on the entries that it leaves free."""

    correlation: Matrix
    n: int
    gamma: float

    @classmethod
    def of(cls, model: Any, sample: Sample) -> "Graphs":
        return cls(sample.correlation, sample.size, model.gamma)

    @property
    def price(self) -> float:
        return math.log(self.n * float(len(self.correlation)) ** (4 * self.gamma))

    def criterion(self, precision: Matrix, graph: Mask) -> float:
        loss = np.sum(precision * self.correlation) - np.linalg.slogdet(precision / 2 / np.pi)[1]
        return float(self.n * loss + self.price * (np.triu(graph, 1).sum() + len(graph)))

    def fitted(self, graph: Mask, near: Matrix | None = None) -> tuple[float, Matrix]:
        free = graph | np.eye(len(graph), dtype=bool)
        near = np.eye(len(graph)) if near is None else near
        # What is cut goes to the diagonal, which keeps the matrix positive definite.
        precision = near * free + np.diag(np.abs(near * ~free).sum(axis=1))
        i, j = np.nonzero(np.triu(free))
        for _ in range(1000):
            w = np.linalg.inv(precision)
            slope = (w - self.correlation)[i, j]
            move = np.linalg.solve(w[i][:, i] * w[j][:, j] + w[i][:, j] * w[j][:, i], slope)
            step, decrement = np.zeros_like(w), math.sqrt(max(2 * move @ slope, 0))
            step[i, j] = move
            precision = precision + (step + step.T) / (1 + decrement)
            if decrement < 1e-5:
                break
        return self.criterion(precision, graph), precision

    def least_neighbour(self, graph: Mask, precision: Matrix, below: float) -> float:
        """The least criterion of the graphs one edge away, or `below` if none is less."""
        own, w = self.criterion(precision, graph), np.linalg.inv(precision)
        i, j = np.triu_indices(len(graph), 1)
        k, both = precision[i, j], precision[i, i] * precision[j, j]
        # By duality, W with one entry moved bounds the likelihood of the graph with that flipped.
        moved = np.where(graph[i, j], k / (both - k**2), (self.correlation - w)[i, j])
        with np.errstate(divide="ignore"):
            change = self.n * np.log(np.maximum((1 + moved * k) ** 2 - moved**2 * both, 0))
        bounds = own + change + np.where(graph[i, j], -self.price, self.price)
        for at in np.flatnonzero(bounds < below):
            below = min(below, self.fitted(flipped(graph, i[at], j[at]), precision)[0])
        return below

    def gain_from(self, graph: Mask) -> float:
        value, precision = self.fitted(graph)
        return value - self.least_neighbour(graph, precision, value)


def flipped(graph: Mask, first: int, second: int) -> Mask:
    other = graph.copy()
    other[first, second] = other[second, first] = not graph[first, second]
    return other


def judge_stepwise(model: Any, sample: Sample, fit: Any, tol: float) -> Ruling:
    """The estimate must maximise the likelihood on its own graph, and have that criterion."""
    precision = fit.precision * sample.units
    ruling = judge_precision(sample.correlation, precision, np.where(precision, 0, np.inf), tol)
    if not ruling.passed:
        return ruling
    due = Graphs.of(model, sample).criterion(precision, precision != 0)
    if not abs(fit.criterion - due) <= 1e-7 * sample.size * sample.p:
        return dataclasses.replace(ruling, error=math.inf, remark="misstates its criterion")
    return dataclasses.replace(ruling, measures={"criterion": due})


@audits("StepwiseGraph")
def _stepwise(audit: Audit) -> None:
    sample, model, fit = audit.sample, audit.model, audit.fit
    graphs, slack = Graphs.of(model, sample), 1e-4 + 1e-8 * sample.size * sample.p
    graph = audit.solved("start")
    if model.start != "glasso":
        audit.expect("start", ~np.eye(sample.p, dtype=bool) & (model.start == "full"))
    value, precision = graphs.fitted(graph)
    steps = audit.solved("steps")
    audit.require("steps", model.stepwise or not len(steps), "should not be there")
    for number, pair in enumerate(steps, 1):
        after = flipped(graph, *pair)
        reached, following = graphs.fitted(after, precision)
        least = graphs.least_neighbour(graph, precision, min(reached, value) - slack)
        audit.require("steps", least >= reached - 2 * slack, f"miss a better edge at step {number}")
        graph, value, precision = after, reached, following
    if model.stepwise:
        least = graphs.least_neighbour(graph, precision, value - slack)
        audit.require("steps", least >= value - slack, "stop although one edge would still gain")
    audit.expect("criterion", value, slack, 1)
    from_precision(audit, estimate := audit.solved("precision"))
    values = {"partial_correlation": partial_correlations(estimate), "precision": estimate}
    audit_graph(audit, "conditional", graph, **values)
    counts = [fit.facts()[name] for name in ("edges at the start", "steps taken")]
    audit.expect("facts", [np.triu(fit.start).sum(), len(steps)], found=counts)
