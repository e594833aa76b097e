import numpy as np

rng = np.random.default_rng(1)
n, p = 60, 4
Sigma = 0.6 ** np.abs(np.subtract.outer(np.arange(p), np.arange(p)))
U = np.linalg.cholesky(Sigma).T
Z = rng.standard_normal((n, p))
X = Z @ U
x_bar = X.mean(axis=0)
S = np.cov(X, rowvar=False)
sds = X.std(axis=0, ddof=1)
R = np.corrcoef(X, rowvar=False)
K = np.linalg.inv(S)
d = np.sqrt(np.diag(K))
pcor = -K / np.outer(d, d)
np.fill_diagonal(pcor, 1)
log_det = np.log(np.linalg.det(S))
loglik = -n / 2 * (p * np.log(2 * np.pi) + log_det + np.trace(S @ K))
widest = np.argmax(sds) + 1
check = np.abs(S @ K - np.eye(p)).max()
