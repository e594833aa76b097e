import numpy as np

gen = np.random.default_rng(23)
p = 10
x = gen.multivariate_normal(np.zeros(p), 0.3 + 0.7 * np.identity(p), 60)
train = np.sort(gen.choice(60, size=40, replace=False))
test = np.setdiff1d(np.arange(60), train)
centre = x[train].mean(0)
xtr, xte = x[train] - centre, x[test] - centre
S = xtr.T @ xtr / 40


def score(a):
    K = np.linalg.inv(S + a * np.identity(p))
    ll = (np.linalg.slogdet(K)[1] - np.einsum("ij,jk,ik", xte, K, xte) / len(xte)) / 2
    return a, ll, np.linalg.cond(K)


out = np.array([score(a) for a in np.logspace(-2, 0, 3)])
a = out[out[:, 1].argmax(), 0]
K = np.linalg.inv(S + a * np.identity(p))
beta = -K[0, 1:] / K[0, 0]
