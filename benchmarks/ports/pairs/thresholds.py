import numpy as np
import pandas as pd

rng = np.random.default_rng(21)
truth = np.eye(6)
truth[[0, 1, 2, 3], [1, 0, 3, 2]] = 0.5
noise = rng.standard_normal((100, 6))
X = noise @ np.linalg.cholesky(truth).T
half = rng.choice(100, 50, replace=False)
S1 = np.cov(X[half].T)
S2 = np.cov(np.delete(X, half, axis=0).T)


def soft(S, t):
    out = np.sign(S) * np.maximum(np.abs(S) - t, 0)
    np.fill_diagonal(out, np.diag(S))
    return out


ts = [0.05, 0.1, 0.2, 0.3]
fits = [soft(S1, t) for t in ts]
res = pd.DataFrame({"t": ts, "loss": [np.linalg.norm(f - S2) for f in fits]})
res["nonzero"] = [np.count_nonzero(np.triu(f, 1)) for f in fits]
u, d, vt = np.linalg.svd(S1)
top_share = d[0] / d.sum()
