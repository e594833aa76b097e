"""Groups of rows and of variables on the command line, and what `--out` writes about a network."""

import json
import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from samples import chain_table

import workbench as wb
from workbench.core.plot import canvas

TABLE = chain_table(80, 4)
SEX = np.array(["f/../x", "m"] * 40)
GROUPS = {"x1": "a", "x2": "a", "x3": "b"}


@pytest.fixture(autouse=True)
def figures(tmp_path, monkeypatch):
    made = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(canvas, "png", lambda figure: made.append(figure) or b"")
    TABLE.assign(sex=SEX).to_csv("data.csv", index=False)
    (tmp_path / "nodes.csv").write_text("item;scale\nx1;a\nx2;a\nx3;b\nx4;\n")
    (tmp_path / "labels.csv").write_text('x1,"Sad, mostly"\n')
    return made


def test_groups_are_fitted_beside_all_the_rows(cli, figures):
    options = "--groups sex --node-groups nodes.csv --labels labels.csv --minimum 0.2 --out out"
    status, printed, errors = cli("fit", "data.csv", "--penalty", 0.1, "--json", *options.split())

    assert status == 0, errors
    model, answer = wb.GraphicalLasso(0.1), json.loads(printed)
    men = model.fit(TABLE[SEX == "m"])
    np.testing.assert_allclose(answer["precision"], model.fit(TABLE).precision, atol=1e-5)
    np.testing.assert_allclose(answer["groups"]["m"]["precision"], men.precision, atol=1e-5)
    assert pd.read_csv("out/groups.csv")["label"].tolist() == ["f/../x", "m"]
    due = wb.centrality(men, groups=GROUPS)
    written = pd.read_csv("out/group2_centrality.csv", index_col=0)
    nodes = [
        pd.DataFrame.from_dict(
            dict(nx.read_graphml(f"out/group{k}_network.graphml").nodes), "index"
        )
        for k in (1, 2)
    ]
    for table in (written, nodes[1]):
        np.testing.assert_allclose(table[due.columns], due, atol=1e-5)
    assert nodes[0][["x", "y"]].equals(nodes[1][["x", "y"]])
    (both,) = (figure for figure in figures if "networks by group" in figure.get_suptitle())
    assert [ax.texts[0].get_text() for ax in both.axes] == ["Sad, mostly"] * 2
    assert "under 0.2 hidden" in both.axes[1].get_title()


def test_the_report_ties_the_files_together_and_keeps_labels_as_text(cli, tmp_path):
    TABLE.assign(sex=["<b>f", "m"] * 40).to_csv("data.csv", index=False)

    _, _, errors = cli("fit", "data.csv", "--penalty", 0.1, "--groups", "sex", "--out", "out")

    page = (tmp_path / "out/report.html").read_text()
    written = {path.name for path in (tmp_path / "out").glob("[!.]*")}
    assert set(re.findall(r'href="([^#"]+)"', page)) == written - {"report.html", "fit.json"}
    assert "report.html" in errors
    assert "We analysed each group separately" in page
    assert "Group 1: &lt;b&gt;f" in page
    assert "<b>" not in page


def test_a_group_that_cannot_be_fitted_leaves_the_pooled_fit(cli):
    TABLE.assign(sex=["m"] * 79 + ["f"]).to_csv("data.csv", index=False)

    status, printed, errors = cli("fit", "data.csv", "--groups", "sex", "--penalty", 0.1, "--json")

    assert (status, "groups" in json.loads(printed)) == (0, False)
    assert "not the groups: in group 'f'" in errors


@pytest.mark.needs_r("glasso")
def test_check_covers_each_group(cli):
    options = "--groups sex --penalty 0.1 --backend glasso --json --out out"

    status, printed, errors = cli("check", "data.csv", *options.split())

    assert status == 0, errors
    assert list(json.loads(printed)["comparisons"]) == ["glasso", "glasso, f/../x", "glasso, m"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x1,a,b\n", "line 1 must hold"),
        ("y,a\n", "names none"),
        ("x1,a\nx2,a\nx2,b", "second value"),
    ],
)
def test_a_bad_file_of_groups_is_refused(cli, tmp_path, text, message):
    (tmp_path / "nodes.csv").write_text(text)

    status, _, errors = cli("fit", "data.csv", "--drop", "sex", "--node-groups", "nodes.csv")

    assert (status, message in errors) == (2, True)
