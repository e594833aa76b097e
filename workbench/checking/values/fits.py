"""What a reader takes from a library's fitted object: one small adapter for each kind.

An adapter gives the main parts, and then those that follow from them. The names are R's.
"""

import contextlib
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

Parts = dict[str, Any]

# scikit-learn notes these about its input and its solver.
_ABOUT_THE_RUN = ("n_features_in_", "feature_names_in_", "n_iter_", "n_samples_", "n_samples_seen_")


def reported(thing: Any) -> tuple[Parts, Parts] | None:
    """None for an object of no known kind, of which every attribute counts."""
    library = type(thing).__module__.partition(".")[0]
    if library not in _ADAPTERS and not hasattr(type(thing), "get_params"):
        return None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        main, others = _ADAPTERS.get(library, _estimator)(thing)
    return (main, others) if main else None


def _read(thing: Any, **sources: str | Callable[[Any], Any]) -> Parts:
    """The parts that this object has. A source is a function, or the names of attributes to try."""
    found = {}
    for name, source in sources.items():
        for way in source.split() if isinstance(source, str) else [source]:
            # A property is anyone's code, and may refuse in any way.
            with contextlib.suppress(Exception):
                value = getattr(thing, way) if isinstance(way, str) else way(thing)
                if value is not None and not callable(value):
                    found[name] = value
                    break
    return found


def _model_or_test(fit: Any) -> tuple[Parts, Parts]:
    if not (main := _read(fit, coefficients="params")) or hasattr(type(fit), "fit"):
        return _test(fit)
    return main, _read(
        fit,
        std_error="bse std_errors",
        statistic="tvalues tstats",
        p_value="pvalues",
        r_squared="rsquared",
        adj_r_squared="rsquared_adj",
        sigma=lambda fit: np.sqrt(fit.mse_resid if hasattr(fit, "mse_resid") else fit.s2),
        f_statistic="fvalue",
        deviance="deviance",
        loglik="llf loglik",
        residuals="resid_response resid resids",
        fitted_values="fittedvalues fitted_values",
    )


def _test(test: Any) -> tuple[Parts, Parts]:
    if main := _read(test, p_value="pvalue pval"):
        main |= _read(test, statistic="statistic stat fvalue")
        return main, _read(test, parameter="df dof", estimate="effect")
    # An optimiser's result, or a table of counts and its odds ratio.
    main = _read(test, par="x root") if hasattr(test, "fun") or hasattr(test, "root") else {}
    return main or _read(test, estimate="statistic" * (not hasattr(test, "_fields"))), _read(
        test, value="fun"
    )


def _scipy(result: Any) -> tuple[Parts, Parts]:
    if hasattr(result, "intercept_stderr"):
        main = {"coefficients": np.array([result.intercept, result.slope])}
        errors = np.array([result.intercept_stderr, result.stderr])
        return main, {"std_error": errors, "p_value": result.pvalue, "r_squared": result.rvalue**2}
    return _test(result)


def _estimator(fit: Any) -> tuple[Parts, Parts]:
    """scikit-learn ends the name of every result with an underscore."""
    learnt = {
        name: value
        for name, value in getattr(fit, "__dict__", {}).items()
        if name.endswith("_") and not name.startswith("_") and name not in _ABOUT_THE_RUN
    }
    if not type(fit).__module__.startswith("sklearn"):
        return learnt, {}
    main = (
        _read(fit, scaling="scalings_", means="means_", prior="priors_")
        or _read(fit, sdev=lambda f: np.sqrt(f.explained_variance_), rotation=_rotation)
        or _read(fit, coefficients=_coefficients)
        or _read(fit, cov="covariance_")
        or _read(fit, thresholds=lambda f: np.sort(f.tree_.threshold[f.tree_.feature >= 0]))
    )
    return (main, learnt) if main else (learnt, {})


def _rotation(fit: Any) -> Any:
    return fit.components_.T


def _coefficients(fit: Any) -> Any:
    slopes = np.atleast_2d(fit.coef_)
    constant = [np.reshape(fit.intercept_, (-1, 1))] if fit.fit_intercept else []
    return np.squeeze(np.hstack([*constant, slopes]))


def _own(result: Any) -> tuple[Parts, Parts]:
    if not hasattr(result, "quantities"):
        return {}, {}
    derived = {name: name for name in ("covariance", "partial_correlation", "adjacency")}
    main = dict(result.quantities())
    return main, {name: part for name, part in _read(result, **derived).items() if name not in main}


_ADAPTERS: dict[str, Callable[[Any], tuple[Parts, Parts]]] = {
    "statsmodels": _model_or_test,
    "linearmodels": _model_or_test,
    "scipy": _scipy,
    "sklearn": _estimator,
    "workbench": _own,
}
