import numpy as np
from scipy.special import ndtr

table = np.loadtxt("swiss.csv", delimiter=",", skiprows=1)
rows, columns = table.shape
covariance = np.cov(table, rowvar=False)
precision = np.linalg.inv(covariance)
root = np.sqrt(np.diag(precision))
partial = -precision / np.outer(root, root)
pairwise = partial[np.tril_indices(columns, -1)]
statistics = np.arctanh(pairwise) * np.sqrt(rows - columns - 1)
p_values = 2 * ndtr(-np.abs(statistics))
evidence = -np.log10(p_values)
