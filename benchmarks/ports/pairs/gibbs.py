import numpy as np
from scipy import special, stats

y = np.loadtxt("y.csv", delimiter=",", skiprows=1)
n = y.shape[0]
k0, v0, m0, L0 = 2, 5, np.array([3, 70]), np.diag([1, 100])
ybar = np.mean(y, axis=0)
SS = (n - 1) * np.cov(y, rowvar=False)
mn = (k0 * m0 + n * ybar) / (k0 + n)
Ln = L0 + SS + k0 * n / (k0 + n) * np.outer(ybar - m0, ybar - m0)
draws = stats.wishart(v0 + n, np.linalg.inv(Ln)).rvs(200)
rho = -draws[:, 0, 1] / np.sqrt(draws[:, 0, 0] * draws[:, 1, 1])
ci = np.percentile(rho, [2.5, 97.5])
K_mean = draws.mean(axis=0)
evidence = -n * np.log(np.pi) + special.multigammaln((v0 + n) / 2, 2)
evidence -= special.multigammaln(v0 / 2, 2)
evidence += v0 / 2 * np.log(np.linalg.det(L0)) - (v0 + n) / 2 * np.log(np.linalg.det(Ln))
evidence += np.log(k0 / (k0 + n))
