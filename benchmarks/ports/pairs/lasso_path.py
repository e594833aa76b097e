import numpy as np
from sklearn.covariance import graphical_lasso

np.random.seed(11)
p, n = 8, 120
Omega = np.eye(p) + 0.4 * (np.eye(p, k=1) + np.eye(p, k=-1))
X = np.random.multivariate_normal(np.zeros(p), np.linalg.inv(Omega), n)
S = np.cov(X.T)
lambdas = [0.4, 0.2, 0.1, 0.05]
bic, edges = [], []
for lam in lambdas:
    _, K = graphical_lasso(S, alpha=lam)
    edges.append(np.sum(np.abs(np.triu(K, 1)) > 1e-6))
    bic.append(n * (np.sum(S * K) - np.linalg.slogdet(K)[1]) + np.log(n) * edges[-1])
best = int(np.argmin(bic))
lam = lambdas[best]
precision = graphical_lasso(S + lam * np.eye(p), alpha=lam)[1]
scale = np.sqrt(np.diag(precision))
partial = -precision / np.outer(scale, scale)
