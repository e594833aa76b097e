import pytest

import workbench as wb
from workbench.r.record_format import read_record
from workbench.scripts.labs.lab import record_hash
from workbench.scripts.labs.r_side import packages_of
from workbench.scripts.labs.sources import built_in_labs

LABS = built_in_labs()
# These meet a defect of huge or BDgraph. Every other lab must agree outright.
EXPLAINED = {
    "lab02_graphical_lasso",
    "lab03_neighborhood",
    "lab05_stocks",
    "lab11_graph_posteriors",
}


@pytest.mark.parametrize(
    "lab",
    [
        pytest.param(lab, id=lab.name, marks=pytest.mark.needs_r(*packages_of(lab.r_code)))
        for lab in LABS
    ],
)
@pytest.mark.slow
def test_the_lab_has_its_verdict_against_live_r(lab, monkeypatch):
    monkeypatch.setenv("WORKBENCH_THREADS", "1")
    reproduction = wb.reproduce(lab.name, answers="live")
    assert reproduction.verdict == ("explained" if lab.name in EXPLAINED else "agree"), str(
        reproduction
    )
    if lab.name == "lab02_graphical_lasso":
        assert any(found.defects for found in reproduction.labs[0].diff.findings)


def test_every_lab_has_a_record_of_its_present_script():
    assert len(LABS) >= 14
    current = {lab.name: record_hash(lab, full=False) for lab in LABS}
    assert {lab.name: read_record(lab.record)["input_hash"] for lab in LABS} == current
