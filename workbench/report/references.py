"""The full references for the citations in a methods paragraph."""

import re

REFERENCES = {
    "Bartlett 1951": (
        "Bartlett, M. S. (1951). The effect of standardization on a χ² approximation in factor "
        "analysis. Biometrika 38, 337–344."
    ),
    "Benjamini and Hochberg 1995": (
        "Benjamini, Y. and Hochberg, Y. (1995). Controlling the false discovery rate: a "
        "practical and powerful approach to multiple testing. Journal of the Royal Statistical "
        "Society B 57, 289–300."
    ),
    "Benjamini and Yekutieli 2001": (
        "Benjamini, Y. and Yekutieli, D. (2001). The control of the false discovery rate in "
        "multiple testing under dependency. Annals of Statistics 29, 1165–1188."
    ),
    "Berger, Sun and Song 2020": (
        "Berger, J. O., Sun, D. and Song, C. (2020). Bayesian analysis of the covariance matrix "
        "of a multivariate normal distribution with a new class of priors. Annals of Statistics "
        "48, 2381–2403."
    ),
    "Bickel and Levina 2008a": (
        "Bickel, P. J. and Levina, E. (2008a). Covariance regularization by thresholding. Annals "
        "of Statistics 36, 2577–2604."
    ),
    "Bickel and Levina 2008b": (
        "Bickel, P. J. and Levina, E. (2008b). Regularized estimation of large covariance "
        "matrices. Annals of Statistics 36, 199–227."
    ),
    "Berrett et al. 2020": (
        "Berrett, T. B., Wang, Y., Barber, R. F. and Samworth, R. J. (2020). The conditional "
        "permutation test for independence while controlling for confounders. Journal of the Royal "
        "Statistical Society B 82, 175–197."
    ),
    "Bien and Tibshirani 2011": (
        "Bien, J. and Tibshirani, R. J. (2011). Sparse estimation of a covariance matrix. "
        "Biometrika 98, 807–820."
    ),
    "Cai, Zhang and Zhou 2010": (
        "Cai, T. T., Zhang, C.-H. and Zhou, H. H. (2010). Optimal rates of convergence for "
        "covariance matrix estimation. Annals of Statistics 38, 2118–2144."
    ),
    "Chandrasekaran, Parrilo and Willsky 2012": (
        "Chandrasekaran, V., Parrilo, P. A. and Willsky, A. S. (2012). Latent variable graphical "
        "model selection via convex optimization. Annals of Statistics 40, 1935–1967."
    ),
    "Chen et al. 2010": (
        "Chen, Y., Wiesel, A., Eldar, Y. C. and Hero, A. O. (2010). Shrinkage algorithms for "
        "MMSE covariance estimation. IEEE Transactions on Signal Processing 58, 5016–5029."
    ),
    "Danaher, Wang and Witten 2014": (
        "Danaher, P., Wang, P. and Witten, D. M. (2014). The joint graphical lasso for inverse "
        "covariance estimation across multiple classes. Journal of the Royal Statistical Society "
        "B 76, 373–397."
    ),
    "Dempster 1972": "Dempster, A. P. (1972). Covariance selection. Biometrics 28, 157–175.",
    "Dobra and Lenkoski 2011": (
        "Dobra, A. and Lenkoski, A. (2011). Copula Gaussian graphical models and their "
        "application to modeling functional disability data. Annals of Applied Statistics 5, "
        "969–993."
    ),
    "Epskamp, Borsboom and Fried 2018": (
        "Epskamp, S., Borsboom, D. and Fried, E. I. (2018). Estimating psychological networks "
        "and their accuracy: a tutorial paper. Behavior Research Methods 50, 195–212."
    ),
    "Fan, Feng and Wu 2009": (
        "Fan, J., Feng, Y. and Wu, Y. (2009). Network exploration via the adaptive LASSO and "
        "SCAD penalties. Annals of Applied Statistics 3, 521–541."
    ),
    "Foygel and Drton 2010": (
        "Foygel, R. and Drton, M. (2010). Extended Bayesian information criteria for Gaussian "
        "graphical models. Advances in Neural Information Processing Systems 23, 604–612."
    ),
    "Friedman, Hastie and Tibshirani 2008": (
        "Friedman, J., Hastie, T. and Tibshirani, R. (2008). Sparse inverse covariance "
        "estimation with the graphical lasso. Biostatistics 9, 432–441."
    ),
    "Hoff 2007": (
        "Hoff, P. (2007). Extending the rank likelihood for semiparametric copula estimation. "
        "Annals of Applied Statistics 1, 265–283."
    ),
    "Holm 1979": (
        "Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian "
        "Journal of Statistics 6, 65–70."
    ),
    "Hotelling 1936": (
        "Hotelling, H. (1936). Relations between two sets of variates. Biometrika 28, 321–377."
    ),
    "Huang et al. 2006": (
        "Huang, J. Z., Liu, N., Pourahmadi, M. and Liu, L. (2006). Covariance matrix selection "
        "and estimation via penalised normal likelihood. Biometrika 93, 85–98."
    ),
    "Isvoranu and Epskamp 2023": (
        "Isvoranu, A.-M. and Epskamp, S. (2023). Which estimation method to choose in network "
        "psychometrics? Deriving guidelines for applied researchers. Psychological Methods 28, "
        "925–946."
    ),
    "Janková and van de Geer 2015": (
        "Janková, J. and van de Geer, S. (2015). Confidence intervals for high-dimensional "
        "inverse covariance estimation. Electronic Journal of Statistics 9, 1205–1229."
    ),
    "Jones, Ma and McNally 2021": (
        "Jones, P. J., Ma, R. and McNally, R. J. (2021). Bridge centrality: a network approach "
        "to understanding comorbidity. Multivariate Behavioral Research 56, 353–367."
    ),
    "Ledoit and Wolf 2004": (
        "Ledoit, O. and Wolf, M. (2004). A well-conditioned estimator for large-dimensional "
        "covariance matrices. Journal of Multivariate Analysis 88, 365–411."
    ),
    "Ledoit and Wolf 2020": (
        "Ledoit, O. and Wolf, M. (2020). Analytical nonlinear shrinkage of large-dimensional "
        "covariance matrices. Annals of Statistics 48, 3043–3065."
    ),
    "Lee and Lee 2023": (
        "Lee, K. and Lee, J. (2023). Post-processed posteriors for sparse covariances. Journal "
        "of Econometrics 236, 105475."
    ),
    "Lee et al. 2024": (
        "Lee, K., Jo, S., Lee, K. and Lee, J. (2024). Scalable and optimal Bayesian inference "
        "for sparse covariance matrices via screened beta-mixture prior. Bayesian Analysis, "
        "doi:10.1214/24-BA1495."
    ),
    "Lee, Jo and Lee 2022": (
        "Lee, K., Jo, S. and Lee, J. (2022). The beta-mixture shrinkage prior for sparse "
        "covariances with near-minimax posterior convergence rate. Journal of Multivariate "
        "Analysis 192, 105067."
    ),
    "Lee, Lee and Lee 2023": (
        "Lee, K., Lee, K. and Lee, J. (2023). Post-processed posteriors for banded covariances. "
        "Bayesian Analysis 18, 1017–1040."
    ),
    "Liu and Wang 2017": (
        "Liu, H. and Wang, L. (2017). TIGER: a tuning-insensitive approach for optimally "
        "estimating Gaussian graphical models. Electronic Journal of Statistics 11, 241–294."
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
    "Opgen-Rhein and Strimmer 2007": (
        "Opgen-Rhein, R. and Strimmer, K. (2007). Accurate ranking of differentially expressed "
        "genes by a distribution-free shrinkage approach. Statistical Applications in Genetics "
        "and Molecular Biology 6, 9."
    ),
    "Opsahl, Agneessens and Skvoretz 2010": (
        "Opsahl, T., Agneessens, F. and Skvoretz, J. (2010). Node centrality in weighted "
        "networks: generalizing degree and shortest paths. Social Networks 32, 245–251."
    ),
    "Schäfer and Strimmer 2005": (
        "Schäfer, J. and Strimmer, K. (2005). A shrinkage approach to large-scale covariance "
        "matrix estimation and implications for functional genomics. Statistical Applications in "
        "Genetics and Molecular Biology 4, 32."
    ),
    "Silva and Ghahramani 2009": (
        "Silva, R. and Ghahramani, Z. (2009). The hidden life of latent variables: Bayesian "
        "learning with mixed graph models. Journal of Machine Learning Research 10, 1187–1238."
    ),
    "Stein 1975": (
        "Stein, C. (1975). Estimation of a covariance matrix. Rietz Lecture, 39th Annual Meeting "
        "of the IMS, Atlanta, Georgia."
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
    "Wang 2015": (
        "Wang, H. (2015). Scaling it up: stochastic search structure learning in graphical "
        "models. Bayesian Analysis 10, 351–377."
    ),
    "Westfall and Young 1993": (
        "Westfall, P. H. and Young, S. S. (1993). Resampling-Based Multiple Testing. Wiley."
    ),
    "Yuan and Lin 2007": (
        "Yuan, M. and Lin, Y. (2007). Model selection and estimation in the Gaussian graphical "
        "model. Biometrika 94, 19–35."
    ),
    "Zhao et al. 2012": (
        "Zhao, T., Liu, H., Roeder, K., Lafferty, J. and Wasserman, L. (2012). The huge package "
        "for high-dimensional undirected graph estimation in R. Journal of Machine Learning "
        "Research 13, 1059–1062."
    ),
    "Zou and Li 2008": (
        "Zou, H. and Li, R. (2008). One-step sparse estimates in nonconcave penalized likelihood "
        "models. Annals of Statistics 36, 1509–1533."
    ),
}


def cited_in(text: str) -> list[str]:
    """A citation is whole: "Lee and Lee 2023" is not found in "Lee, Lee and Lee 2023"."""
    found = (
        full
        for short, full in REFERENCES.items()
        if re.search(rf"(\(|; |\(after ){re.escape(short)}[;)]", text)
    )
    return sorted(found, key=str.lower)
