"""`diff` against live R. The measurement on all the seeded mistakes is in benchmarks/ports."""

import json
import re
import textwrap
from pathlib import Path

import pytest

import workbench as wb
from workbench.testing import assert_agrees

pytestmark = pytest.mark.needs_r("glasso")

DATA = "set.seed(1); X <- matrix(rnorm(120), 40) %*% chol(toeplitz(c(2, 1, 0.5)))\n"
DRAWN = "import numpy as np; X = np.random.default_rng(1).normal(size=(40, 3))\n"


@pytest.fixture
def diff(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(r, python, **options):
        (tmp_path / "lab.R").write_text(textwrap.dedent(r))
        (tmp_path / "lab.py").write_text(textwrap.dedent(python))
        return wb.diff_scripts("lab.R", "lab.py", **options)

    return run


def findings(found):
    return [(v.python_line, v.mistake and v.mistake.id) for v, *_ in found.findings]


def verdicts(found):
    return {v.python_name: v.verdict for v in found.variables}


def test_each_independent_mistake_is_found_once_and_no_consequence(diff):
    r = f"""{DATA}S <- cov(X)
    for (k in 1:2) part <- cov(X[-k, ])
    K <- solve(S)
    log.det <- log(det(K))
    total <- log.det + sum(K)
    """
    python = f"""{DRAWN}def cov(Z):
    Z = Z - Z.mean(0)
    return Z.T @ Z / len(Z)
S = cov(X)
for k in range(2):
    part = cov(np.delete(X, k, 0))
K = np.linalg.inv(S)
log_det = np.log10(np.linalg.det(K))
total = log_det + K.sum()
"""
    found = diff(r, python)

    assert findings(found) == [(4, "divisor"), (9, "log-base")]
    assert verdicts(found) == {
        **dict.fromkeys(["S", "part", "log_det"], "disagree"),
        **{"X": "unchecked", "K": "agree", "total": "agree"},
    }
    first = found.findings[0][0]
    assert (first.r_line, first.assigned.line) == (2, 5)
    assert first.worst.ours == pytest.approx(first.worst.theirs * 39 / 40)
    with pytest.raises(AssertionError, match=r"(?s)S <- cov\(X\).*ddof=1"):
        assert_agrees(found)

    right = python.replace("len(Z)", "(len(Z) - 1)").replace("log10", "log")
    assert "handed R's draws" in " ".join(str(assert_agrees(diff(r, right), strict=True)).split())


def test_the_tolerance_follows_the_solver_and_one_per_cent_never_passes(diff):
    r = f"""{DATA}S <- cor(X)
    tiny <- sum(S)
    K <- glasso::glasso(S, 0.1, penalize.diagonal = FALSE)$wi
    near <- glasso::glasso(S, 0.1, penalize.diagonal = FALSE)$wi
    edge <- K[1, 2]
    """
    python = f"""{DRAWN}S = np.corrcoef(X.T)
tiny = S.sum() * (1 + 1e-6)
def solve(rho):
    gap = rho * (1 - np.eye(3))
    W = S - gap
    W[0, 2] = W[2, 0] = np.clip(W[0, 1] * W[1, 2], S[0, 2] - rho, S[0, 2] + rho)
    return np.linalg.inv(W)
K = solve(0.1) * (1 + 1e-5)
near = solve(0.101)
edge = K[0, 1] * 1.01
"""
    found = verdicts(diff(r, python))

    assert found["K"] == "agree"
    assert [found[name] for name in ("tiny", "near", "edge")] == ["disagree"] * 3


def test_conventions_pass_only_where_the_port_relies_on_them(diff):
    r = f"""{DATA}S <- cov(X)
    V <- eigen(S)$vectors
    back <- V %*% diag(eigen(S)$values) %*% t(V)
    U <- chol(S); Y <- X %*% U
    C <- chol(S); log.det <- 2 * sum(log(diag(C)))
    i <- which.max(diag(S)); column <- X[, i]
    """
    python = f"""{DRAWN}S = np.cov(X.T)
w, V = np.linalg.eigh(S)
back = -V @ np.diag(w) @ V.T
U = np.linalg.cholesky(S)
Y = X @ U.T
C = np.linalg.cholesky(S)
log_det = 2 * np.log(np.diag(C)).sum()
i = np.diag(S).argmax()
column = X[:, i]
"""
    found = diff(r, python)

    assert findings(found) == [(4, "sign"), (7, "cholesky")]
    assert [verdicts(found)[name] for name in "VUi"] == ["explained"] * 3


def test_the_readme_shows_what_the_manuals_pair_gives(diff):
    root = Path(__file__).parents[3]
    manual, readme = ((root / page).read_text("utf-8") for page in ("docs/diff.md", "README.md"))
    printed = str(diff(*re.findall(r'(?s)write_text\("""\\\n(.*?)"""', manual)))
    shown = re.search(r"(?s)\$ rworkbench diff lab.R lab.py\n(.*?)```", readme)[1]
    assert [piece for piece in shown.split("...\n") if piece not in printed] == []


def test_loops_need_not_run_alike_and_r_is_not_disturbed(diff):
    r = """
    scaled <- function(v, how = c("half", "double")) {
      how <- match.arg(how)
      if (how == "half") return(v / 2)
      v * 2
    }
    x <- c(1.5, NA, 4, NA, 9)
    total <- 0
    for (i in which(!is.na(x))) { item <- x[i]; total <- total + scaled(item) }
    tol <- 1e-6; root <- 1; steps <- 0
    while (abs(root^2 - 2) > tol) { root <- (root + 2 / root) / 2; steps <- steps + 1 }
    best <- optimize(function(m) sum((x - m)^2, na.rm = TRUE), c(0, 9))$minimum
    """
    python = """
    x = [1.5, float("nan"), 4, float("nan"), 9]
    total = 0
    for item in reversed(x):
        item = item if item == item else 0
        total += item / 2
    tol, root, steps = 1e-9, 2, 0
    while abs(root**2 - 2) > tol:
        root, steps = (3 * root + 2 / root) / 4, steps + 1
    best = 14.5 / 3
    """
    found = assert_agrees(diff(r, python), strict=True)
    assert {"x", "total", "root", "best"} <= verdicts(found).keys()


def test_a_mistake_inside_a_formula_is_confirmed_by_an_edit(diff):
    found = diff(
        f"{DATA}score <- 3 + sum(log(apply(X, 2, var)))",
        f"{DRAWN}score = 3 + np.log(X.var(axis=0)).sum()",
    )
    assert findings(found) == [(2, "divisor")]
    assert "X.var(axis=0, ddof=1)" in found.findings[0][0].mistake.mend


def test_other_names_are_paired_by_value_by_likeness_or_on_request(diff):
    r = "x <- c(2, 3, 7, 11, 12, 20); m <- mean(x); v <- var(x); odd <- prod(x); t <- Sys.time()"
    python = "import numpy as np\ny = np.array([2, 3, 7, 11, 12, 20])\ncentre = y.mean()\n"
    found = diff(r, python + "spread = y.var()\nother = 1.5")

    assert [(v.r_name, v.paired_by, v.verdict) for v in found.variables] == [
        ("x", "value", "agree"),
        ("m", "value", "agree"),
        ("v", "likeness", "disagree"),
    ]
    assert [name for name, _ in found.r.unpaired + found.python.unpaired] == ["odd", "other"]
    assert diff(r, python + "other = 1.5", pairs={"odd": "other"}).verdict == "disagree"


@pytest.mark.parametrize(
    ("r", "python", "verdict", "note"),
    [
        ("a <- sqrt(2)", "b = 'text'", "unchecked", "No variable was compared"),
        ("n <- 5; x <- rnorm(n)", "import random\nn = 5\nx = [random.random() for _ in range(n)]",
         "unchecked", "Only constants"),
        ("a <- sqrt(4)\nstop('halfway')", "a = 2", "unchecked", "stopped at line 2: halfway"),
        ("a <- sqrt(4); quit()", "a = 2\n1 / 0", "disagree", "line 2: ZeroDivisionError"),
        ("a <- sqrt(4)", "a = 2\nimport no_such_module", "unchecked", "ModuleNotFoundError"),
    ],
)  # fmt: skip
def test_a_diff_that_compared_too_little_never_passes(diff, r, python, verdict, note):
    found = diff(r, python)
    assert found.verdict == verdict
    assert note in " ".join(found.notes)


def test_the_command_writes_json_and_a_page_and_a_record_stands_in_for_r(cli, tmp_path, request):
    r, python, record = (tmp_path / name for name in ("lab.Rmd", "lab.qmd", "lab.json"))
    r.write_text(
        "Text\n\n```{r}\nx <- c(1, 4, 9, 16, 30) # <script>\nwrite(x, 'x.txt')\ns <- sd(x)\n```\n"
    )
    python.write_text(
        "```{python}\nimport numpy as np\nx = np.loadtxt('x.txt')\ns = x.std()\n```\n"
    )
    status, printed, _ = cli(
        "diff", r, python, "--json", "--record", record, "--out", tmp_path / "a"
    )

    live = json.loads(printed)
    keys = ("r_name", "python_name", "r_line", "python_line", "verdict")
    assert (status, live["verdict"]) == (1, "disagree")
    assert [live["variables"][1][key] for key in keys] == ["s", "s", 6, 4, "disagree"]
    assert "n − 1" in live["variables"][1]["cause"]
    page = (tmp_path / "a" / "diff.html").read_text()
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
    assert str(tmp_path) not in page + record.read_text()

    request.getfixturevalue("without_r")
    (tmp_path / "x.txt").unlink()
    replayed = wb.diff_scripts(r, python, record=record).to_dict()
    assert (replayed["recorded"], replayed["variables"][1]["cause_id"]) == (True, "divisor")
    assert wb.diff_scripts(r, python).verdict == "unchecked"
    r.write_text(r.read_text().replace("30", "31"))
    with pytest.raises(wb.RecordError, match="stale"):
        wb.diff_scripts(r, python, record=record)


@pytest.mark.parametrize(
    ("python", "options", "message"),
    [
        ("a = (", [], "not valid Python at line 1"),
        ("a = 1", ["--pair", "a"], "equals sign"),
        ("alpha = 1", ["--pair", "a=alpah"], "did you mean 'alpha'"),
        ("a = 1", ["--renew"], "no record to renew"),
    ],
)
def test_bad_input_is_named(cli, tmp_path, python, options, message):
    (tmp_path / "a.R").write_text("a <- 1")
    (tmp_path / "a.py").write_text(python)
    status, _, errors = cli("diff", tmp_path / "a.R", tmp_path / "a.py", *options)
    assert status == 2
    assert message in errors
