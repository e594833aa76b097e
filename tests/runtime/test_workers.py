import os
import signal
import socket
import time

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import workbench as wb
from workbench.runtime import cluster as cluster_module
from workbench.runtime.replicates import run_replicates

LOOPBACK = {
    "host": "127.0.0.1",
    "protocol": "tcp://",
    "dashboard_address": None,
    # Even without a dashboard the scheduler serves HTTP, by default on a fixed port.
    "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    "silence_logs": 50,
}
# The second estimator has replicates of its own.
STUDY = wb.Study(
    wb.RandomGraphDesign(6),
    [wb.GraphicalLasso(0.2), wb.GraphicalLasso(wb.CrossValidation(folds=3, grid=(0.1, 0.3)))],
    n=40,
    replicates=8,
)


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=2, **LOOPBACK) as running:
        yield running


def assert_same(first, second):
    a, b = (result.rows().drop(columns="seconds") for result in (first, second))
    pd.testing.assert_frame_equal(a, b, check_exact=True)


def test_results_are_the_same_for_any_workers(cluster, monkeypatch):
    monkeypatch.setenv("WORKBENCH_THREADS", "1")
    alone = STUDY.run()
    monkeypatch.setenv("WORKBENCH_THREADS", "3")
    assert_same(STUDY.run(), alone)
    for where in (2, cluster.scheduler_address):
        with wb.workers(where):
            assert_same(STUDY.run(), alone)
            assert os.getpid() not in set(run_replicates(lambda _: os.getpid(), range(4), ""))


def test_stars_runs_on_the_cluster(cluster, chain):
    model = wb.GraphicalLasso(wb.StARS())
    here = model.fit(chain, seed=3)
    before = cluster.scheduler.n_tasks
    with wb.workers(cluster.scheduler_address):
        there = model.fit(chain, seed=3)
    assert cluster.scheduler.n_tasks > before
    assert np.array_equal(there.precision, here.precision)
    assert str(there.tuning) == str(here.tuning)


def test_the_bootstrap_runs_on_the_cluster(cluster, chain):
    model = wb.Bootstrap(wb.GraphicalLasso(0.1), replicates=40)
    here = model.fit(chain, seed=3)
    before = cluster.scheduler.n_tasks
    with wb.workers(cluster.scheduler_address):
        there = model.fit(chain, seed=3)
    assert cluster.scheduler.n_tasks > before
    assert np.array_equal(there.draws.toarray(), here.draws.toarray())


def test_the_command_line_takes_the_address(cluster, cli, chain, tmp_path):
    chain.to_csv(tmp_path / "data.csv")
    command = ["fit", tmp_path / "data.csv", "--penalty", "stars", "--seed", 1]
    before = cluster.scheduler.n_tasks
    assert cli(*command, "--workers", cluster.scheduler_address)[:2] == (0, cli(*command)[1])
    assert cluster.scheduler.n_tasks > before


@pytest.mark.needs_r
def test_each_worker_has_one_r_and_follows_the_callers_time_limit(cluster, monkeypatch):
    def pids(_):
        r_pid = wb.run_r("Sys.sleep(0.05); Sys.getpid()").item()
        return os.getpid(), r_pid, os.environ["WORKBENCH_R_TIMEOUT"]

    monkeypatch.setenv("WORKBENCH_R_TIMEOUT", "77")
    with Client(cluster, set_as_default=False) as client, wb.workers(client):
        client.wait_for_workers(2)
        found = set(run_replicates(pids, range(16), "R"))
    workers, rs, limits = map(set, zip(*found, strict=True))
    assert len(found) == len(workers) == len(rs) == 2
    assert limits == {"77"}


def test_an_error_on_the_cluster_reaches_the_caller(cluster):
    class Unloadable:
        def __reduce__(self):
            return int, ("not a number",)

    with wb.workers(cluster.scheduler_address):
        with pytest.raises(ZeroDivisionError):
            list(run_replicates(lambda k: 1 / k, range(9), ""))
        with pytest.raises(Exception, match=r"not a number|serializ"):
            list(run_replicates(str, [Unloadable()], ""))


def test_killing_a_worker_changes_nothing(cluster, tmp_path):
    caller, trigger = os.getpid(), tmp_path / "trigger"
    trigger.touch()
    fatal = STUDY.run().rows().query("replicate == 5")["seed"].iloc[0]

    def glasso(data, seed):
        if seed == fatal and os.getpid() != caller and trigger.exists():
            trigger.unlink()
            os.kill(os.getpid(), signal.SIGKILL)
        return wb.GraphicalLasso(0.2).fit(data)

    study = wb.Study(STUDY.designs, glasso, n=40, replicates=30)
    with wb.workers(cluster.scheduler_address):
        result = study.run(tmp_path / "study.jsonl")
    assert not trigger.exists()
    assert_same(result, study.run())
    assert len((tmp_path / "study.jsonl").read_text().splitlines()) == 31


def test_losing_the_scheduler_is_an_error_and_no_hang():
    with (
        LocalCluster(n_workers=1, processes=False, **LOOPBACK) as doomed,
        Client(doomed, timeout=1, set_as_default=False) as client,
        wb.workers(client),
    ):
        running = run_replicates(time.sleep, [0.05] * 400, "")
        next(running)
        doomed.close()
        with pytest.raises(wb.WorkbenchError, match="cluster was lost"):
            list(running)


def test_an_address_with_no_scheduler_is_refused(monkeypatch):
    monkeypatch.setattr(cluster_module, "_PATIENCE_SECONDS", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(wb.InputError, match="no Dask scheduler answers"), wb.workers(address):
            pass
