"""The same data in R and in Python, as the first lines of a script and of its port."""

DATA = "X <- matrix(sin((1:120)^2), 40); x <- X[, 1]; y <- X[, 2] * 3 + x\n"
PORTED = "X = np.sin(np.arange(1, 121) ** 2).reshape(3, 40).T; x = X[:, 0]; y = X[:, 1] * 3 + x\n"
SCIPY = PORTED + "from scipy import stats\n"
PYPLOT = PORTED + "import matplotlib.pyplot as plt\n"
OLS = PORTED + "import pandas as pd, statsmodels.api as sm\nD = sm.add_constant(x)\n"
