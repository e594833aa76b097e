# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from numpy.typing import NDArray

import workbench as wb

lab = wb.Lab("lab01_networks")

# %% A random DAG
p, n = 20, 200
effects = lab.inputs["effects"]
mixing = np.linalg.inv(np.eye(p) - effects)
dag = wb.CovarianceDesign(mixing @ mixing.T).truth()
lab.result("DAG: precision", dag.precision)

# R's own normal draws, which fill a matrix column by column.
noise = wb.RRandom(lab.seed).rnorm(n * p).reshape(p, n).T
lab.result("DAG: sample covariance", wb.SampleCovariance().fit(noise @ mixing.T).covariance)

# %% The moral graph
# R married the parents; this graph is read off the zeros of the inverse covariance.
lab.result("DAG: moral graph", dag.adjacency)

collider = np.array([[0, 0, 0], [0, 0, 0], [0.8, 0.8, 0]])
paths = np.linalg.inv(np.eye(3) - collider)
lab.erratum(
    "The undirected truth is the moral graph, not the DAG: ω₁₂ in the collider 1 → 3 ← 2",
    printed=(collider + collider.T)[0, 1],
    correct=collider[2, 0] * collider[2, 1],
    truth=np.linalg.inv(paths @ paths.T)[0, 1],
)

arrows = effects != 0
married = np.tril(dag.adjacency) & ~arrows
figure, (left, right) = plt.subplots(1, 2, figsize=(11, 5.2), layout="constrained")
for pairs, marker, label in ((arrows, "s", "arrow"), (married, "x", "married parents")):
    rows, columns = np.nonzero(pairs)
    left.plot(columns + 1, rows + 1, marker, label=f"{label} ({len(rows)})")
left.plot([1, p], [1, p], color="lightgrey")
ticks = [1, 5, 10, 15, 20]
left.set(xlabel="column (parent)", ylabel="row (child)", xticks=ticks, yticks=ticks)
left.set(title="Nonzero entries of Ω below the diagonal", aspect="equal", ylim=(p + 1, 0))
left.legend()
dag.plot(ax=right, title="The moral graph")
plt.show()


# %% Hubs in a DAG
def standard_error(draws: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(draws.std(axis=0, ddof=1) / np.sqrt(len(draws)))


def expected_degrees(q: float, parents: int) -> NDArray[np.float64]:
    later, earlier = np.tril_indices(p, -1)
    shared_children = (p - 1 - later) * (later < parents)
    joined = (1 - (1 - q) * (1 - q**2) ** shared_children) * (earlier < parents)
    return np.asarray(np.bincount(later, joined, p) + np.bincount(earlier, joined, p), float)


def expected_variances(q: float, parents: int) -> NDArray[np.float64]:
    mean_square = (0.3**2 + 0.3 * 0.8 + 0.8**2) / 3
    return np.asarray((1 + q * mean_square) ** np.minimum(np.arange(p), parents))


seeds = range(lab.seed, lab.seed + (5000 if lab.full else 500))
dags = {
    "random DAG": (wb.RandomDAGDesign(p, 0.1), 0.1, p),
    "hub DAG": (wb.HubDAGDesign(p, 0.25), 0.25, 5),
}
mean_degrees = {}
figure, ax = plt.subplots(figsize=(7, 4), layout="constrained")
for kind, (recipe, q, parents) in dags.items():
    laws = [recipe.truth(seed) for seed in seeds]
    degrees = np.array([law.adjacency.sum(axis=0) for law in laws], float)
    variances = np.array([np.diag(law.covariance) for law in laws])
    for name, draws, exact in (
        ("mean degrees", degrees, expected_degrees(q, parents)),
        ("mean variances", variances, expected_variances(q, parents)),
    ):
        error = standard_error(draws)
        lab.result(f"{kind}: {name}", draws.mean(axis=0), standard_error=error, exact=exact)
    mean_degrees[kind] = degrees.mean(axis=0)
    (points,) = ax.plot(range(1, p + 1), mean_degrees[kind], "o", label=kind)
    ax.plot(range(1, p + 1), expected_degrees(q, parents), color=points.get_color())
ax.set(xlabel="node", ylabel="mean degree", xticks=ticks, ylim=(0, 7.5))
ax.set_title("Degrees in the moral graph: simulated (points) and exact (lines)")
ax.legend()
plt.show()

hubs, others = np.split(mean_degrees["hub DAG"], [5])
lab.claim(
    "The leading nodes of a hub DAG are hubs",
    hubs.min() > 2 * others.max(),
    f"mean degree at least {hubs.min():.1f}, against at most {others.max():.1f} for the rest",
)

# Two hubs among eight nodes, with every arrow that is allowed.
allowed = np.tri(8, k=-1, dtype=bool)
two_hubs = wb.HubDAGDesign(8, 1.0).truth(lab.seed)
lab.erratum(
    "Hubs are the leading columns of A, not its rows: the variables that hub 1 of 2 reaches, p = 8",
    printed=allowed[:2, :][:, 0].sum(),
    correct=allowed[:, :2][:, 0].sum(),
    truth=float(np.count_nonzero(two_hubs.covariance[0, 1:])),
)

# %% Band, hub and scale-free networks
designs = {
    "band": wb.BandDesign(p, bandwidth=2),
    "hub": wb.HubDesign(p, groups=2),
    "scale-free": wb.GraphDesign(lab.inputs["scale_free"]),  # the graph that R drew
}
truths = {kind: design.truth(lab.seed) for kind, design in designs.items()}

figure, axes = plt.subplots(2, 3, figsize=(12, 8), layout="constrained")
for (kind, truth), (top, bottom) in zip(truths.items(), axes.T, strict=True):
    lab.result(f"{kind}: graph", np.abs(np.linalg.inv(truth.covariance)) * (1 - np.eye(p)) > 1e-8)
    lab.result(f"{kind}: covariance", truth.covariance)
    lab.result(f"{kind}: precision", truth.precision)
    strength = truth.partial_correlation[truth.adjacency].mean()
    truth.plot(ax=top, title=f"{kind}: partial correlation {strength:.2f}", legend=False)
    extent = (0.5, p + 0.5, p + 0.5, 0.5)
    image = bottom.imshow(truth.covariance, cmap="RdBu", vmin=-1, vmax=1, extent=extent)
    bottom.set(title=f"{kind}: Σ", xticks=ticks, yticks=ticks)
figure.colorbar(image, ax=axes[1], label="correlation", shrink=0.8)
plt.show()

# %% Degrees of a scale-free network
size, d = 150, np.arange(2, 16)
growing = wb.ScaleFreeDesign(size)
grown = [growing.truth(seed).adjacency.sum(axis=0) for seed in seeds[: len(seeds) // 5]]
tails = (np.array(grown)[:, :, None] >= d).mean(axis=1)

# The exact expected number of nodes of each degree, as the network grows from one edge.
degree = np.arange(size + 1)
counts = 2.0 * (degree == 1)
for edges in range(1, size - 1):
    promoted = counts * degree / (2 * edges)
    counts += np.roll(promoted, 1) - promoted + (degree == 1)
exact_tail = counts[::-1].cumsum()[::-1][d] / size

share, error = tails.mean(axis=0), standard_error(tails)
lab.result("share of nodes with degree at least d", share, standard_error=error, exact=exact_tail)

power_law, exponential = 2 / (d * (d + 1)), 2.0 ** (1 - d)
at = d == 10
lab.erratum(
    "Scale-free degrees follow a power law, not an exponential one: P(degree ≥ 10)",
    printed=exponential[at].item(),
    correct=power_law[at].item(),
    truth=share[at].item(),
    # Monte Carlo error, and the distance of a finite network from the limit.
    tol=(3.3 * error + np.abs(exact_tail - power_law))[at].item(),
)

figure, ax = plt.subplots(figsize=(7, 4), layout="constrained")
ax.loglog(d, share, "o", label=f"{len(grown)} networks of {size} nodes")
ax.loglog(d, power_law, label="power law")
ax.loglog(d, exponential, "--", label="exponential")
ax.set(xlabel="degree d", ylabel="share of nodes with degree at least d")
ax.set_xticks([2, 3, 5, 10, 15], ["2", "3", "5", "10", "15"])
ax.set_xticks([], minor=True)
ax.legend()
plt.show()


# %% Do the samples follow the law?
def squared_error(fit: wb.CovarianceFit, truth: wb.Truth) -> float:
    return wb.frobenius_loss(fit, truth) ** 2


sizes = np.array([25, 100, 400])
study = wb.Study(
    designs,
    wb.SampleCovariance(),
    n=sizes.tolist(),
    replicates=1000 if lab.full else 100,
    metrics=squared_error,
    seed=lab.seed,
)
table = study.run().table().set_index(["design", "n"])
compared = {}
for kind, truth in truths.items():
    sigma, found = truth.covariance, table.loc[kind]
    exact = ((sizes - 1) * np.trace(sigma) ** 2 + sizes * np.sum(sigma**2)) / sizes**2
    name = f"{kind}: squared error of S"
    lab.result(name, found["mean"], standard_error=found["mc_error"], exact=exact)
    compared[kind] = pd.DataFrame(found)[["mean", "mc_error"]].assign(exact=exact)
pd.concat(compared).round(3)
