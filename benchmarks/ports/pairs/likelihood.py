import numpy as np
import scipy.linalg as la
from scipy.optimize import minimize_scalar

P, N = 5, 80


def ar1(rho):
    return la.toeplitz(rho ** np.arange(P))


def nll(rho):
    sigma = ar1(rho)
    return N / 2 * (np.linalg.slogdet(sigma)[1] + np.trace(la.solve(sigma, S)))


obs = np.random.default_rng(12).multivariate_normal(np.zeros(P), ar1(0.4), size=N)
S = obs.T @ obs / N
opt = minimize_scalar(nll, bounds=(-0.9, 0.9), method="bounded")
rho_hat = opt.x
grid = np.linspace(0, 0.8, 5)
profile = [nll(rho) for rho in grid]
C = la.cholesky(S, lower=True)
D = np.diag(C) ** 2
Tm = la.inv(C / np.diag(C))
kl = 0.5 * (np.trace(la.solve(ar1(0.4), S)) - P - np.log(la.det(S) / la.det(ar1(0.4))))
