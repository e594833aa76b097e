import numpy as np

I4 = np.eye(4)
B = np.zeros((4, 4))
for child, parent, effect in [(2, 1, 0.8), (3, 1, -0.5), (4, 2, 0.6), (4, 3, 0.7)]:
    B[child - 1, parent - 1] = effect
D = np.diag([1, 0.5, 0.8, 0.3])
A = np.linalg.inv(I4 - B)
Sigma = A @ D @ A.T
Omega = np.linalg.inv(Sigma)
moral = (np.abs(Omega) > 1e-10) & ~np.eye(4, dtype=bool)
v = np.ones(4) / 2
while True:
    w = Sigma @ v
    w /= np.linalg.norm(w)
    if np.allclose(w, v, atol=1e-12, rtol=0):
        break
    v = w
top = v @ Sigma @ v
vec = Sigma.reshape(-1, 2, order="F")
