"""The G-Wishart law and posteriors over graphs, with BDgraph beside the exact answers."""

# %%
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats

import workbench as wb

lab = wb.Lab("lab11_graph_posteriors")


def cycle(order: list[int]) -> Any:
    graph = np.zeros((len(order), len(order)), dtype=bool)
    graph[order, np.roll(order, 1)] = True
    return graph | graph.T


# %% The conjugate prior
y = wb.Observations(lab.inputs["y"][:, None], mean=0)
posterior_mean = wb.GWishart([[0]], b=3).posterior(y).mean[0, 0]
lab.result("posterior mean, one variable", posterior_mean, tol=1e-9)
lab.erratum(
    "The G-Wishart posterior has the scale D + nS, not D + S (posterior mean at p = 1, n = 10)",
    printed=wb.GWishart([[0]], b=3 + 10, scale=1 + y.covariance).mean[0, 0],
    correct=posterior_mean,
    truth=lab.inputs["one_variable"],
)

# %% Drawing from it
counts = lab.inputs["trace_counts"]
omega = wb.GWishart(cycle([0, 1, 2, 3])).sample(int(counts.sum()), seed=lab.seed, method="exact")
traces, law = np.trace(omega, axis1=1, axis2=2), stats.chi2(20)
moments = np.array([traces, (traces - law.mean()) ** 2])
lab.result(
    "rgwish: mean and variance of the trace",
    moments.mean(axis=1),
    standard_error=stats.sem(moments, axis=1),
    exact=[law.mean(), law.var()],
    cause="bdgraph-rgwish-law",
)

bins = np.arange(61)
middles, expected = bins[1:] - 0.5, len(traces) * np.diff(law.cdf(bins))
common = expected > 30
figure, (left, right) = plt.subplots(1, 2, figsize=(9.5, 3.4), layout="constrained")
left.plot(middles, expected, color="black", linewidth=1, label="χ² with 20 degrees of freedom")
for name, found, colour in (
    ("Python, by rejection", np.histogram(traces, bins)[0], "C0"),
    ("rgwish", counts, "C3"),
):
    left.plot(middles, found, ".", color=colour, label=name)
    right.plot(middles[common], (found / expected)[common], ".-", color=colour)
right.axhline(1, color="black", linewidth=1)
left.set(xlabel="tr Ω", ylabel="draws", title="The trace on the four-cycle")
right.set(xlabel="tr Ω", ylabel="observed / expected", title="rgwish has too much in both tails")
figure.legend(loc="outside lower center", ncols=3)
plt.show()

# %% Normalising constants: iris
virginica = lab.inputs["virginica"]
# A covariance from 51 rows has this scatter matrix and the paper's 50 degrees of freedom.
iris = wb.Covariance(virginica / 51, n=51)
cycles = {"SL-SW-PW-PL": [0, 1, 3, 2], "SL-PL-SW-PW": [0, 2, 1, 3], "SL-SW-PL-PW": [0, 1, 2, 3]}
evidence = np.array(
    [
        wb.GWishart(cycle(order)).log_evidence(iris).value - 6 * np.log(2)
        for order in cycles.values()
    ]
)
lab.result("iris: log evidence", evidence)

# Wong, Moffa and Kuipers, Table 1.
published = np.array([-84.4412, -85.8854, -113.5226])
lab.claim(
    "The three four-cycles have the evidence that Wong, Moffa and Kuipers publish, to every digit",
    np.abs(evidence - published).max() <= 0.00005,
    ", ".join(
        f"{ours:.6f} against {theirs}" for ours, theirs in zip(evidence, published, strict=True)
    ),
)

runs = lab.inputs["gnorm_runs"]
for name, ours, integral in zip(cycles, evidence, lab.inputs["evidence"], strict=True):
    # Runs that differ by a factor of e or more are each decided by their few largest weights.
    spread = runs[name].std()
    lab.result(
        f"gnorm: {name}",
        ours,
        exact=integral,
        cause="bdgraph-gnorm-few-draws" if spread > 1 else None,
    )

pd.DataFrame(
    {"published": published, "Python": evidence, "gnorm": runs.mean(), "sd of gnorm": runs.std()}
).round(4)

# %%
figure, axes = plt.subplots(1, 3, figsize=(9.5, 2.9), sharey=True, layout="constrained")
for ax, name, ours in zip(axes, cycles, evidence, strict=True):
    ax.hist(runs[name] - ours, 12, color="C3")
    ax.axvline(0, color="black")
    ax.set(title=name, xlabel="gnorm less the exact log constant")
axes[0].set_ylabel("runs")
figure.suptitle("40 runs of 2,000 draws each: mind the horizontal scales")
plt.show()

# %% Larger graphs, noisier constants
sides, draws = np.arange(2, 7), 100_000 if lab.full else 20_000


def lattice(side: Any) -> Any:
    points = np.indices((side, side)).reshape(2, -1).T
    return np.abs(points[:, None] - points).sum(axis=2) == 1


constants = [wb.GWishart(lattice(side)).log_constant(draws=draws, seed=lab.seed) for side in sides]
errors = np.array([constant.standard_error for constant in constants])
lab.result("gnorm: lattices", [constant.value for constant in constants], standard_error=errors)

# Python integrates the four-cycle exactly, so only the larger lattices have a variance. It takes
# the vertices in another order than gnorm does, so its weights are not the same.
variances = pd.DataFrame(
    {"gnorm": lab.inputs["lattice_variance"], "Python": np.where(errors, errors**2, np.nan)},
    index=sides**2,
) * [1, draws / 100]
lab.claim(
    "The variance of an estimated non-decomposable constant grows with p",
    all(variances[name].dropna().is_monotonic_increasing for name in variances)
    and (variances.loc[36] > 4 * variances.loc[9]).all(),
    "for 100 draws at p = 9, 16, 25 and 36: "
    + "; ".join(
        f"{name} " + ", ".join(f"{value:.4f}" for value in variances[name].loc[9:])
        for name in variances
    ),
)

figure, ax = plt.subplots(figsize=(6.5, 3.4), layout="constrained")
for name, colour in (("gnorm", "C3"), ("Python", "C0")):
    ax.semilogy(variances[name], "o-", color=colour, label=name)
ax.set(xticks=sides**2, xlabel="vertices of the lattice, p", ylabel="variance, for 100 draws")
ax.set_title("The estimated log constant gets noisier with p")
ax.legend()
plt.show()


# %% All 64 graphs on iris
def plot_beside_bdgraph(title: str, fit: wb.GraphPosteriorFit, theirs: dict[str, Any]) -> None:
    later, earlier = np.tril_indices(len(fit.names), -1)
    pairs = [(fit.names[i], fit.names[j]) for i, j in zip(earlier, later, strict=True)]
    places = np.arange(len(pairs))
    figure, ax = plt.subplots(figsize=(7.5, 1.6 + 0.3 * len(pairs)), layout="constrained")
    ours = fit.edge_probability[earlier, later]
    ax.barh(places, ours, 0.7, color="lightsteelblue", label="Python, from every graph")
    spread = {"xerr": 2 * theirs["se"], "label": "bdgraph ± 2 standard errors"}
    ax.errorbar(theirs["estimate"], places, fmt="s", color="C3", ms=5, **spread)
    ax.set_yticks(places, [" - ".join(pair) for pair in pairs])
    ax.set(xlim=(0, 1.03), xlabel="posterior probability of the edge", title=title)
    ax.invert_yaxis()
    figure.legend(loc="outside lower center", ncols=3)
    plt.show()


flowers = wb.GraphPosterior(edge_prior=0.5, standardize=False).fit(iris, seed=lab.seed)
# On a symmetric matrix, this is R's order for the upper triangle.
triangle = np.tril_indices(4, -1)
chances = flowers.edge_probability[triangle]
errors = flowers.monte_carlo_error("edge_probability")[triangle]
lab.result("iris: edge probabilities", chances, standard_error=errors)

# The cross-check runs bdgraph again, and tests a cause for any difference.
report = lab.crosschecked("iris", wb.crosscheck(flowers, backends="bdgraph"))
lab.result(
    "bdgraph: iris",
    chances,
    standard_error=errors,
    exact=lab.inputs["enumerated"],
    cause="bdgraph-posterior" if report["bdgraph"].cause else None,
)
plot_beside_bdgraph("Iris virginica", flowers, lab.inputs["iris_bdgraph"])

# %% The examination marks
marks = wb.Covariance(lab.inputs["marks_correlation"], n=88)
butterfly = np.zeros((5, 5), dtype=bool)
butterfly[:3, :3] = butterfly[2:, 2:] = True
np.fill_diagonal(butterfly, False)
lab.result("marks: log evidence of the butterfly", wb.GWishart(butterfly).log_evidence(marks).value)

subjects = wb.GraphPosterior(edge_prior=0.5).fit(marks, seed=lab.seed)
plot_beside_bdgraph("The examination marks", subjects, lab.inputs["marks_bdgraph"])
lab.crosschecked("marks", wb.crosscheck(subjects, backends="bdgraph"))

# %%
best = subjects.top_graphs(5)
wings = {(marks.names[i], marks.names[j]) for i, j in np.argwhere(np.triu(butterfly))}
lab.claim(
    "The butterfly is the most probable of the 1,024 graphs, yet has less than half the posterior",
    set(best["edges"][0]) == wings and best["probability"][0] < 0.5,
    f"it has {best['probability'][0]:.3f}, and the next has {best['probability'][1]:.3f}",
)
selected = lab.inputs["marks_bdgraph"]["estimate"] > 0.5
lab.claim(
    "The edges with probability above ½ form the butterfly, in Python and in bdgraph",
    np.array_equal(subjects.adjacency, butterfly)
    and np.array_equal(selected, butterfly[np.tril_indices(5, -1)]),
    f"Python selects {subjects.adjacency.sum() // 2} edges, and bdgraph {selected.sum()}",
)
best.assign(
    edges=[
        ", ".join(
            f"{'without' if pair in wings else 'with'} {' - '.join(pair)}" for pair in changed
        )
        or "the butterfly"
        for changed in (sorted(wings ^ set(edges)) for edges in best["edges"])
    ]
).round(3)

# %%
subjects.plot()
