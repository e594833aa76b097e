import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import workbench as wb

NAMES = ["=SUM(A1)", "몸무게", "<b>$x$", 'q"`', "-1", "a,b"]


@pytest.fixture
def fitted(cli, tmp_path):
    def run(table, *options, **saving):
        table.to_csv(tmp_path / "data.csv", index=False, **saving)
        status, output, errors = cli("fit", tmp_path / "data.csv", "--json", *options)
        assert status == 0, errors
        return json.loads(output)

    return run


def test_options_settle_an_untidy_file(fitted, chain):
    chain.columns = NAMES
    untidy = chain.assign(note="ok", 집단=["가", "나"] * 30, visit=range(5, 65))
    options = ["--drop", "note", "--drop", "9", "--groups", "집단", "--encoding", "cp949"]
    answer = fitted(untidy, "--penalty", 0.1, *options, sep=";", decimal=",", encoding="cp949")
    assert answer["names"] == NAMES
    assert np.array_equal(answer["precision"], wb.GraphicalLasso(0.1).fit(chain).precision)


@pytest.mark.parametrize(
    "reading",
    [{"transform": "truncation"}, {"correlation": "kendall"}, {"missing": "em"}],
    ids=str,
)
def test_ways_of_reading_reach_the_observations(fitted, chain, reading):
    if "missing" in reading:
        chain.iloc[::4, 1] = np.nan
    ((name, value),) = reading.items()
    expected = wb.GraphicalLasso(0.1).fit(wb.Observations(chain, **reading))
    assert np.allclose(
        fitted(chain, "--penalty", 0.1, f"--{name}", value)["precision"], expected.precision
    )


@pytest.mark.filterwarnings("ignore:Glyph")
def test_what_fit_writes_is_read_back_as_data_a_setting_and_a_result(cli, fitted, chain, tmp_path):
    chain.columns = NAMES
    out, data = tmp_path / "out", tmp_path / "data.csv"
    answer = fitted(chain, "--penalty", 0.2, "--out", out, "--encoding", "cp949", encoding="cp949")
    covariance = wb.Covariance(wb.read_table(out / "covariance.csv"))
    assert list(covariance.names) == list(nx.read_graphml(out / "network.graphml")) == NAMES
    assert np.array_equal(covariance.covariance, answer["covariance"])

    diagnose = ["diagnose", data, out / "precision.csv", "--encoding", "cp949"]
    assert "--matrix-encoding" in cli(*diagnose)[2]
    assert cli(*diagnose, "--matrix-encoding", "utf-8")[0] == 0
    barred = fitted(chain, "--penalty", 0.01, "--zeros", out / "edges.csv")
    assert not (np.array(barred["adjacency"]) & np.array(answer["adjacency"])).any()


def test_a_variable_is_dropped_from_both_sides_of_a_covariance(cli, chain, tmp_path):
    chain.cov().to_csv(tmp_path / "s.csv")
    options = ["--covariance", "--penalty", 0.1, "--json", "--drop", "x2", "--drop", 2]
    _, output, _ = cli("fit", tmp_path / "s.csv", *options)
    assert json.loads(output)["names"] == ["x3", "x4", "x5", "x6"]


def test_groups_are_the_classes_of_the_rows_that_are_kept(fitted, chain):
    classes = pd.Series([1, 2, 2] * 20)
    chain.iloc[4, 0] = np.nan
    options = ["--method", "linear-discriminant", "--groups", "kind", "--missing", "complete"]
    answer = fitted(chain.assign(kind=classes), *options)
    expected = chain.drop(4).groupby(classes).mean()
    np.testing.assert_allclose(answer["means"], expected)


@pytest.mark.needs_r("huge")
def test_an_examples_groups_reach_the_graph(cli, tmp_path):
    table = wb.load_example("stocks")
    dropped = [part for name in table.columns[8:] for part in ("--drop", name)]
    assert cli("fit", "--example", "stocks", "--penalty", 0.2, "--out", tmp_path, *dropped)[0] == 0
    groups = nx.get_node_attributes(nx.read_graphml(tmp_path / "network.graphml"), "group")
    assert groups == {name: table.attrs["groups"][name] for name in table.columns[:8]}
