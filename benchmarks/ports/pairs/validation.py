import numpy as np


def band(S, k):
    i, j = np.indices(S.shape)
    return S * (np.abs(i - j) <= k)


rng = np.random.default_rng(5)
n, p = 60, 7
L = np.linalg.cholesky(0.5 ** np.abs(np.arange(p)[:, None] - np.arange(p)))
X = rng.normal(size=(n, p)) @ L.T
folds = rng.permutation(np.arange(n) % 3)
risk = np.zeros((3, 4))
for f in range(3):
    train = X[folds != f]
    test = X[folds == f]
    S_train = np.cov(train, rowvar=False)
    S_test = np.cov(test, rowvar=False)
    for k in range(4):
        risk[f, k] = np.sum((band(S_train, k) - S_test) ** 2)
mean_risk = risk.mean(axis=0)
k_best = np.argmin(mean_risk)
S = X - X.mean(axis=0)
S = S.T @ S
S /= n - 1
S = band(S, k_best)
