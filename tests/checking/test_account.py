"""A cross-check says what R computed, what was prepared for it, and the package's plain answer."""

import json
import re
from importlib import resources

import numpy as np
import pytest
from samples import chain_table

import workbench as wb
from workbench.r import attribution
from workbench.r.calls import RScript
from workbench.r.packages.huge.adapter import SIMULATION
from workbench.r.records import recording, replaying

OWN = "this project's own R script"
EBIC = wb.GraphicalLasso(wb.EBIC(grid_size=12))
# These only convert values, draw nothing, or serve a part that is the project's own.
HELPERS = {"utils", "grDevices", "pbapply", "igraph", "Iso"}
WITHIN_ANOTHER = {
    "BDgraph::get_cores",
    "Matrix::as.matrix",
    "base::gc",
    "ggm::parcor",
    "ggm::pcor",
    "qgraph::centrality_auto",
}


def gappy():
    table = chain_table(60, 5, seed=1)
    return table.mask(np.random.default_rng(1).random(table.shape) < 0.3)


def text(result):
    return " ".join(str(result).split())


def test_the_table_of_who_computes_what_follows_the_r_files():
    for file in (resources.files("workbench.r_scripts") / "backends").iterdir():
        script, source = file.name.removesuffix(".R"), file.read_text("utf-8")
        if script in attribution._NOT_BACKENDS:
            continue
        work = attribution.WORK.get(script, {})
        named = {n for parts in work.values() for who in parts.values() for n in who.split(" or ")}
        called = set(re.findall(r"\w+:::?[\w.]+", source)) - WITHIN_ANOTHER

        assert set(work) <= set(re.findall(r"^(\w+) <- function", source, re.MULTILINE)), script
        assert {name for name in called if name.split(":")[0] not in HELPERS} <= named, script
        assert all(f"{name.split(':')[-1]}" in source for name in named - {"script"}), script


@pytest.mark.needs_r("qgraph", "glasso")
def test_an_adapted_sample_size_is_shown_beside_qgraphs_plain_call():
    plain = "qgraph::EBICglasso(cor(x, use = 'pairwise'), nrow(x), nlambda = 12, threshold = FALSE)"
    due = wb.run_r(f"suppressWarnings(suppressMessages({plain}))", x=gappy())

    report = wb.crosscheck(EBIC, wb.Observations(gappy(), missing="pairwise"), backends="qgraph")

    found, edges = report["qgraph"], np.count_nonzero(due) // 2
    assert report.agrees
    assert found.ours.fit.edge_count != found.plain.edge_count == edges
    shown = {"quantity": "edges", "workbench": found.ours.fit.edge_count, "plain answer": edges}
    assert shown in json.loads(json.dumps(found.to_dict()["plain_answer"]))
    assert f"a sample size of {found.ours.fit.data.effective_n} in place of the" in text(report)
    assert "plain answer differs in qgraph" in text(report)


@pytest.mark.needs_r("qgraph", "glasso")
@pytest.mark.parametrize("around", [lambda model: model, wb.Centrality], ids=["fit", "centrality"])
def test_an_extended_grid_is_shown_beside_qgraphs_own(around):
    table, rule = chain_table(200, 4), wb.BIC(grid_size=5, grid_ratio=0.7)

    found = wb.crosscheck(around(wb.GraphicalLasso(rule)), table, backends="qgraph")["qgraph"]

    ours = wb.GraphicalLasso(rule).fit(table)
    assert ours.penalty < found.plain.penalty == pytest.approx(ours.tuning.penalties[4])


@pytest.mark.needs_r
@pytest.mark.parametrize("finished", [False, True])
def test_a_test_on_normal_scores_is_shown_beside_cor_test(finished):
    table, model = np.exp(1.2 * chain_table(80, 4)), wb.IndependenceTest()
    asked = (model.fit(table),) if finished else (model, table)

    found = wb.crosscheck(*asked, backends="stats")["stats"]

    due = wb.run_r("cor.test(x[, 1], x[, 3])$p.value", x=table).item()
    assert found.agrees
    assert found.plain.p_value[0, 2] == pytest.approx(due, rel=1e-9)
    assert found.to_dict()["prepared_for_r"] == ["the columns' normal scores"]
    assert "reading of the table" not in found.coverage.left_out


@pytest.mark.needs_r("qgraph", "glasso")
def test_where_nothing_is_adapted_there_is_one_answer_and_who_chose_is_said():
    report = wb.crosscheck(EBIC, chain_table(), backends=["qgraph", "glasso"])

    assert "plain answer" not in text(report)
    assert OWN not in text(report)
    assert list(report["qgraph"].to_dict()["computed_in_r"]) == ["qgraph::EBICglasso"]
    assert "and not R, chose the penalty" in text(report["glasso"])
    assert "and not R, chose the penalty" not in text(report["qgraph"])


@pytest.mark.needs_r("qgraph", "glasso")
def test_a_record_without_the_plain_call_still_passes(tmp_path):
    data, path = wb.Observations(gappy(), missing="pairwise"), tmp_path / "record.json"
    with recording(path, "", ""):
        EBIC.fit(data, backend="qgraph")

    with replaying(path, "", source="record"):
        report = wb.crosscheck(EBIC, data, backends="qgraph")

    assert report.agrees
    assert "the record does not hold it" in text(report)


@pytest.mark.needs_r("qgraph", "glasso")
def test_the_projects_own_code_is_not_called_a_packages():
    model, table = wb.Stability(wb.GraphicalLasso(0.1), replicates=2), chain_table(p=4)

    report = wb.crosscheck(model, table, seed=1)

    assert list(report.comparisons) == ["script"]
    assert report["qgraph"] is report["script"]
    for fit in (report["script"].theirs.fit, model.fit(table, backend="qgraph", seed=1)):
        assert fit.provenance.source == f"{OWN} (live)"
    assert wb.crosscheck(model, table, backends="qgraph", seed=1)["qgraph"].verdict.passed
    concave = wb.PenalizedPrecision(0.1).fit(table, backend="glasso")
    assert concave.provenance.source == f"glasso with {OWN} (live)"


@pytest.mark.needs_r("huge")
def test_huge_names_the_setting_under_which_it_checks_wide_data(each_r):
    rng = np.random.default_rng(4)
    rows = rng.normal(size=(20, 30)) + np.repeat(rng.normal(size=(20, 10)), 3, axis=1)

    default = wb.crosscheck(wb.GraphicalLasso(), rows, backends="huge")

    assert default.verdict.passed or "penalize_diagonal=True" in default["huge"].reason
    named = wb.crosscheck(wb.GraphicalLasso(penalize_diagonal=True), rows, backends="huge")
    assert named.verdict.passed, named


@pytest.mark.needs_r
def test_only_a_packages_own_refusal_skips_it(tmp_path):
    (tmp_path / "calls.R").write_text("""
        may_decline <- "stats"
        refused <- function() cor.test(1, 1)
        guarded <- function() stopifnot(FALSE)
        broken <- function() weighted.mean("a", 1)
    """)
    script = RScript(str(tmp_path / "calls"))

    with pytest.raises(wb.UnsupportedError, match=r"this stats declines the problem \(not enough"):
        script.call("refused")
    for function in ("guarded", "broken"):
        with pytest.raises(wb.RCallError):
            script.call(function)


@pytest.mark.needs_r("huge")
@pytest.mark.parametrize("each_r", ["latest R"], indirect=True)
def test_a_refusal_by_huges_compiled_code_skips_it_also_from_a_record(each_r, tmp_path):
    settings = {"p": 1, "graph": "scale-free", "strength": 0.3, "margin": 0.2, "seed": 1}

    for answers in (
        recording(path := tmp_path / "r.json", "", ""),
        replaying(path, "", source="record"),
    ):
        with answers, pytest.raises(wb.UnsupportedError, match="this huge declines"):
            SIMULATION.call("generate", **settings, groups=None, probability=None)
