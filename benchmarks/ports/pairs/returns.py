import numpy as np
import pandas as pd

prices = pd.read_csv("prices.csv")
ret = np.log(prices).diff().dropna()
vol = ret.std() * 250**0.5
Sig = ret.cov()
w = pd.Series(np.linalg.solve(Sig, np.ones(4)), index=Sig.index)
w /= w.sum()
port_var = w @ Sig @ w
tau = ret.corr(method="spearman")
latent = 2 * np.sin(np.pi / 6 * tau)
worst_day = (ret @ w).to_numpy().argmin() + 1
first_month = ret.iloc[:20].mean()
