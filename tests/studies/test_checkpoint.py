import dataclasses
import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import workbench as wb

FIRST_FORMAT = Path(__file__).with_name("checkpoint_format_1.jsonl")
STUDY = wb.Study(
    {"band": wb.BandDesign(5)},
    {"glasso": wb.GraphicalLasso(0.2), "sample": wb.SampleCovariance()},
    n=[4, 30],
    replicates=2,
    seed=7,
)


def assert_same(first, second, **tolerance):
    a, b = (result.rows().drop(columns=["seconds", "versions"]) for result in (first, second))
    pd.testing.assert_frame_equal(a, b, **(tolerance or {"check_exact": True}))


def test_a_study_grows_and_shrinks_without_storing_anything_twice(tmp_path):
    path = tmp_path / "study.jsonl"
    STUDY.run(path)
    before = path.read_bytes()
    larger = dataclasses.replace(STUDY, replicates=5)
    assert_same(larger.run(path), larger.run())
    assert_same(STUDY.run(path), STUDY.run())
    assert path.read_bytes().startswith(before)
    assert len(path.read_bytes().splitlines()) == 1 + 2 * 5
    assert_same(wb.read_study(path), larger.run())


def test_the_first_format_still_opens_and_resumes(tmp_path):
    stored = wb.read_study(FIRST_FORMAT)
    assert np.isinf(stored.rows()["value"]).sum() == 2
    assert_same(stored, STUDY.run(), atol=1e-4)
    path = shutil.copy(FIRST_FORMAT, tmp_path)
    larger = dataclasses.replace(STUDY, replicates=3)
    assert_same(larger.run(path), larger.run(), atol=1e-4)


@pytest.mark.parametrize("kept", [0, 9, 60, -200, -1])
def test_a_write_cut_short_is_done_again(tmp_path, kept):
    path = tmp_path / "study.jsonl"
    whole = STUDY.run(path)
    path.write_bytes(path.read_bytes()[:kept])
    assert_same(STUDY.run(path), whole)
    assert_same(wb.read_study(path), whole)


def scaled(factor):
    return lambda fit, truth: factor * fit.covariance[0, 0]


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 8},
        {"n": [4, 31]},
        {"designs": {"band": wb.BandDesign(5, strength=0.2)}},
        {"estimators": {**STUDY.estimators, "glasso": wb.GraphicalLasso(0.2, tol=1e-3)}},
        {"metrics": scaled(3)},
        {"metrics": lambda fit, truth: 2 * fit.covariance[0, 1]},
    ],
)
def test_a_different_study_is_refused(tmp_path, change):
    path = tmp_path / "study.jsonl"
    dataclasses.replace(STUDY, metrics=scaled(2)).run(path)
    before = path.read_bytes()
    dataclasses.replace(STUDY, metrics=scaled(2)).run(path)
    with pytest.raises(wb.InputError, match=f"a study with other .*{next(iter(change))}"):
        dataclasses.replace(STUDY, **{"metrics": scaled(2), **change}).run(path)
    assert path.read_bytes() == before


def test_a_global_that_a_function_reads_is_part_of_the_study(tmp_path):
    notebook = {"__name__": "__main__", "power": 1}
    exec("def lift(x): return x ** power\ndef metric(f, t): return lift(t.edge_count)", notebook)
    study = dataclasses.replace(STUDY, metrics=notebook["metric"])
    study.run(tmp_path / "study.jsonl")
    notebook["power"] = 2
    with pytest.raises(wb.InputError, match="now gives 16"):
        study.run(tmp_path / "study.jsonl")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda _: b"a,b\n1,2\n", "not a study's checkpoint"),
        (lambda _: b"notes", "not a study's checkpoint"),
        (lambda content: content.replace(b'"version": 1', b'"version": 2'), "format version 2"),
        (lambda content: content.replace(b'"fits"', b"", 1), "line 2 of .* is damaged"),
    ],
)
def test_a_file_that_is_no_usable_checkpoint_is_left_alone(tmp_path, spoil, message):
    path = tmp_path / "study.jsonl"
    path.write_bytes(content := spoil(FIRST_FORMAT.read_bytes()))
    with pytest.raises(wb.InputError, match=message):
        STUDY.run(path)
    assert path.read_bytes() == content


def test_failures_are_kept_until_a_retry_is_asked_for(tmp_path):
    needed, path = tmp_path / "needed", tmp_path / "study.jsonl"
    study = dataclasses.replace(STUDY, metrics=lambda *_: len(needed.read_text()))
    with pytest.warns(wb.WorkbenchWarning):
        study.run(path)
    needed.write_text("abc")
    with pytest.warns(wb.WorkbenchWarning, match="FileNotFoundError"):
        study.run(path)
    assert set(study.run(path, retry_failed=True).rows()["value"]) == {3}
    assert wb.read_study(path).failures().empty


SCRIPT = """
import os, sys, time
import numpy as np
import workbench as wb

def design(n, seed):
    with open("started", "a") as log:
        print(seed, file=log)
    if "STALL" in os.environ and len(open("started").readlines()) > 7:
        print("stalled", flush=True)
        time.sleep(60)
    return np.random.default_rng(seed).normal(size=n), 0.0

wb.set_threads(1)
wb.Study(design, np.mean, n=5, replicates=12, metrics=lambda a, b: a - b).run("study.jsonl")
"""


def test_a_killed_study_checks_three_replicates_and_runs_the_missing_ones(tmp_path, monkeypatch):
    command, path = [sys.executable, "-c", SCRIPT], tmp_path / "study.jsonl"
    with monkeypatch.context() as patch:
        patch.setenv("STALL", "1")
        process = subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE)
    with process:
        try:
            assert process.stdout.readline() == b"stalled\n"
            with pytest.raises(wb.InputError, match="another run is using"):
                STUDY.run(path)
            assert wb.read_study(path).table()["replicates"].tolist() == [7]
        finally:
            process.send_signal(signal.SIGKILL)
    subprocess.run(command, cwd=tmp_path, check=True)

    seeds = [int(seed) for seed in (tmp_path / "started").read_text().split()]
    assert [seed - seeds[0] for seed in seeds] == [*range(8), *range(3), *range(7, 12)]
    assert [json.loads(line)["number"] for line in path.read_text().splitlines()[1:]] == [
        *range(12)
    ]
    expected = [np.random.default_rng(seeds[0] + k).normal(size=5).mean() for k in range(12)]
    assert wb.read_study(path).rows()["value"].tolist() == expected


def test_a_design_that_changed_out_of_sight_is_refused(tmp_path):
    centre, path = tmp_path / "centre", tmp_path / "study.jsonl"

    def design(n, seed):
        return np.random.default_rng(seed).normal(float(centre.read_text()), 1, n), 0

    study = wb.Study(design, np.mean, n=10, replicates=3, metrics=lambda mean, _: mean)
    centre.write_text("0")
    study.run(path)
    centre.write_text("100")

    with pytest.raises(wb.InputError, match=r"now gives (99|100)\."):
        study.run(path)


def test_a_metric_that_differs_on_every_run_does_not_stop_a_resume(tmp_path):
    ticks = iter(range(1000))
    study = dataclasses.replace(STUDY, metrics=lambda *_: next(ticks))

    assert_same(study.run(tmp_path / "study.jsonl"), study.run(tmp_path / "study.jsonl"))
