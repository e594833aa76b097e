import numpy as np
from scipy.special import chdtrc

S = np.array([[4, 2, 1, 1.5], [2, 5, 2.2, 0.4], [1, 2.2, 3, 1.1], [1.5, 0.4, 1.1, 6]])
cliques = [[0, 1], [1, 2], [2, 3], [3, 0]]
n = 50
K = np.diag(1 / np.diag(S))
change, iter = np.inf, 0
while change > 1e-9:
    old = K.copy()
    for a in reversed(cliques):
        block = np.ix_(a, a)
        K[block] += np.linalg.inv(S[block]) - np.linalg.inv(np.linalg.inv(K)[block])
    change = np.linalg.norm(K - old)
    iter += 1
W = np.linalg.inv(K)
deviance = n * (np.trace(K @ S) - np.log(np.linalg.det(K @ S)) - 4)
p_value = chdtrc(2, deviance)
