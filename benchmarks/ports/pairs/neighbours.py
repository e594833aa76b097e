import numpy as np
from sklearn.linear_model import Lasso

d, N = 6, 150
generator = np.random.default_rng(8)
raw = generator.normal(size=(N, d))
Y = (raw - raw.mean(0)) / raw.std(0, ddof=1)
alpha = 0.15
beta = np.zeros((d, d))
for j in range(d):
    others = [k for k in range(d) if k != j]
    lasso = Lasso(alpha=alpha, fit_intercept=False).fit(Y[:, others], Y[:, j])
    beta[others, j] = lasso.coef_
chosen = beta != 0
both = chosen & chosen.T
n_edges = both.sum() // 2
strength = np.abs(beta).sum(axis=0)
