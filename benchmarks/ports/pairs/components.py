import numpy as np
import pandas as pd

arrests = pd.read_csv("arrests.csv", index_col=0)
Z = (arrests - arrests.mean()) / arrests.std()
R = arrests.corr()
values, V = np.linalg.eigh(R)
values = values[::-1]
V = -V[:, ::-1]
share = values / values.sum()
scores = Z.to_numpy() @ V
rank2 = V[:, :2] @ np.diag(values[:2]) @ V[:, :2].T
error = ((R.to_numpy() - rank2) ** 2).sum()
kept = np.argmax(np.cumsum(share) > 0.9) + 1
