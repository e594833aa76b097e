"""What holds under every huge. With R_LIBS naming another huge's library, these try that one."""

import numpy as np
import pytest
from scripts.replay.recording import damaged, judged, record

import workbench as wb
from workbench.referee.rank_tests import rank_test_p_values

pytestmark = [pytest.mark.needs_r("huge"), pytest.mark.slow]


def test_the_probe_of_tiger_holds_on_other_data(each_r, chain):
    """An exact translation of the penalty leaves only the solver's own error."""
    ours, theirs = (
        wb.Tiger(0.2).fit(chain.iloc[:12, :2], backend=name) for name in ("native", "huge")
    )

    assert ours.edge_count == 1
    # The wrong divisor would move the precision by 9%.
    np.testing.assert_allclose(theirs.precision, ours.precision, rtol=5e-3)


def test_wide_tiger_is_judged_where_it_is_well_posed(tmp_path):
    script = "set.seed(5); huge::huge.tiger(matrix(rnorm(96), 8), nlambda = 4)"
    (call,) = record(script, tmp_path)

    found = judged(call)

    assert found.verdict.passed, found.reason
    left_out = "were not judged" in " ".join(found.notes)
    assert left_out or len(call.result["path"]) < 4
    assert (
        judged(damaged(call, ["icov", min(1, len(call.result["path"]) - 1)])).verdict == "disagree"
    )


def test_the_screen_of_tiger_is_named_on_wide_data(tmp_path):
    script = """set.seed(1); x <- matrix(rnorm(240), 12); x <- x + rnorm(12)
        huge::huge.tiger(x, lambda = c(0.5, 0.3), verbose = FALSE)"""
    (call,) = record(script, tmp_path)

    found = judged(call)

    assert found.verdict.passed, found.reason
    assert ("a first penalty of" in found.reason) == (call.versions["huge"] == "1.3.5")


@pytest.mark.parametrize("method", ["score", "wald"])
def test_nonparanormal_inference(each_r, tmp_path, method):
    script = f"""set.seed(2); x <- matrix(rnorm(150), 30); x[, -1] <- x[, -1] + 0.7 * x[, -5]
        K <- solve(cor(x) + diag(5) / 4); K[abs(K) < 0.1] <- 0
        huge::huge.inference(round(x, 1), K, K, type = "Nonparanormal", method = "{method}")"""
    call = record(script, tmp_path)[-1]

    found = judged(call)

    defects = ("huge-inference-variance",) if call.versions["huge"] == "1.3.5" else None
    assert found.verdict.passed, found.reason
    assert (found.cause and found.cause.defects) == defects
    assert judged(damaged(call, ["p"])).verdict == "disagree"


def test_the_rank_score_test_holds_its_level():
    """The law of the p-values under the null, which owes nothing to huge."""
    rng, cov = np.random.default_rng(1), 0.5 ** np.abs(np.arange(3) - np.arange(3)[:, None])
    samples = np.exp(rng.multivariate_normal(np.zeros(3), cov, (600, 100)))
    unit = np.linalg.inv(cov)

    p_values = np.array([rank_test_p_values(rows, unit, wald=False)[0, 2] for rows in samples])

    assert abs(np.mean(p_values < 0.2) - 0.2) < 3.5 * np.sqrt(0.16 / 600)
