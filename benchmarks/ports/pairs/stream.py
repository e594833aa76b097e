import numpy as np

import workbench as wb

stream = wb.RRandom(7)
x = stream.rnorm(90).reshape((30, 3), order="F")
x[:, 1] += x[:, 0]
B = 40
r_star = np.zeros(B)
for b in range(B):
    rows = stream.sample(30, replace=True) - 1
    r_star[b] = np.corrcoef(x[rows, 0], x[rows, 1])[0, 1]
se = r_star.std(ddof=1)
z = 0.5 * np.log((1 + r_star) / (1 - r_star))
interval = np.quantile(r_star, [0.05, 0.95])
third = x[:, 2]
