# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import workbench as wb

lab = wb.Lab("lab05_stocks")

# %% Returns are not normal
stocks = lab.inputs["stocks"].set_index("ticker")
sector, jumps = stocks["sector"], stocks["jumps"].to_numpy() > 0
n, p = lab.inputs["n"], len(stocks)

figure, ax = plt.subplots(figsize=(7, 3.8), layout="constrained")
kurtosis = [stocks["kurtosis"][~jumps], stocks["kurtosis"][jumps]]
labels = ["no jump", "fell by a quarter or rose by a third in a day"]
ax.hist(kurtosis, np.geomspace(2, 1500, 30).tolist(), stacked=True, label=labels)
ax.axvline(3, color="black", linestyle="--", label="normal law")
ax.set(xscale="log", xlabel="kurtosis of daily returns", ylabel="stocks")
ax.margins(y=0.25)
ax.legend(loc="upper right")
plt.show()

# %% The nonparanormal transform
correlations = lab.inputs["correlations"]
pairs = np.triu(np.ones((p, p), bool), 1)
touched = np.logical_or.outer(jumps, jumps)
pearson, scored = correlations["Pearson"], correlations["normal scores"]

figure, ax = plt.subplots(figsize=(6, 5.4), layout="constrained")
for which, label in (
    (pairs & ~touched, "neither stock jumps"),
    (pairs & touched, "one or both do"),
):
    ax.plot(pearson[which], scored[which], ".", markersize=3, label=label)
ax.axline((0, 0), slope=1, color="grey", linewidth=0.8)
ax.set(xlabel="correlation of returns", ylabel="correlation of normal scores", aspect="equal")
ax.legend(markerscale=3, loc="lower right")
plt.show()

hidden, spared = ((scored - pearson)[pairs & which].mean() for which in (touched, ~touched))
lab.claim(
    "Jumps hide correlation, and the transform restores it",
    hidden > 2 * abs(spared),
    f"it adds {hidden:.3f} on average where a stock jumps, and {spared:.3f} elsewhere",
)

# %%
# Records hold no returns, so only live R can check the way from returns to correlations.
if lab.live:
    market = wb.load_example("stocks")
    returns = market[stocks.index]
    tables = {
        "Pearson": wb.Observations(returns),
        "normal scores": wb.Observations(returns, transform="truncation"),
        "skeptic": wb.Observations(returns, transform="skeptic"),
    }
    gap = max(np.abs(tables[kind].correlation - correlations[kind]).max() for kind in tables)
    lab.claim(
        "From the returns, Python gets the script's three correlation matrices",
        gap < 1e-10,
        f"largest difference {gap:.0e}",
    )
    report = wb.crosscheck(wb.NormalScores("truncation"), returns, backends="huge")
    print(lab.crosschecked("normal scores", report))
else:
    print("Without live R, the lab starts from the recorded correlation matrices.")

# %% The network
penalties = np.linspace(0.7, 0.2, 51)
samples = {
    kind: wb.Covariance(pd.DataFrame(matrix, stocks.index, stocks.index), n=n)
    for kind, matrix in correlations.items()
}
fits = {}
for kind, sample in samples.items():
    # Solved this tightly, the two programs match to 1e-8.
    path = wb.GraphicalLasso(tol=1e-11).path(sample, penalties)
    fits[kind] = next(fit for fit in path if fit.edge_count >= 150)
    lab.result(f"{kind}: edges along the path", [fit.edge_count for fit in path])
    lab.result(f"{kind}: precision", fits[kind].precision, tol=1e-8)

as_huge = wb.GraphicalLasso(0.4, penalize_diagonal=True).fit(samples["normal scores"])
lab.fitted("huge: precision", as_huge, "precision", backend="huge")

fits["Pearson"].plot(groups=sector, title="Returns as they are")

# %%
fits["normal scores"].plot(groups=sector, title="After the nonparanormal transform")

# %% By sector
member = pd.get_dummies(sector).to_numpy(float)
same_sector = member @ member.T > 0
rows = {}
for kind, fit in fits.items():
    counts = member.T @ fit.adjacency @ member
    counts[np.diag_indices(5)] /= 2
    degrees = fit.adjacency.sum(axis=0)
    lab.result(f"{kind}: edges by sector", counts)
    lab.result(f"{kind}: degrees", degrees)
    rows[kind] = {
        "penalty": fit.penalty,
        "edges": fit.edge_count,
        "within a sector": np.trace(counts) / fit.edge_count,
        "degree, jump": degrees[jumps].mean(),
        "degree, no jump": degrees[~jumps].mean(),
        "isolated": np.sum(degrees == 0),
    }
summary = pd.DataFrame.from_dict(rows, orient="index")

# Shuffling the sectors among the stocks keeps the graph, and shows what chance alone would give.
first, second = np.nonzero(fits["normal scores"].adjacency & pairs)
rng = np.random.default_rng(lab.seed)
orders = rng.permuted(np.tile(np.arange(p), (999, 1)), axis=1)
shuffled = same_sector[orders[:, first], orders[:, second]].mean(axis=1)
observed = same_sector[first, second].mean()
lab.claim(
    "The network finds the sectors",
    observed > shuffled.max(),
    f"{observed:.0%} of edges are within a sector; in 999 shuffles of the sectors, "
    f"{shuffled.mean():.0%} on average and at most {shuffled.max():.0%}",
)
before, after = summary["degree, jump"][["Pearson", "normal scores"]]
lab.claim(
    "The transform brings the stocks that jump back into the network",
    after > 2 * before,
    f"the mean degree of those {jumps.sum()} rises from {before:.1f} to {after:.1f}",
)
summary.round(2)

# %% All 452 stocks
if lab.live:
    whole = wb.GraphicalLasso(0.5).fit(wb.Observations(market, transform="truncation"))
    lab.crosschecked("all 452 stocks", wb.crosscheck(whole, backends="glasso"))
    sectors = pd.Series(market.attrs["groups"]).sort_values(kind="stable")
    graph = whole.to_frame("adjacency").loc[sectors.index, sectors.index].to_numpy()
    within = np.equal.outer(sectors.to_numpy(), sectors.to_numpy())[graph].mean()

    ends = sectors.value_counts(sort=False).cumsum()
    middles = ends - sectors.value_counts(sort=False) / 2
    figure, ax = plt.subplots(figsize=(10, 8.6), layout="constrained")
    ax.spy(graph, markersize=1)
    for end in ends:
        ax.axhline(end - 0.5, color="silver", linewidth=0.6)
        ax.axvline(end - 0.5, color="silver", linewidth=0.6)
    ax.set_yticks(middles, ends.index)
    ax.set(xticks=[], xlabel="stocks, in the same order")
    ax.set_title(f"{whole.edge_count:,} edges at λ = 0.5, {within:.0%} of them within a sector")
    plt.show()
else:
    print("This part needs live R, for the returns of all 452 stocks.")
