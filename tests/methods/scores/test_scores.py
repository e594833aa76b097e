import dataclasses
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import workbench as wb
from workbench.core.plot.canvas import png
from workbench.methods.scores import check as huge_simulation
from workbench.methods.scores.check import roc

MADE = wb.HubDesign(14).sample(50, seed=1)
PAIRS = np.triu_indices(14, 1)


@pytest.fixture(scope="module")
def path():
    return wb.GraphicalLasso(0.1).path(MADE.data, [0.1, 0.9, 0.2, 0.4, 0.3])


def test_scores_match_scikit_learn(path):
    for fit in path:
        scores, sides = wb.graph_scores(fit, MADE), (MADE.adjacency[PAIRS], fit.adjacency[PAIRS])

        assert scores.precision == pytest.approx(metrics.precision_score(*sides, zero_division=0))
        assert scores.recall == pytest.approx(metrics.recall_score(*sides))
        assert scores.f1 == pytest.approx(metrics.f1_score(*sides))
        assert scores.mcc == pytest.approx(metrics.matthews_corrcoef(*sides))


@pytest.mark.parametrize("absolute", [True, False])
def test_the_auc_of_tied_scores_matches_scikit_learn(absolute):
    scores = MADE.data.corr().round(1)
    ranked = (scores.abs() if absolute else scores).to_numpy()[PAIRS]

    curve = wb.roc(scores.iloc[::-1, ::-1], MADE, absolute=absolute)

    assert curve.auc == pytest.approx(metrics.roc_auc_score(MADE.adjacency[PAIRS], ranked))


def test_a_path_is_scored_in_its_own_order_and_joined_to_the_corners(path):
    curve = pickle.loads(pickle.dumps(wb.roc(path, MADE)))
    entered = sum(fit.adjacency[PAIRS].astype(int) for fit in path)

    assert list(curve.f1) == [wb.graph_scores(fit, MADE).f1 for fit in path]
    assert curve.auc == pytest.approx(metrics.roc_auc_score(MADE.adjacency[PAIRS], entered))
    assert list(curve.to_frame()["penalty"]) == list(path.penalties)
    assert curve.auc == wb.roc([fit.precision for fit in path], MADE.adjacency).auc


def test_curves_share_a_plot(path):
    figure = wb.roc(path, MADE).plot(label="$a")
    wb.roc(path[0], MADE).plot(ax=figure.axes[0], label="one fit")

    assert png(figure)
    keys = [text.get_text() for text in figure.axes[0].get_legend().get_texts()]
    assert [key.split(":")[0] for key in keys] == ["$a", "one fit"]


def test_losses_of_plain_arrays():
    estimate, truth = np.diag([4.0, 1.0]), np.diag([1.0, 5.0])

    assert wb.frobenius_loss(estimate, truth) == 5
    assert wb.operator_loss(estimate, truth) == 4
    assert wb.stein_loss(estimate, truth) == pytest.approx(4.2 - np.log(0.8) - 2)
    assert wb.stein_loss(np.ones((2, 2)), truth) == np.inf


def test_steins_loss_does_not_depend_on_units(path):
    units = np.outer(*[np.logspace(-6, 6, 14)] * 2)

    scaled = wb.stein_loss(path[0].covariance * units, MADE.covariance * units)

    assert scaled == pytest.approx(wb.stein_loss(path[0], MADE))


def test_losses_take_the_named_matrix_and_match_labels(path):
    reversed_ = path[0].to_frame("precision").iloc[::-1, ::-1]
    expected = pytest.approx(np.linalg.norm(path[0].precision - MADE.precision))

    assert wb.frobenius_loss(path[0], MADE, of="precision") == expected
    assert wb.frobenius_loss(reversed_, MADE, of="precision") == expected


@pytest.mark.parametrize(
    ("score", "message"),
    [
        (lambda: wb.frobenius_loss(MADE.precision, MADE), "say what the bare matrix is"),
        (lambda: wb.stein_loss(np.eye(2), np.ones((2, 2))), "positive definite"),
        (lambda: wb.graph_scores(np.eye(3), MADE), "3 by 3"),
        (lambda: wb.graph_scores(np.triu(MADE.adjacency), MADE), "not symmetric"),
        (lambda: wb.graph_scores(pd.DataFrame(np.eye(2), columns=[*"ab"]), np.eye(3)), "2 by 2"),
        (lambda: wb.roc(np.eye(3), np.eye(3)), "at least one edge"),
        (lambda: wb.roc([], MADE), "at least one graph"),
    ],
)
def test_bad_input_is_refused(score, message):
    with pytest.raises(wb.InputError, match=message):
        score()


@pytest.mark.needs_r("huge")
def test_huges_f1_is_explained(path, each_r):
    for curve in (wb.roc(path, MADE), wb.roc(MADE.data.corr(), MADE)):
        found = wb.crosscheck(curve)["huge"]

        assert found.verdict == "explained"
        assert "rates instead of counts" in found.cause.name
        assert [d.quantity for d in found.differences if not d.within] == ["f1"]


@pytest.mark.needs_r("huge")
def test_a_native_miscount_is_never_explained(path):
    curve = wb.roc(path, MADE)
    wrong = dataclasses.replace(curve, false_positives=curve.false_positives + 1)

    assert wb.crosscheck(wrong).verdict == "disagree"


@pytest.mark.needs_r("huge")
def test_another_error_in_f1_is_not_explained(path, monkeypatch):
    curve = wb.roc(path, MADE)
    answer = roc(curve)
    monkeypatch.setattr(huge_simulation, "roc", lambda _: {**answer, "f1": 1.01 * answer["f1"]})

    assert wb.crosscheck(curve).verdict == "disagree"
