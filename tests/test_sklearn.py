import dataclasses
import importlib
import sys
import typing

import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn import covariance as sklearn_covariance
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.utils.estimator_checks import check_estimator

import workbench as wb
from workbench.core.catalogue import estimators
from workbench.sklearn import CovarianceEstimator

# For the fields that have no default, and to keep samplers short.
REQUIRED = {"penalty": 0.1, "graph": []}
QUICK = {"draws": 100, "burn_in": 20, "chains": 1, "replicates": 20}


def small(estimator):
    two = estimator is wb.LatentGraphicalLasso
    settings = {"penalty": 0.1, "rank_penalty": 0.5} if two else {}
    for field in dataclasses.fields(estimator):
        if field.default is field.default_factory:
            settings[field.name] = REQUIRED[field.name]
        elif field.name in QUICK:
            settings[field.name] = QUICK[field.name]
    return estimator(**settings)


def estimates_a_covariance(estimator):
    generic = (base for kind in estimator.__mro__ for base in vars(kind).get("__orig_bases__", ()))
    result = next(kind for base in generic for kind in typing.get_args(base))
    fields = getattr(result, "__dataclass_fields__", {})
    return getattr(result, "covariance", fields.get("covariance")) is not None


CATALOGUE = {name: kind for name, kind in estimators().items() if estimates_a_covariance(kind)}


# The checks fit dozens of times, so one sampler stands for the others.
CHECKED = [name for name, kind in CATALOGUE.items() if not hasattr(kind, "draws")]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", [*CHECKED, "banded-posterior"])
def test_scikit_learns_checks_pass(name):
    outcomes = check_estimator(CovarianceEstimator(small(CATALOGUE[name])), on_fail=None)
    failures = [outcome["exception"] for outcome in outcomes if outcome["status"] == "failed"]
    if name == "nonlinear-shrinkage":
        # Some checks fit ten rows, on which its formula is undefined.
        failures = [error for error in failures if "needs n >= 13" not in str(error)]
    assert not failures


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", CATALOGUE)
def test_every_estimator_serves_a_discriminant_analysis(name):
    adapter = CovarianceEstimator(small(CATALOGUE[name]))
    X, y = load_iris(return_X_y=True)
    classifier = LinearDiscriminantAnalysis(solver="lsqr", covariance_estimator=adapter).fit(X, y)
    pooled = np.mean([adapter.model.fit(X[y == k], seed=0).covariance for k in range(3)], axis=0)
    np.testing.assert_allclose(classifier.covariance_, pooled)


@pytest.mark.parametrize("centred", [False, True])
def test_it_matches_scikit_learns_own_estimator(chain, centred):
    ours = CovarianceEstimator(wb.SampleCovariance(), assume_centered=centred).fit(chain + 1)
    theirs = sklearn_covariance.EmpiricalCovariance(assume_centered=centred).fit(chain + 1)
    for attribute in ("covariance_", "precision_", "location_"):
        np.testing.assert_allclose(getattr(ours, attribute), getattr(theirs, attribute))
    np.testing.assert_allclose(ours.mahalanobis(chain), theirs.mahalanobis(chain))
    assert ours.result_.names == tuple(chain.columns)


def test_a_grid_search_scores_each_penalty_by_held_out_likelihood(chain):
    penalties, folds = [0.01, 0.1, 0.6], KFold(3)
    adapter = CovarianceEstimator(wb.GraphicalLasso(1.0))
    search = GridSearchCV(adapter, {"penalty": penalties}, cv=folds).fit(chain)

    def held_out(penalty, train, test):
        fit = wb.GraphicalLasso(penalty).fit(chain.iloc[train])
        return multivariate_normal(fit.data.mean, fit.covariance).logpdf(chain.iloc[test]).mean()

    scores = [np.mean([held_out(p, *fold) for fold in folds.split(chain)]) for p in penalties]
    np.testing.assert_allclose(search.cv_results_["mean_test_score"], scores)
    assert search.best_estimator_.model == wb.GraphicalLasso(penalties[np.argmax(scores)])
    assert (search.best_estimator_.precision_ == 0).any()


def test_settings_nest_through_a_classifier_and_a_tuning_rule():
    adapter = CovarianceEstimator(wb.GraphicalLasso(0.1))
    classifier = LinearDiscriminantAnalysis(solver="lsqr", covariance_estimator=adapter)
    changes = {"penalty__gamma": 0.25, "penalty": wb.EBIC(), "standardize": False}
    changed = clone(classifier).set_params(
        **{f"covariance_estimator__{name}": value for name, value in changes.items()}
    )
    expected = wb.GraphicalLasso(wb.EBIC(gamma=0.25), standardize=False)
    assert changed.covariance_estimator.model == expected
    assert changed.get_params()["covariance_estimator__penalty__gamma"] == 0.25
    assert adapter.set_params(model__penalty=0.2).model == wb.GraphicalLasso(0.2)
    with pytest.raises(ValueError, match="no setting 'alpha'; it has 'penalty'"):
        adapter.set_params(alpha=1)


def test_a_singular_estimate_never_wins_a_search(chain):
    assert CovarianceEstimator(wb.SampleCovariance()).fit(chain[:4]).score(chain) == -np.inf


def test_without_scikit_learn_the_import_says_what_to_install(monkeypatch):
    monkeypatch.delitem(sys.modules, "workbench.sklearn")
    monkeypatch.setitem(sys.modules, "sklearn.covariance", None)
    with pytest.raises(ImportError, match=r"r-interop-workbench\[sklearn\]"):
        importlib.import_module("workbench.sklearn")
