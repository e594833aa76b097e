import numpy as np

Y = np.genfromtxt("air.csv", delimiter=",", skip_header=1, missing_values="NA")
n_missing = np.isnan(Y).sum(axis=0)
mu = np.nanmean(Y, axis=0)
Sigma = np.diag(np.nanvar(Y, axis=0, ddof=1))
for _ in range(15):
    filled = Y.copy()
    extra = np.zeros((4, 4))
    for i, row in enumerate(Y):
        m = np.isnan(row)
        if m.any():
            B = Sigma[m][:, ~m] @ np.linalg.inv(Sigma[~m][:, ~m])
            filled[i, m] = mu[m] + B @ (row[~m] - mu[~m])
            extra[np.ix_(m, m)] += Sigma[m][:, m] - B @ Sigma[~m][:, m]
    mu = filled.mean(axis=0)
    Sigma = ((filled - mu).T @ (filled - mu) + extra) / len(Y)
Rho = Sigma / np.sqrt(np.outer(np.diag(Sigma), np.diag(Sigma)))
entropy = 0.5 * np.log(np.linalg.det(2 * np.pi * np.e * Sigma))
