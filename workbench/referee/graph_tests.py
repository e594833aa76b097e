"""Questions to a sampler of graphs whose exact answers are known at any number of variables."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import scipy
from scipy.special import expit, logit, softmax

from workbench.arrays import Array, Mask, Matrix, Vector
from workbench.core.sampling.run import Run
from workbench.referee import settings
from workbench.referee.audit import kinds_of
from workbench.referee.g_wishart_integrals import decomposable_integrals
from workbench.referee.graph_enumeration import every_graph, pseudo_posterior
from workbench.referee.normal_scores import counted_scores
from workbench.referee.priors import edge_priors, scatter_of
from workbench.referee.sample import Sample, unit_diagonal

# An edge with this log Bayes factor shows an error in the likelihood, and still mixes well.
_TELLING = 3.0
_LARGEST_LOG_FACTOR, _LARGEST_LOG_ODDS, _LARGEST_PSEUDO_LOG_ODDS = 8.0, 25.0, 6.0
_MOST_CHORDS, _MOST_BLOCKS, _BLOCK = 12, 20, 5
_FEW_ROWS, _MOST_TRIPLES, _REPLICATES, _DRAWS = 12, 4, 16, 1500
_LARGEST_ERROR, _FEWEST_ROWS = 0.003, 4


class Question(NamedTuple):
    """`table` is a scatter matrix with `n` degrees of freedom, or the copula model's `n` rows.

    `fixed` marks the copula's columns that are held at their normal scores.
    """

    model: Literal["gaussian", "copula", "pseudo_likelihood"]
    table: Matrix
    n: int
    b: float
    edge_prior: Matrix
    fixed: Mask

    def halved(self) -> "Question":
        """The same covariance from half as many rows."""
        return self._replace(table=self.table * (self.n // 2 / self.n), n=self.n // 2)

    def on(self, columns: Sequence[int]) -> "Question":
        block = np.ix_(columns, columns)
        table = self.table[:, columns] if self.model == "copula" else self.table[block]
        return self._replace(
            table=table, edge_prior=self.edge_prior[block], fixed=self.fixed[list(columns)]
        )


class ExactTest(NamedTuple):
    """Only pairs within one of the `blocks` are free. `rows` are those that the copula keeps."""

    name: str
    question: Question
    answer: Run
    blocks: Sequence[Sequence[int]] = ()
    rows: slice = slice(None)

    @property
    def free(self) -> Mask:
        prior = self.question.edge_prior
        return np.triu((prior > 0) & (prior < 1), 1)

    def first_block(self) -> "ExactTest":
        """The blocks are independent, so each is a test by itself."""
        block = np.ix_(columns := self.blocks[0], columns)
        means, errors = (
            {"edge_probability": part["edge_probability"][block]}
            for part in (self.answer.means, self.answer.errors)
        )
        answer = Run(means=means, errors=errors, freedom=self.answer.freedom)
        name = f"{self.name}, cut down to {len(columns)} variables"
        return ExactTest(name, self.question.on(columns), answer)


def question_of(model: Any, sample: Sample) -> Question:
    priors, fixed = edge_priors(model, sample), np.zeros(sample.p, bool)
    if "PseudoLikelihoodGraph" in kinds_of(model):
        scatter = sample.freedom * sample.correlation
        return Question("pseudo_likelihood", scatter, sample.freedom, math.nan, priors, fixed)
    if "CopulaGraphPosterior" not in kinds_of(model):
        scatter = scatter_of(sample, model.standardize)[0]
        return Question("gaussian", scatter, sample.freedom, model.b, priors, fixed)
    fixed[settings.columns(model.continuous or (), sample.names)] = True
    return Question("copula", sample.rows, len(sample.rows), model.b, priors, fixed)


def without_data(question: Question) -> ExactTest:
    """The posterior is the prior, but only with the right normalising constants.

    The graphs are dense enough to have cycles. The copula model gets two rows of missing cells.
    """
    p = len(question.edge_prior)
    prior = min(0.25, 2.5 / max(p - 1, 1)) * (1 - np.eye(p))
    means = {"edge_probability": prior}
    if question.model == "copula":
        empty = question._replace(table=np.full((2, p), np.nan), n=2, fixed=np.zeros(p, bool))
    else:
        empty = question._replace(table=np.zeros((p, p)), n=0)
        # Under W_G(b, I), a diagonal entry has the mean b + its number of neighbours.
        means["precision"] = np.diag(question.b + prior.sum(axis=0))
    return ExactTest("no data", empty._replace(edge_prior=prior), Run(means=means), rows=slice(0))


def tree_with_chords(question: Question) -> ExactTest:
    """The prior fixes a spanning tree, and frees chords of triangles that share no vertex.

    Every such graph is decomposable, so the chords are independent, and each has a closed-form
    Bayes factor. Its prior odds are set to cancel that. Where the evidence for every chord is
    overwhelming, and so would test nothing, the data count as fewer rows.
    """
    p, b, n = len(question.table), question.b, question.n
    scale = np.eye(p) + question.table
    triangles: list[list[int]] = []
    unused = list(range(p))
    while len(unused) >= 3 and len(triangles) < _MOST_CHORDS:
        middle = unused.pop(0)
        given = scale - np.outer(scale[middle], scale[middle]) / scale[middle, middle]
        i, j = _telling_pair(given[np.ix_(unused, unused)], n)
        triangles.append([middle, unused.pop(j), unused.pop(i)])

    lengths = 3 - np.abs(unit_diagonal(scale))
    for middle, i, j in triangles:
        lengths[middle, [i, j]] = lengths[[i, j], middle] = 1
    tree = scipy.sparse.csgraph.minimum_spanning_tree(np.triu(lengths, 1)).toarray() > 0
    prior, chances = np.array([tree | tree.T] * 2, float)

    def mean_of(*block: int) -> Matrix:
        mean, part = np.zeros((p, p)), np.ix_(block, block)
        mean[part] = (b + n + len(block) - 1) * np.linalg.inv(scale[part])
        return mean

    precision = sum((1 - prior[k].sum()) * mean_of(k) for k in range(p))
    precision += sum(mean_of(i, j) for i, j in np.argwhere(tree))
    telling = []
    for k, i, j in triangles:
        parts = ((1, (k, i, j)), (1, (k,)), (-1, (k, i)), (-1, (k, j)))
        factor = sum(sign * _log_evidence(scale[None], part, b, n)[0] for sign, part in parts)
        if -_LARGEST_LOG_ODDS < factor < _LARGEST_LOG_FACTOR:
            telling.append([k, i, j])
            prior[[i, j], [j, i]], chances[[i, j], [j, i]] = expit(-factor), 0.5
            precision += sum(sign * mean_of(*part) for sign, part in parts) / 2
    if not telling and n > 1:
        return tree_with_chords(question.halved())
    answer = Run(means={"edge_probability": chances, "precision": np.asarray(precision)})
    posed = question._replace(edge_prior=prior)
    return ExactTest("a fixed tree and free chords", posed, answer, telling)


def small_blocks(question: Question) -> ExactTest:
    """The pseudo-likelihood, with edges allowed only within blocks that can be enumerated."""
    p = len(question.table)
    strength = np.abs(unit_diagonal(question.table))
    blocks = _disjoint(p, _BLOCK, _MOST_BLOCKS, lambda block, _: -strength[block].max(axis=0))
    prior, chances, table = np.zeros((p, p)), np.zeros((p, p)), np.diag(np.diag(question.table))
    for block in blocks:
        part, pairs = np.ix_(block, block), 1 - np.eye(len(block))
        table[part], odds = question.table[part], 0 * pairs
        # An edge that is all but certain would test nothing, so the prior leans against the data.
        for _ in range(3):
            prior[part] = expit(odds) * pairs
            found = pseudo_posterior(prior[part], table[part], question.n)
            chances[part] = np.clip(found.means["edge_probability"], 0, 1)
            odds -= 0.6 * logit(chances[part])
            odds = np.clip(odds, -_LARGEST_PSEUDO_LOG_ODDS, _LARGEST_PSEUDO_LOG_ODDS)
    # The entries between blocks play no part. Without them, a tiny prior forbids an edge too.
    posed = question._replace(table=table, edge_prior=prior)
    answer = Run(means={"edge_probability": chances})
    return ExactTest("edges only within small blocks", posed, answer, blocks)


def triples_on_few_rows(question: Question, most_rows: int = _FEW_ROWS) -> ExactTest:
    """The copula model on a few rows, with edges allowed only within triples of variables."""
    p, rows = len(question.edge_prior), slice(None, None, math.ceil(question.n / most_rows))
    few = question._replace(table=question.table[rows], n=len(question.table[rows]))
    latent = [_latent(few, column, 1, np.random.default_rng(0))[0] for column in range(p)]
    strength = np.abs(np.corrcoef(latent))

    def distance(block: list[int], index: int) -> Vector:
        # Weak dependence shows an error in the prior best, and stronger one in the likelihood.
        return np.asarray(np.abs(strength[block] - 0.5 * (index % 2 == 0)).max(axis=0))

    prior, chances, errors = np.zeros((3, p, p))
    blocks = []
    for block in _disjoint(p, 3, _MOST_TRIPLES, distance):
        part, even = np.ix_(block, block), (1 - np.eye(3)) / 2
        mean, error = _copula_posterior(few.on(block)._replace(edge_prior=even))
        if error.max() <= _LARGEST_ERROR:
            prior[part], chances[part], errors[part] = even, mean, error
            blocks.append(block)
    # Strong dependence leaves few draws with much weight, unless there are still fewer rows.
    if not blocks and most_rows > _FEWEST_ROWS:
        return triples_on_few_rows(question, most_rows - 2)
    posed = few._replace(edge_prior=prior)
    return ExactTest("triples on a few rows", posed, _simulated(chances, errors), blocks, rows)


def lone_pair(question: Question) -> ExactTest:
    """Three of the variables, of which only the first two may be joined."""
    prior, chances = np.zeros((2, 3, 3))
    if question.model == "copula":
        triples = triples_on_few_rows(question)
        prior[0, 1] = prior[1, 0] = 0.5
        three = triples.question.on([*triples.blocks, range(3)][0])._replace(edge_prior=prior)
        return ExactTest(
            "one free pair on a few rows", three, _simulated(*_copula_posterior(three))
        )
    scale = np.eye(len(question.table)) + question.table
    pair = _telling_pair(scale, question.n)
    three = question.on([*pair, min({0, 1, 2} - set(pair))])
    parts = ((1, pair), (-1, pair[:1]), (-1, pair[1:]))
    factor = sum(sign * _log_evidence(scale[None], part, three.b, three.n) for sign, part in parts)
    if np.sum(factor) > _LARGEST_LOG_FACTOR and question.n > 1:
        return lone_pair(question.halved())
    odds = max(np.sum(factor), -_LARGEST_LOG_ODDS)
    prior[[0, 1], [1, 0]], chances[[0, 1], [1, 0]] = expit(-odds), expit(np.sum(factor) - odds)
    three = three._replace(table=three.table * ((prior > 0) + np.eye(3)), edge_prior=prior)
    return ExactTest("one free pair", three, Run(means={"edge_probability": chances}))


def _telling_pair(scale: Matrix, n: int) -> tuple[int, int]:
    rows, columns = np.triu_indices(len(scale), 1)
    left = np.maximum(1 - unit_diagonal(scale)[rows, columns] ** 2, 1e-300)
    best = np.abs(-n / 2 * np.log(left) - _TELLING).argmin()
    return int(rows[best]), int(columns[best])


def _log_evidence(scales: Array, block: Sequence[int], b: float, n: int) -> Vector:
    """Of a complete block of variables, for each of the posterior's scales."""
    complete, part = ~np.eye(len(block), dtype=bool), scales[:, block][:, :, block]
    above = decomposable_integrals(complete, b + n, part)[0]
    return above - decomposable_integrals(complete, b, np.eye(len(block))[None])[0]


def _disjoint(
    p: int, size: int, most: int, distance: Callable[[list[int], int], Vector]
) -> list[list[int]]:
    """Blocks that each grow by the unused variable at the least `distance(block, its number)`."""
    unused, blocks = list(range(p)), list[list[int]]()
    while len(unused) >= 3 and len(blocks) < most:
        block = [unused.pop(0)]
        while unused and len(block) < size:
            block.append(unused.pop(int(distance(block, len(blocks))[unused].argmin())))
        blocks.append(block)
    return blocks


def _copula_posterior(question: Question) -> tuple[Matrix, Matrix]:
    """Edge probabilities of three variables, and their errors.

    The latent values are drawn exactly under the empty graph. Each graph's Bayes factor is then
    the mean of its Gaussian one.
    """
    rng, graphs = np.random.default_rng(0), every_graph(3)
    latent = np.stack([_latent(question, k, _REPLICATES * _DRAWS, rng) for k in range(3)], axis=1)
    scales, pairs = np.eye(3) + latent @ latent.mT, list(itertools.combinations(range(3), 2))
    alone = np.array([_log_evidence(scales, [k], question.b, question.n) for k in range(3)])
    *joined, complete = (
        _log_evidence(scales, block, question.b, question.n) - alone[list(block)].sum(axis=0)
        for block in (*pairs, (0, 1, 2))
    )
    present = graphs[:, *np.triu_indices(3, 1)]
    logs = present @ np.array(joined)
    logs[-1] = complete
    chance = question.edge_prior[np.triu_indices(3, 1)]
    logs += scipy.special.xlogy(1, np.where(present, chance, 1 - chance)).sum(axis=1)[:, None]
    weights = softmax(logs).reshape(len(graphs), _REPLICATES, _DRAWS).sum(axis=2)
    sums = np.tensordot(weights.T, graphs, 1)
    mean = sums.sum(axis=0)
    residuals = sums - weights.sum(axis=0)[:, None, None] * mean
    return mean, residuals.std(axis=0, ddof=1) * math.sqrt(_REPLICATES)


def _latent(question: Question, column: int, draws: int, rng: np.random.Generator) -> Matrix:
    """A lone variable's latent values, (draw, row), given what was seen of it."""
    values = question.table[:, column]
    seen, noise = np.flatnonzero(~np.isnan(values)), rng.standard_normal((draws, len(values)))
    ranks = scipy.stats.rankdata(values[seen])
    if question.fixed[column] and len(set(ranks)) > 1:
        scores = counted_scores(values[seen, None], "shrinkage")[:, 0]
        noise /= np.sqrt(rng.chisquare(question.b + len(seen), (draws, 1)) / (1 + scores @ scores))
        noise[:, seen] = scores
        return noise
    places = (ranks + rng.random((draws, len(seen))) / 2).argsort(axis=1).argsort(axis=1)
    noise[:, seen] = np.take_along_axis(np.sort(noise[:, seen], axis=1), places, axis=1)
    return np.asarray(noise / np.sqrt(rng.chisquare(question.b, (draws, 1))))


def _simulated(chances: Matrix, errors: Matrix) -> Run:
    name = "edge_probability"
    return Run(means={name: chances}, errors={name: errors}, freedom=_REPLICATES - 1)
