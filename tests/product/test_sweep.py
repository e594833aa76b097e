"""Every deterministic estimator against each of its backends, on generated problems.

WORKBENCH_SWEEP=65 takes 65 problems for each estimator in place of one of each kind, and puts
them to both versions of huge. A failure names its problem, which `generated.case` rebuilds.
"""

import os
import tomllib
from collections import Counter
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from product.alterations import alterations
from product.generated import KINDS, ROUTES, RULES, answered_case, case, problem, real_case

import workbench as wb
from workbench.checking.compare import compare_fits
from workbench.errors import UnsupportedError
from workbench.r.installation import REFERENCE_PACKAGES

LONG = os.environ.get("WORKBENCH_SWEEP")
PROBLEMS = int(LONG or len(KINDS))
# How many of the quick sweep's problems get no verdict. A change in these needs a reason.
UNANSWERED = tomllib.loads(Path(__file__).with_name("unanswered.toml").read_text("utf-8"))

pytestmark = [
    pytest.mark.needs_r("glasso", "huge", *REFERENCE_PACKAGES),
    pytest.mark.filterwarnings("ignore::workbench.errors.WorkbenchWarning"),
]


def on_each_r(routes):
    """huge 1.3.5 spends most of a second on each call, so the quick sweep leaves it to 1.5."""
    versions = {"huge": ["latest R", *["system R"] * bool(LONG)]}
    rows = [(*route, r) for route in routes for r in versions.get(route[1], ["system R"])]
    return pytest.mark.parametrize(("method", "backend", "each_r"), rows, indirect=["each_r"])


@pytest.fixture(autouse=True)
def _a_hang_is_a_failure(monkeypatch):
    monkeypatch.setenv("WORKBENCH_R_TIMEOUT", "120")


def is_finite(fit):
    arrays = [np.asarray(value) for value in fit.quantities().values()]
    # Normal scores keep the table's gaps.
    gaps = np.isnan(fit.data.raw).sum() if isinstance(fit.model, wb.NormalScores) else 0
    if isinstance(fit, wb.CentralityFit):
        # Closeness is that within the largest component.
        gaps = fit.data.p - max(map(len, nx.connected_components(wb.to_networkx(fit.estimate))))
        gaps *= fit.estimate.edge_count > 0
    return sum((~np.isfinite(array)).sum() for array in arrays if array.dtype.kind == "f") == gaps


def outcome(model, data, backend, seed):
    """A verdict that passes, "refused" or "unsupported"; anything else says what went wrong."""
    try:
        ours = model.fit(data, seed=seed)
    except wb.InputError as refusal:
        return "refused" if "\n" not in str(refusal) else f"unclear refusal: {refusal}"
    if not is_finite(ours):
        return "the native result is not finite"
    comparison = wb.crosscheck(ours, backends=[backend], seed=seed)[backend]
    if comparison.verdict == "unchecked":
        with pytest.raises(UnsupportedError):
            model.fit(data, backend=backend, seed=seed)
        return "unsupported"
    return comparison.verdict if comparison.verdict.passed else comparison.reason


@on_each_r(ROUTES)
@pytest.mark.slow
def test_each_problem_agrees_is_explained_or_is_refused(method, backend, each_r):
    failures, counts = [], Counter()
    for number in range(PROBLEMS):
        kind, data, model = case(method, number)
        try:
            found = outcome(model, data, backend, seed=number)
        except Exception as error:
            found = repr(error)
        if found in ("agree", "explained", "refused", "unsupported"):
            counts[str(found)] += 1
        else:
            failures.append(f"case({method!r}, {number}), {kind}, {model!r}: {found}")
    print(dict(counts))  # shown by pytest -s
    assert not failures, "\n".join(failures)
    unanswered = {name: counts[name] for name in ("refused", "unsupported") if counts[name]}
    pinned = UNANSWERED.get(method, {}).get(backend, {})
    assert LONG or unanswered == pinned, f"{method} against {backend} leaves {unanswered}"
    assert outcome(*answered_case(method, backend), backend, seed=0) in ("agree", "explained")


@on_each_r(ROUTES)
@pytest.mark.skipif(not LONG, reason="it belongs to the long sweep")
def test_slices_of_real_data_raise_no_false_alarm(method, backend, each_r):
    failures = []
    for number in range(PROBLEMS):
        source, data, model = real_case(method, number)
        found = outcome(model, data, backend, seed=number)
        if found not in ("agree", "explained", "refused", "unsupported"):
            failures.append(f"real_case({method!r}, {number}), {source}, {model!r}: {found}")
    assert not failures, "\n".join(failures)


@pytest.mark.parametrize("rule", [wb.StARS(replicates=5), wb.RIC()], ids=repr)
@pytest.mark.parametrize("each_r", ["latest R"], indirect=True)
def test_huge_on_columns_in_very_unlike_units_is_no_false_alarm(rule, each_r):
    states = wb.run_r("datasets::state.x77")
    report = wb.crosscheck(wb.NeighborhoodSelection(rule), states, backends="huge", seed=1)
    assert report.verdict.passed, report


HARD = {
    "bootstrap-28": wb.Bootstrap(wb.NeighborhoodSelection(0.2), replicates=20),
    "neighborhood-selection-43": wb.NeighborhoodSelection(RULES[2]),
    "penalized-precision-15": wb.PenalizedPrecision(RULES[0]),
    "penalized-precision-41": wb.PenalizedPrecision(0.077, shape="adaptive"),
    "tiger-28": wb.Tiger(0.345),
    "tiger-54": wb.Tiger(0.0),
}


@pytest.mark.parametrize(
    ("name", "backend", "each_r", "expected"),
    [
        pytest.param(
            *("bootstrap-28", "script", "system R", "huge stops before it converges"),
            marks=pytest.mark.skipif(not LONG, reason="it belongs to the long sweep"),
        ),
        ("neighborhood-selection-43", "glasso", "system R", "not unique"),
        ("neighborhood-selection-43", "huge", "latest R", "along the grid"),
        ("penalized-precision-15", "glasso", "system R", "glasso stopped early"),
        ("penalized-precision-41", "glasso", "system R", "glasso stopped early"),
        ("tiger-28", "glmnet", "system R", "glmnet stopped early"),
        ("tiger-54", "huge", "latest R", "huge stalls"),
    ],
    indirect=["each_r"],
)
@pytest.mark.slow
def test_hard_problems_of_the_long_sweep_are_explained(name, backend, each_r, expected):
    """Their tables are stored, so that a change in the generator cannot make them easy."""
    data = np.loadtxt(Path(__file__).parent / "hard" / f"{name}.csv", delimiter=",", skiprows=1)
    model, seed = HARD[name], int(name.rpartition("-")[2])
    ours, theirs = (model.fit(data, backend=side, seed=seed) for side in ("native", backend))
    assert expected in compare_fits(ours, theirs, fresh=True).reason
    # Each of a bootstrap's alterations would have R refit every resample.
    for how, wrong in list(alterations(ours))[:: 1 if LONG else 4]:
        assert wb.compare(wrong, theirs).verdict == "disagree", how


@pytest.mark.parametrize("each_r", ["latest R"], indirect=True)
def test_huge_stalls_on_near_copies_though_its_residual_is_small(each_r):
    model, data = answered_case("neighborhood-selection", "huge", "near-singular")
    assert "huge stalls" in wb.crosscheck(model, data, backends=["huge"])["huge"].cause.name


def test_wrong_adjusted_p_values_disagree_on_near_copies():
    model, data = answered_case("edge-tests", "huge", "near-singular")
    ours = model.fit(data)
    wrong = dict(alterations(ours))["adjusted_p_value: 1% off"]
    assert wb.compare(ours, wrong).verdict == "disagree"


def test_warm_and_cold_starts_match_on_nearly_collinear_predictors():
    _, data, model = case("penalized-regression", 15)
    for warm in model.path(data, [0.4, 0.16, 0.06, 0.025]).fits:
        np.testing.assert_allclose(warm.values, model.at(warm.penalty).fit(data).values, atol=1e-5)


@pytest.mark.parametrize("method", ["neighborhood-selection", "penalized-precision"])
def test_glasso_is_not_sent_problems_that_it_cannot_finish(method):
    assert outcome(*answered_case(method, "glasso", "near-singular"), "glasso", 0) == "unsupported"


def undetected(model, data, backend):
    """The alterations of either side's result that do not end in "disagree"."""
    ours, theirs = (model.fit(data, backend=name, seed=1) for name in ("native", backend))
    assert wb.compare(ours, theirs).verdict.passed
    pairs = [(f"native {how}", wrong, theirs) for how, wrong in alterations(ours)]
    pairs += [(f"R's {how}", ours, wrong) for how, wrong in alterations(theirs)]
    assert len(pairs) >= 4
    with np.errstate(all="ignore"):
        verdicts = {how: wb.compare(*sides).verdict for how, *sides in pairs}
    return {how: verdict for how, verdict in verdicts.items() if verdict != "disagree"}


@on_each_r(ROUTES)
@pytest.mark.parametrize("kind", ["ordinary", *["near-singular", "mixed scales"] * bool(LONG)])
@pytest.mark.slow
def test_a_wrong_result_on_either_side_disagrees(method, backend, each_r, kind):
    model, data = answered_case(method, backend, kind)
    if kind != "ordinary" and outcome(model, data, backend, seed=1) in ("refused", "unsupported"):
        pytest.skip("there is no answer to alter")
    assert undetected(model, data, backend) == {}


@pytest.mark.parametrize("each_r", ["latest R"], indirect=True)
@pytest.mark.parametrize(
    ("backend", "rule"),
    [("glasso", rule) for rule in RULES]
    + [("huge", rule) for rule in RULES if not isinstance(rule, wb.CrossValidation)],
    ids=str,
)
def test_a_wrong_tuning_curve_disagrees(backend, each_r, rule):
    data = problem("ordinary", np.random.default_rng(1))
    assert undetected(wb.GraphicalLasso(rule, penalize_diagonal=True), data, backend) == {}
