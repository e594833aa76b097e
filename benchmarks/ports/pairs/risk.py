import numpy as np

p = 3
sizes = np.array([10, 40])
risk = []
for n in sizes:
    loss = np.empty(25)
    for r in range(25):
        x = np.random.randn(n, p)
        S = x.T @ x / n
        loss[r] = np.sum((S - np.eye(p)) ** 2)
    risk.append(loss.mean())
theory = p * (p + 1) / sizes
ratio = np.array(risk) / theory
