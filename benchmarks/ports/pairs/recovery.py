import numpy as np
from sklearn.covariance import graphical_lasso

X = np.loadtxt("x.csv", delimiter=",", skiprows=1)
theta = np.loadtxt("theta.csv", delimiter=",", skiprows=1)
R = np.corrcoef(X.T)
lams = np.geomspace(0.4, 0.1, 3)
path = []
for lam in lams:
    path.append(graphical_lasso(R + lam * np.eye(10), lam)[1])
up = np.triu(np.ones((10, 10), bool), 1)
tpr = [np.mean(np.abs(K[up & (theta == 1)]) > 1e-5) for K in path]
fpr = [np.mean(np.abs(K[up & (theta == 0)]) > 1e-5) for K in path]
_, omega = graphical_lasso(R + 0.2 * np.eye(10), 0.2)
fit = 100 * (np.sum(R * omega) - np.log(np.linalg.det(omega)))
ebic = fit + np.count_nonzero(omega[up]) * (np.log(100) + 2 * np.log(10))
