import numpy as np
import pandas as pd
from numpy import linalg

frame = pd.read_csv("savings.csv")
x = frame.values
S = frame.cov().values
top_left, cross, rest = S[:2, :2], S[:2, 2:], S[2:, 2:]
coefs = linalg.solve(rest, cross.T).T
schur = top_left - coefs @ cross.T
can_cor = np.sqrt(np.sort(linalg.eigvals(linalg.solve(top_left, coefs @ cross.T)))[::-1])
vals, vecs = linalg.eigh(frame.corr())
half = (vecs / np.sqrt(vals)) @ vecs.T
z = (x - x.mean(0)) / x.std(0, ddof=1)
white = z @ half
mutual = -np.log1p(-(can_cor**2)).sum() / 2
wilks = {"lambda": linalg.det(schur) / linalg.det(top_left), "df": 6}
