"""The error in edge probabilities that approximate prior constants cause.

Up to 20 variables they are set against exact constants. Beyond that the chain runs with no data,
where right constants return the prior, so the shift in the log odds of an edge is their error.
"""

import numpy as np

import workbench as wb
from workbench.methods.graph_posterior.chain import StructureChain

CASES = ((12, 0.5), (16, 0.5), (20, 0.2))
WITHOUT_DATA = ((50, 0.06), (100, 0.07))


def log_odds_error(p, edge_prior, constants):
    priors, rng = edge_prior * (1 - np.eye(p)), np.random.default_rng(1)
    chain = StructureChain(priors, 3.0, 3.0, np.eye(p), constants, rng)
    for sweeps in (200, 800):
        sums = {name: np.zeros((p, p)) for name in ("edge_probability", "precision")}
        chain.advance(sums, np.empty((sweeps, 2)))
    found = sums["edge_probability"].sum() / (sweeps * p * (p - 1))
    return np.log(found / (1 - found) * (1 - edge_prior) / edge_prior)


if __name__ == "__main__":
    for p, edge_prior in WITHOUT_DATA:
        for constants in ("calibrated", "closed-form"):
            shift = log_odds_error(p, edge_prior, constants)
            print(f"no data, p={p}, edge_prior {edge_prior}, {constants}: log odds {shift:+.3f}")
    genes = wb.load_example("genes")
    for p, edge_prior in CASES:
        table, upper = genes.iloc[:, -p:], np.triu_indices(p, 1)
        exact, *others = (
            wb.GraphPosterior(edge_prior, constants=constants, draws=2500).fit(table, seed=1)
            for constants in ("exact", "calibrated", "closed-form")
        )
        print(f"last {p} genes, edge_prior {edge_prior}: {exact.expected_edges:.1f} expected edges")
        for fit in others:
            gap = (fit.edge_probability - exact.edge_probability)[upper]
            noise = np.hypot(fit.monte_carlo_error(), exact.monte_carlo_error())[upper]
            print(
                f"  {fit.model.constants:12} mean {gap.mean():+.4f}   largest {abs(gap).max():.4f}"
                f"   rms {np.sqrt(np.mean(gap**2)):.4f}   rms of noise alone "
                f"{np.sqrt(np.mean(noise**2)):.4f}",
                flush=True,
            )
