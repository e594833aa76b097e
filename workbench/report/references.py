"""The full references for the citations in the specifications' docstrings."""

REFERENCES = {
    "Chandrasekaran, Parrilo and Willsky 2012": (
        "Chandrasekaran, V., Parrilo, P. A. and Willsky, A. S. (2012). Latent variable graphical "
        "model selection via convex optimization. Annals of Statistics 40, 1935–1967."
    ),
    "Danaher, Wang and Witten 2014": (
        "Danaher, P., Wang, P. and Witten, D. M. (2014). The joint graphical lasso for inverse "
        "covariance estimation across multiple classes. Journal of the Royal Statistical Society "
        "B 76, 373–397."
    ),
    "Dempster 1972": "Dempster, A. P. (1972). Covariance selection. Biometrics 28, 157–175.",
    "Epskamp, Borsboom and Fried 2018": (
        "Epskamp, S., Borsboom, D. and Fried, E. I. (2018). Estimating psychological networks and "
        "their accuracy: a tutorial paper. Behavior Research Methods 50, 195–212."
    ),
    "Foygel and Drton 2010": (
        "Foygel, R. and Drton, M. (2010). Extended Bayesian information criteria for Gaussian "
        "graphical models. Advances in Neural Information Processing Systems 23, 604–612."
    ),
    "Friedman, Hastie and Tibshirani 2008": (
        "Friedman, J., Hastie, T. and Tibshirani, R. (2008). Sparse inverse covariance estimation "
        "with the graphical lasso. Biostatistics 9, 432–441."
    ),
    "Isvoranu and Epskamp 2023": (
        "Isvoranu, A.-M. and Epskamp, S. (2023). Which estimation method to choose in network "
        "psychometrics? Deriving guidelines for applied researchers. Psychological Methods 28, "
        "925–946."
    ),
    "Jones, Ma and McNally 2021": (
        "Jones, P. J., Ma, R. and McNally, R. J. (2021). Bridge centrality: a network approach to "
        "understanding comorbidity. Multivariate Behavioral Research 56, 353–367."
    ),
    "Ledoit and Wolf 2004": (
        "Ledoit, O. and Wolf, M. (2004). A well-conditioned estimator for large-dimensional "
        "covariance matrices. Journal of Multivariate Analysis 88, 365–411."
    ),
    "Liu, Lafferty and Wasserman 2009": (
        "Liu, H., Lafferty, J. and Wasserman, L. (2009). The nonparanormal: semiparametric "
        "estimation of high dimensional undirected graphs. Journal of Machine Learning Research "
        "10, 2295–2328."
    ),
    "Liu, Roeder and Wasserman 2010": (
        "Liu, H., Roeder, K. and Wasserman, L. (2010). Stability approach to regularization "
        "selection (StARS) for high dimensional graphical models. Advances in Neural Information "
        "Processing Systems 23, 1432–1440."
    ),
    "Meinshausen and Bühlmann 2006": (
        "Meinshausen, N. and Bühlmann, P. (2006). High-dimensional graphs and variable selection "
        "with the lasso. Annals of Statistics 34, 1436–1462."
    ),
    "Olsson 1979": (
        "Olsson, U. (1979). Maximum likelihood estimation of the polychoric correlation "
        "coefficient. Psychometrika 44, 443–460."
    ),
    "Opsahl, Agneessens and Skvoretz 2010": (
        "Opsahl, T., Agneessens, F. and Skvoretz, J. (2010). Node centrality in weighted networks: "
        "generalizing degree and shortest paths. Social Networks 32, 245–251."
    ),
    "van Borkulo et al. 2014": (
        "van Borkulo, C. D. et al. (2014). A new method for constructing networks from binary "
        "data. Scientific Reports 4, 5918."
    ),
    "van Borkulo et al. 2023": (
        "van Borkulo, C. D., van Bork, R., Boschloo, L., Kossakowski, J. J., Tio, P., Schoevers, "
        "R. A., Borsboom, D. and Waldorp, L. J. (2023). Comparing network structures on three "
        "aspects: a permutation test. Psychological Methods 28, 1273–1285."
    ),
    "Westfall and Young 1993": (
        "Westfall, P. H. and Young, S. S. (1993). Resampling-Based Multiple Testing. Wiley."
    ),
}
