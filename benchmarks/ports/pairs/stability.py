import numpy as np

CUT = 0.5


def graph_of(x):
    r = np.corrcoef(x, rowvar=False)
    a = (np.abs(r) > CUT).astype(int)
    np.fill_diagonal(a, 0)
    return a


rng = np.random.default_rng(9)
n, p, n_sub = 80, 6, 12
data = rng.normal(size=(n, p)) + rng.normal(size=(n, 1))
full = graph_of(data)
freq = np.zeros((p, p))
for _ in range(n_sub):
    keep = rng.permutation(n)[:40]
    freq += graph_of(data[keep]) / n_sub
xi = 2 * freq * (1 - freq)
instability = xi[np.triu_indices(p, 1)].mean()
deg = full.sum(1)
hub = int(freq.sum(1).argmax()) + 1
