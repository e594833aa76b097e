import subprocess
import sys

import pytest

from workbench.cli.folders import Folder
from workbench.errors import InputError


@pytest.fixture
def fit(cli, chain, tmp_path):
    chain.to_csv(tmp_path / "data.csv", index=False)
    return lambda *options: cli("fit", tmp_path / "data.csv", "--out", tmp_path / "out", *options)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_users_own_file_is_never_replaced(fit, tmp_path):
    (out := tmp_path / "out").mkdir()
    (out / "covariance.csv").write_text("my own work")

    assert [fit("--penalty", 0.1, *more)[0] for more in ([], ["--replace"])] == [2, 2]
    assert contents(out) == {"covariance.csv": b"my own work"}


def test_a_second_run_is_refused_or_takes_the_firsts_place_whole(fit, tmp_path):
    assert fit("--penalty", 0.1)[0] == 0
    (out := tmp_path / "out").joinpath("notes.txt").write_text("mine")
    first = contents(out)

    status, _, errors = fit("--method", "ledoit-wolf")
    assert (status, "--replace" in errors, contents(out)) == (2, True, first)
    assert fit("--method", "ledoit-wolf", "--replace")[0] == 0
    assert {name for name in contents(out) if name[0] != "."} == {
        "covariance.csv",
        "fit.json",
        "notes.txt",
        "plot.png",
        "methods.txt",
        "report.html",
    }

    (out / "covariance.csv").write_text("edited")
    assert fit("--penalty", 0.1, "--replace")[0] == 2
    assert (out / "covariance.csv").read_text() == "edited"


WRITER = """
import pathlib, sys
from workbench.cli.folders import Folder
print(flush=True), input()
Folder(pathlib.Path("out")).write({f"{k}.csv": sys.argv[1].encode() for k in range(200)})
"""


def test_of_two_runs_at_once_exactly_one_writes(tmp_path):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    runs = [
        subprocess.Popen([sys.executable, "-c", WRITER, mark], cwd=tmp_path, **pipes)
        for mark in "ab"
    ]
    for run in runs:
        run.stdout.readline()
    for run in runs:
        run.stdin.write(b"\n")
        run.stdin.flush()
    for run in runs:
        run.communicate()

    assert sorted(run.returncode for run in runs) == [0, 1]
    assert len({path.read_text() for path in (tmp_path / "out").glob("*.csv")}) == 1


def test_a_manifest_cannot_name_a_file_outside_its_folder(tmp_path):
    Folder(tmp_path / "out").write({"fit.json": b"x"})
    (tmp_path / "fit.json").write_bytes(b"x")
    manifest = tmp_path / "out" / ".rworkbench.json"
    manifest.write_text(manifest.read_text().replace("fit.json", "../fit.json"))

    with pytest.raises(InputError, match="never replaced"):
        Folder(tmp_path / "out", replace=True).write({"check.json": b"y"})
    assert (tmp_path / "fit.json").exists()
