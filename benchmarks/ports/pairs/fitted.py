import numpy as np
from scipy import sparse
from sklearn.covariance import GraphicalLasso
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression

x = np.random.default_rng(2).normal(size=(100, 5))
pca = PCA().fit(x)
variances = pca.explained_variance_
fit = GraphicalLasso(alpha=0.15, covariance="precomputed").fit(np.corrcoef(x.T))
graph = sparse.csr_array(1 * (np.abs(fit.precision_) > 1e-6) - np.eye(5))
degree = graph.sum(axis=1)
model = LinearRegression().fit(x[:, 1:], x[:, 0])
slopes = model.coef_
