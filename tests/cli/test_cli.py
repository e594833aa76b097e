import json

import numpy as np
import pandas as pd
import pytest

import workbench as wb


@pytest.fixture
def file(chain, tmp_path):
    chain.to_csv(tmp_path / "data.csv", index=False)
    return tmp_path / "data.csv"


def test_fit_prints_one_json_object_and_writes_its_files(cli, chain, file, tmp_path):
    status, out, _ = cli("fit", "--penalty", 0.1, file, "--json", "--out", tmp_path / "out")
    expected = wb.GraphicalLasso(0.1).fit(chain)
    assert status == 0
    assert json.loads(out)["names"] == list(chain.columns)
    np.testing.assert_allclose(json.loads(out)["precision"], expected.precision, atol=1e-12)
    assert len(pd.read_csv(tmp_path / "out" / "edges.csv")) == expected.edge_count
    assert (tmp_path / "out" / "network.png").read_bytes().startswith(b"\x89PNG")


def test_diagnose_reads_back_what_fit_wrote(cli, file, tmp_path):
    cli("fit", file, "--penalty", 0.15, "--penalize-diagonal", "--out", tmp_path)
    status, out, _ = cli("diagnose", file, tmp_path / "precision.csv", "--json")
    assert (status, json.loads(out)["penalty"], json.loads(out)["penalize_diagonal"]) == (
        0,
        0.15,
        True,
    )
    assert cli("diagnose", file, tmp_path / "covariance.csv")[0] == 1


@pytest.mark.needs_r("glasso", "huge")
def test_check_reports_both_sides(cli, file, tmp_path):
    status, out, _ = cli("check", file, "--penalty", 0.1, "--json", "--out", tmp_path)
    glasso = json.loads(out)["comparisons"]["glasso"]
    assert (status, glasso["verdict"]) == (0, "agree")
    assert glasso["ours"]["objective"] == pytest.approx(glasso["theirs"]["objective"], abs=1e-9)
    assert (tmp_path / "differences.png").read_bytes().startswith(b"\x89PNG")


def test_without_r_fit_works_check_is_unchecked_and_doctor_helps(cli, file, without_r):
    assert cli("fit", file, "--penalty", 0.1)[0] == 0
    assert cli("check", file, "--penalty", 0.1)[0] == 3
    status, out, _ = cli("doctor")
    assert status == 3
    assert "apt-get install r-base-core" in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--penalty", "-1"], "penalty must be"),
        (["--penalty", "0,1"], "'0,1'"),
        (["--method", "lasoo"], "no method 'lasoo'"),
        (["--penalty", "0.1", "--backend", "spss"], "no backend 'spss'"),
        (["--penalty", "0.1", "--covariance"], "must be square"),
        (["--penalty", "0.1", "--n", "5"], "--n goes only with --covariance"),
        (["--penalty", "0.1", "--example", "marks"], "either a FILE or --example"),
    ],
)
def test_bad_input_gives_one_line_status_2_and_no_file(cli, file, tmp_path, arguments, message):
    status, out, err = cli("fit", file, *arguments, "--out", tmp_path / "out")
    assert (status, out, err.count("\n")) == (2, "", 1), err
    assert message in err
    assert not (tmp_path / "out").exists()


def test_out_never_overwrites_an_input(cli, chain, tmp_path):
    source = tmp_path / "covariance.csv"
    chain.cov().to_csv(source)
    before = source.read_bytes()
    status, _, err = cli("fit", source, "--covariance", "--penalty", 0.1, "--out", tmp_path)
    assert (status, source.read_bytes(), list(tmp_path.iterdir())) == (2, before, [source])
    assert "never replaced" in err


def test_methods_lists_backends(cli):
    methods = {
        method["name"]: method for method in json.loads(cli("methods", "--json")[1])["methods"]
    }
    assert {"native", "glasso", "huge"} <= set(methods["graphical-lasso"]["backends"])
