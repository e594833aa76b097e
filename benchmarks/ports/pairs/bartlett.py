import numpy as np
from numpy.linalg import cholesky, det, inv

rs = np.random.RandomState(30)
V = np.array([[2, 0.6, 0.2], [0.6, 1, 0.3], [0.2, 0.3, 1.5]])
df = 9
A = np.diag(np.sqrt(rs.chisquare(df - np.arange(3))))
A[np.tril_indices(3, -1)] = rs.normal(size=3)
L = cholesky(V)
W = L @ A @ A.T @ L.T
expected = df * V
var_W = df * (V**2 + np.outer(V.diagonal(), V.diagonal()))
cars = np.genfromtxt("cars.csv", delimiter=",", skip_header=1)
x, am = cars[:, :3], cars[:, 3]
ns = np.bincount(am.astype(int))
S0 = np.cov(x[am == 0].T)
S1 = np.cov(x[am == 1].T)
Sp = ((ns[0] - 1) * S0 + (ns[1] - 1) * S1) / (ns.sum() - 2)
M = (ns.sum() - 2) * np.log(det(Sp)) - (ns - 1) @ np.log([det(S0), det(S1)])
centred = x - x.mean(axis=0)
md = np.einsum("ij,jk,ik->i", centred, inv(Sp), centred)
outliers = np.argsort(-md)[:3] + 1
