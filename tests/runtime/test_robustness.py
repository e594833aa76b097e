"""Ctrl-C, upgrades, limits and other people's projects."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import workbench as wb
from workbench.kernels.compiled import kernel
from workbench.runtime import memory

PACKAGE = Path(wb.__file__).parent


def python(code, **options):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **options)


INTERRUPTED = """
import os, signal, threading, numpy as np, workbench as wb
signal.signal(signal.SIGINT, signal.default_int_handler)
rng = np.random.default_rng(0)
rows = rng.normal(size=(200, 400)) + rng.normal(size=(200, 1))
wb.GraphicalLasso(0.01).fit(rows[:, :55])
for trial in range(6):
    threading.Timer(0.05 + 0.03 * trial, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        while True:
            wb.GraphicalLasso(0.01).fit(rows)
    except KeyboardInterrupt:
        print("stopped")
"""


def test_ctrl_c_in_a_kernel_is_a_keyboard_interrupt():
    ended = python(INTERRUPTED)

    assert (ended.returncode, ended.stdout.split()) == (0, ["stopped"] * 6), ended.stderr


def test_a_kernel_is_compiled_again_when_only_its_callee_changed(tmp_path):
    shutil.copytree(
        PACKAGE, copy := tmp_path / "workbench", ignore=shutil.ignore_patterns("__pycache__")
    )
    decorator = f"from {kernel.__module__} import kernel\n"
    (copy / "caller.py").write_text(
        f"{decorator}from workbench.callee import inner\n@kernel\ndef outer(): return inner()"
    )
    answers = []
    for value in (1, 22):
        (copy / "callee.py").write_text(f"{decorator}@kernel\ndef inner(): return {value}")
        answers += python(
            "from workbench.caller import outer; print(outer())", cwd=tmp_path
        ).stdout.split()

    assert answers == ["1", "22"]


def test_a_ulimit_counts_as_the_end_of_memory():
    rows = "np.random.default_rng(0).normal(size=(30, 20000))"
    code = f"import numpy as np, workbench as wb; wb.Correlation().fit({rows})"
    ended = python(
        code, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (3 * 10**9,) * 2)
    )

    assert "InputError" in ended.stderr
    assert "needs about 3.2 GB" in ended.stderr


@pytest.mark.parametrize(
    ("membership", "folder", "limit", "use"),
    [
        ("0::/jobs/7", "jobs", "memory.max", "memory.current"),
        ("4:memory:/docker/7", "memory", "memory.limit_in_bytes", "memory.usage_in_bytes"),
    ],
)
def test_a_containers_limit_counts_as_the_end_of_memory(
    tmp_path, monkeypatch, membership, folder, limit, use
):
    (tmp_path / folder).mkdir()
    stat = "inactive_file 50\ntotal_inactive_file 50\n"
    for name, text in {limit: "1000\n", use: "400\n", "memory.stat": stat}.items():
        (tmp_path / folder / name).write_text(text)
    (tmp_path / "own").write_text(membership)
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    monkeypatch.setattr(memory, "_OWN_CGROUPS", tmp_path / "own")

    assert memory.free_memory() == 650


@pytest.mark.parametrize(
    ("failure", "status"),
    [(MemoryError, 2), (wb.ConvergenceError, 3), (OSError, 3), (ZeroDivisionError, 3)],
)
def test_no_failure_exits_with_the_status_of_a_disagreement(
    cli, chain, tmp_path, monkeypatch, failure, status
):
    def fail(*_, **__):
        raise failure("on purpose")

    chain.to_csv(tmp_path / "data.csv", index=False)
    monkeypatch.setattr(wb.GraphicalLasso, "fit", fail)

    assert cli("fit", tmp_path / "data.csv")[0] == status


ORPHANED = """
import os, time, workbench as wb
def design(n, seed):
    open(f"{os.getpid()}.pid", "w").close()
    time.sleep(60)
with wb.workers(2):
    wb.Study(design, len, n=5, replicates=4).run()
"""


def test_workers_end_when_their_parent_is_killed(tmp_path):
    with subprocess.Popen(
        [sys.executable, "-c", ORPHANED], cwd=tmp_path, stderr=subprocess.DEVNULL
    ) as parent:
        while not (started := list(tmp_path.glob("*.pid"))) and parent.poll() is None:
            time.sleep(0.1)
        worker = psutil.Process(int(started[0].stem))
        os.kill(parent.pid, signal.SIGKILL)

    for _ in range(200):
        if not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE:
            return
        time.sleep(0.1)
    worker.kill()
    pytest.fail("a worker outlived its parent")


def test_pytest_starts_in_a_project_with_its_own_require_r(pytester):
    pytester.makeconftest(
        'def pytest_addoption(parser): parser.addoption("--require-r", action="store_true")'
    )
    pytester.makepyfile('def test_own(request): assert request.config.getoption("--require-r")')

    pytester.runpytest_subprocess("--require-r").assert_outcomes(passed=1)


def test_native_windows_gets_a_plain_message(cli, monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")

    with pytest.raises(wb.WorkbenchError, match="WSL"):
        wb.GraphicalLasso(0.1)
    status, _, errors = cli("methods")
    assert (status, "WSL" in errors) == (2, True)
