"""The joint and latent graphical lassos against GGLasso, and the Ising model against glmnet.

Each peer gets the loosest tolerance at which the referee passes it at 1e-6, and only that run is
timed. Times are CPU seconds; set OPENBLAS_NUM_THREADS=1. It needs `pip install gglasso`.
"""

import argparse
import contextlib
import io
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import workbench as wb
from workbench.referee.ising import judge_ising
from workbench.referee.joint import judge_joint
from workbench.referee.latent import judge_latent
from workbench.referee.sample import sample_of

TOL = 1e-6
LOOP = Path(__file__).parents[1] / "r_scripts" / "backends" / "ising.R"
TIMED_LOOP = """
source(script, local = TRUE)
loadNamespace("glmnet")
spent <- system.time(found <- fit_ising(items, NULL, 0.25, thresh))
c(found, seconds = sum(spent[1:2]))
"""


def timed(call, repeats):
    seconds = []
    for _ in range(repeats):
        started = time.process_time()
        with contextlib.redirect_stdout(io.StringIO()):
            answer = call()
        seconds.append(time.process_time() - started)
    return answer, min(seconds)


def race(name, ours, theirs, residual, tolerances, repeats):
    """`theirs(tol)` gives an answer, and its seconds if it timed itself."""
    ours()
    fit, own = timed(ours, 3)
    for tol in tolerances:
        (answer, inside), seconds = timed(lambda tol=tol: theirs(tol), repeats)
        if (reached := residual(answer)) <= TOL:
            break
    seconds = inside or seconds
    print(
        f"{name:<22} {fit.edge_count:>6} edges  ours {own:7.3f} s ({residual(fit):.0e})  "
        f"peer {seconds:7.3f} s ({reached:.0e} at {tol:.0e})  {seconds / own:5.1f} times",
        flush=True,
    )


def joint(p, kind):
    """Two groups, whose sparse graphs differ among a fifth of the variables."""
    from gglasso.solver.admm_solver import ADMM_MGL

    rows = wb.RandomGraphDesign(p).sample(4 * p, seed=1).values.copy()
    rows[::2, : p // 5] = rows[::2, : p // 5][:, ::-1]
    labels, level = np.arange(4 * p) % 2, (np.log(p) / (2 * p)) ** 0.5
    model = wb.JointGraphicalLasso(0.8 * level, 0.2 * level, kind=kind)
    samples = list(map(sample_of, wb.Grouped(rows, labels).samples.values()))
    correlations, units = (
        np.array([getattr(s, n) for s in samples]) for n in ("correlation", "units")
    )

    # GGLasso does not fuse the diagonal. So for "fused" it is held to its own problem.
    def theirs(tol):
        start, form = np.array([np.eye(p)] * 2), {"fused": "FGL", "group": "GGL"}[kind]
        penalties = model.penalty, model.similarity
        found = ADMM_MGL(correlations, *penalties, form, start, tol=1e-16, rtol=tol, max_iter=5000)
        return SimpleNamespace(precisions=found[0]["Theta"] / units), None

    def residual(fit):
        whole = isinstance(fit, wb.Fit)
        return judge_joint(model, samples, fit.precisions, TOL, diagonal=whole).error

    def ours():
        return model.fit(wb.Grouped(rows, labels))

    race(f"joint, {kind}, p={p}", ours, theirs, residual, *peer_settings(p))


def latent(p):
    """A sparse graph under three hidden variables."""
    from gglasso.solver.single_admm_solver import ADMM_SGL

    rng, n = np.random.default_rng(1), 4 * p
    rows = wb.RandomGraphDesign(p).sample(n, seed=1).values
    rows = rows + rng.normal(size=(n, 3)) @ rng.normal(0, 0.4, (3, p))
    model, sample = (
        wb.LatentGraphicalLasso((np.log(p) / n) ** 0.5, 2.0),
        sample_of(wb.Observations(rows)),
    )

    def theirs(tol):
        settings = {"latent": True, "mu1": model.rank_penalty, "tol": 1e-16, "rtol": tol}
        found = ADMM_SGL(sample.correlation, model.penalty, np.eye(p), max_iter=5000, **settings)[0]
        parts = found["Theta"] / sample.units, found["L"] / sample.units
        return SimpleNamespace(sparse=parts[0], low_rank=parts[1]), None

    def residual(fit):
        return judge_latent(model, sample, fit.sparse, fit.low_rank, TOL).error

    race(f"latent, p={p}", lambda: model.fit(rows), theirs, residual, *peer_settings(p))


def peer_settings(p):
    return [1e-5, 3e-6, 1e-6, 3e-7, 1e-7, 3e-8, 1e-8, 1e-9][2 * (p > 100) :], 2 if p <= 100 else 1


def ising(p, n):
    """A ring of items. R times its own loop, so the transfer does not count."""
    ring = np.roll(np.eye(p), 1, axis=0)
    items = wb.IsingDesign(ring + ring.T).sample(n, seed=1).values
    model, sample = wb.Ising(), sample_of(wb.Observations(items))

    def theirs(thresh):
        found = wb.run_r(TIMED_LOOP, script=str(LOOP), items=items * 1.0, thresh=thresh)
        return SimpleNamespace(coefficients=found["slopes"], **found), found["seconds"].item()

    def residual(fit):
        return judge_ising(model, sample, fit, TOL).error

    name = f"Ising, p={p}, n={n}"
    race(name, lambda: model.fit(items), theirs, residual, 10.0 ** -np.arange(9, 17), 1)
    race("  glmnet's own accuracy", lambda: model.fit(items), theirs, residual, [1e-7], 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["joint", "latent", "ising"])
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 500])
    arguments = parser.parse_args()
    wb.set_threads(1)
    for p in arguments.sizes:
        for kind in ("fused", "group") if arguments.only in (None, "joint") else ():
            joint(p, kind)
        if arguments.only in (None, "latent"):
            latent(p)
    for p, n in [(25, 1000), (100, 2000)] if arguments.only in (None, "ising") else ():
        ising(p, n)


if __name__ == "__main__":
    main()
