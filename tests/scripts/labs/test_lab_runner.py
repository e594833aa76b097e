import json
import os
import signal
import subprocess
import sys

import nbformat
import numpy as np
import pandas as pd
import psutil
import pytest

import workbench as wb

pytestmark = pytest.mark.needs_r("glasso", "huge")

R_SCRIPT = """#' # A <script>alert(1)</script> lab
#' ## Data
#' |B|^((n - 1)/2), and `x^(2)`
set.seed(7)
x <- matrix(rnorm(90), 30, dimnames = list(NULL, c("a", "<b>", "c")))
x[, 2] <- x[, 2] + x[, 1]
inputs <- list(x = x)
#' ## Estimate
results <- list(correlation = cor(x))
cat("<b>rows", nrow(x), getwd()); plot(x)
"""
TWIN = """# %%
import workbench as wb
lab = wb.Lab("mine")
# %% Estimate
lab.result("correlation", lab.inputs["x"].corr())
wb.GraphicalLasso(0.1).fit(lab.inputs["x"]).plot()
"""


@pytest.fixture
def write_lab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(name="mine", r=R_SCRIPT, twin=TWIN):
        (tmp_path / f"{name}.R").write_text(r)
        (tmp_path / f"{name}.py").write_text(twin)
        return name

    return write


def verdict_of(lab):
    return lab.diff().verdict


def test_a_users_lab_gives_a_notebook_and_a_page_and_failing_labs_lose_nothing(
    cli, write_lab, tmp_path
):
    names = [
        write_lab(),
        write_lab("r_fails", r=R_SCRIPT + "stop('halfway')\n"),
        write_lab("twin_dies", twin="import os; os._exit(1)"),
    ]
    status, out, _ = cli("reproduce", *names, "--json", "--answers", "record")

    labs = json.loads(out)["labs"]
    assert status == 1
    assert [(lab["name"], lab["verdict"]) for lab in labs] == [
        ("mine", "agree"),
        ("r_fails", "unchecked"),
        ("twin_dies", "disagree"),
    ]
    assert "line 11: R error: halfway" in labs[1]["findings"][0]["detail"]
    assert labs[0]["seeds"] == [7]
    notebook = nbformat.read(tmp_path / "lab-report" / "mine.ipynb", 4)
    nbformat.validate(notebook)
    order = [cell.source for cell in notebook.cells if "correlation" in cell.source]
    assert [source.startswith("```r") for source in order] == [True, False]
    page = (tmp_path / "lab-report" / "report.html").read_text()
    handout = nbformat.writes(notebook)
    assert str(tmp_path) not in page + handout
    assert "&lt;b&gt;rows 30" in page
    assert "A plot from the R code" in page
    assert [bool(cell.get("attachments")) for cell in notebook.cells].count(True) == 1
    shown = [c.source for c in notebook.cells if not c.metadata.get("jupyter", {})]
    assert "lab.result" in handout
    assert "lab.result" not in "".join(shown)
    assert "<script>" not in page
    assert "data:image/png" in page
    assert "|B|<sup>(n - 1)/2</sup>, and <code>x^(2)</code>" in page
    assert "line 11: R error: halfway" in page.partition("<h2")[0]
    assert not (tmp_path / "r_fails.record.json").exists()


def test_without_r_the_record_answers_and_says_so_until_the_script_changes(
    write_lab, monkeypatch, request
):
    write_lab()
    monkeypatch.setenv("WORKBENCH_LAB", '{"answers": "record"}')
    wb.Lab("mine").diff()
    monkeypatch.delenv("WORKBENCH_LAB")
    request.getfixturevalue("without_r")

    lab = wb.Lab("mine")
    lab.result("correlation", lab.inputs["x"].corr())
    assert (verdict_of(lab), lab.diff().source) == ("agree", "recorded R answers")

    write_lab(r=R_SCRIPT.replace("7", "8"))
    with pytest.raises(wb.RecordError, match="stale"):
        wb.Lab("mine")


@pytest.mark.parametrize(
    "twin",
    [
        lambda lab, r: lab.result("correlation", r * 1.01),
        lambda lab, r: lab.result("correlation", r[:2]),
        lambda lab, r: lab.result("correlation", r * np.nan),
        lambda lab, r: None,
        lambda lab, r: [lab.result("correlation", r), lab.result("extra", 1)],
        lambda lab, r: [lab.result("correlation", -r), lab.result("correlation", r)],
        lambda lab, r: [lab.result("correlation", r), lab.claim("false", False, "")],
        lambda lab, r: [
            lab.result("correlation", r),
            lab.erratum("none", printed=1, correct=1, truth=1),
        ],
        lambda lab, r: lab.result("correlation", r, exact=np.eye(3), cause="both are wrong"),
        lambda lab, r: lab.result("correlation", -r, exact=r, cause="Python is wrong"),
    ],
)
def test_wrong_or_missing_results_disagree(write_lab, twin):
    lab = wb.Lab(write_lab())
    twin(lab, lab.inputs["x"].corr().to_numpy())
    assert verdict_of(lab) == "disagree"


@pytest.mark.parametrize(
    ("value", "settings", "verdict"),
    [
        (1.02, {"standard_error": 0.01}, "agree"),
        (1.1, {"standard_error": 0.01}, "disagree"),
        (1.1, {"standard_error": 1}, "unchecked"),
        (1.1, {"standard_error": 0.01, "exact": 1.11, "cause": "biased"}, "explained"),
        (1.1, {"standard_error": 0.01, "exact": 1.11}, "disagree"),
    ],
)
def test_monte_carlo_results(write_lab, value, settings, verdict):
    lab = wb.Lab(write_lab(r="results <- list(mean = list(estimate = 1, se = 0.01))"))
    lab.result("mean", value, **settings)
    assert verdict_of(lab) == verdict


@pytest.mark.parametrize(
    ("r", "right", "wrong"),
    [
        ("c(1e9, 1e-3)", [1e9, 1e-3], [1e9, 5e-2]),
        ("list(a = 1:2, b = 'x')", {"b": "x", "a": [1, 2]}, {"b": "x", "a": [1, 3]}),
        ("list(a = 1, b = 2)", {"a": 1, "b": 2}, {"a": 1}),
        ("list(a = 1, b = 2)", pd.Series({"b": 2, "a": 1}), [2, 1]),
        (
            "data.frame(a = c('x', 'y'), b = 1:2 / 3)",
            pd.DataFrame({"a": ["x", "y"], "b": [1 / 3, 2 / 3 + 1e-15]}),
            pd.DataFrame({"a": ["x", "z"], "b": [1 / 3, 2 / 3]}),
        ),
    ],
)
def test_every_part_of_a_result_counts(write_lab, r, right, wrong):
    for value, verdict in ((right, "agree"), (wrong, "disagree")):
        lab = wb.Lab(write_lab(r=f"results <- list(whole = {r})"))
        lab.result("whole", value)
        assert verdict_of(lab) == verdict


@pytest.mark.parametrize(("penalty", "verdict"), [(0.01, "explained"), (0.0101, "disagree")])
def test_a_backends_defect_explains_only_what_that_backend_gives(write_lab, penalty, verdict):
    script = f"""set.seed(1); x <- rnorm(40) + matrix(rnorm(320, sd = 0.1), 40)
    inputs <- list(s = cor(x))
    k <- huge::huge.glasso(cor(x), {penalty}, verbose = FALSE)$icov[[1]]
    results <- list(precision = (k + t(k)) / 2)"""
    lab = wb.Lab(write_lab(r=script))
    fit = wb.GraphicalLasso(0.01, penalize_diagonal=True).fit(wb.Covariance(lab.inputs["s"]))
    lab.fitted("precision", fit, "precision", backend="huge")
    assert verdict_of(lab) == verdict


@pytest.mark.parametrize(("penalty", "verdict"), [(0.1, "agree"), (0.101, "disagree")])
def test_a_script_may_call_glasso_at_its_default_accuracy(write_lab, penalty, verdict):
    script = f"""inputs <- list(s = cor(mtcars))
    results <- list(k = glasso::glasso(cor(mtcars), {penalty}, penalize.diagonal = FALSE)$wi)"""
    lab = wb.Lab(write_lab(r=script))
    fit = wb.GraphicalLasso(0.1).fit(wb.Covariance(lab.inputs["s"]))
    lab.fitted("k", fit, "precision", backend="glasso")
    assert verdict_of(lab) == verdict


def test_a_failure_reads_as_a_ports_does(write_lab):
    lab = wb.Lab(write_lab())
    lab.result("correlation", lab.inputs["x"].cov())
    said = " ".join(str(lab.diff()).split())
    assert "The worst is at <b>, <b>, where Python has" in said
    assert "the covariance for the correlation" in said


@pytest.mark.parametrize("name", ["report.html", "lab08_decompositions.ipynb"])
def test_a_file_in_the_output_folder_is_never_replaced(cli, tmp_path, name):
    (tmp_path / name).write_text("mine")
    status, _, error = cli("reproduce", "8", "--out", tmp_path)
    assert (status, (tmp_path / name).read_text()) == (2, "mine")
    assert "exists already" in error


@pytest.mark.slow
def test_labs_run_side_by_side_after_one_has_run_alone(write_lab, monkeypatch):
    monkeypatch.setenv("WORKBENCH_THREADS", "2")
    runs = [*wb.reproduce(write_lab()).labs, *wb.reproduce(["mine", write_lab("other")]).labs]
    assert [run.diff.verdict for run in runs] == ["agree"] * 3


@pytest.mark.parametrize("names", [["mine"], ["mine", "other"]], ids=" and ".join)
def test_ctrl_c_ends_running_labs_and_their_kernels(write_lab, tmp_path, names):
    os.mkfifo(tmp_path / "started")
    endless = "import time; open('started', 'w').close(); time.sleep(3600)"
    for name in names:
        write_lab(name, twin=endless)
    script = (
        "import signal, sys, workbench as wb; "
        "signal.signal(signal.SIGINT, signal.default_int_handler); wb.reproduce(sys.argv[1:])"
    )
    with subprocess.Popen([sys.executable, "-c", script, *names], stderr=subprocess.PIPE) as run:
        try:
            (tmp_path / "started").read_text()
            kernels = psutil.Process(run.pid).children()
            run.send_signal(signal.SIGINT)
            _, errors = run.communicate(timeout=120)
        finally:
            run.kill()
    assert errors.rstrip().endswith(b"KeyboardInterrupt")
    assert kernels
    assert not any(kernel.is_running() for kernel in kernels)
