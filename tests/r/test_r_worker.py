import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

import workbench as wb
from workbench.r import calls, session
from workbench.r.installation import find_r

pytestmark = pytest.mark.needs_r("glasso")

# With a threshold of zero, glasso never leaves its Fortran loop.
FORTRAN_HANG = "set.seed(1); glasso::glasso(cor(matrix(rnorm(600), 20)), 0.1, thr = 0)"


def worker():
    return psutil.Process(wb.run_r("Sys.getpid()").item())


def assert_ends(*processes):
    _, alive = psutil.wait_procs(processes, timeout=0)
    for _ in range(100):
        alive = [p for p in alive if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]
        psutil.wait_procs(alive, timeout=0.1)
    assert not alive


@pytest.mark.parametrize(
    ("code", "error", "message"),
    [
        (FORTRAN_HANG, wb.RTimeoutError, "stopped after"),
        ("quit()", wb.RCrashError, "quit with status 0"),
        ("tools::pskill(Sys.getpid(), 8)", wb.RCrashError, "SIGFPE"),
    ],
)
def test_after_a_failure_nothing_is_left_and_the_next_call_works(code, error, message):
    before = worker()
    child = psutil.Process(
        int(wb.run_r("system('sleep 600 >/dev/null & echo $!', intern = TRUE)")[0])
    )
    with pytest.raises(error, match=message):
        wb.run_r(code, timeout=1 if error is wb.RTimeoutError else 60)
    assert_ends(before, child)
    assert wb.run_r("1 + 1") == 2


def test_ctrl_c_interrupts_fortran(request):
    # A shell starts its background jobs with Ctrl-C ignored.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    before = worker()
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        wb.run_r(FORTRAN_HANG)
    assert_ends(before)
    assert wb.run_r("1 + 1") == 2


def test_the_worker_dies_with_a_killed_parent():
    script = (
        "import sys, workbench as wb; print(wb.run_r('Sys.getpid()').item(), flush=True); "
        "wb.run_r(sys.argv[1])"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script, FORTRAN_HANG], stdout=subprocess.PIPE
    ) as parent:
        orphan = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    assert_ends(orphan)


def test_errors_are_typed_and_keep_the_worker():
    before = worker()
    with pytest.raises(wb.RCallError, match="no luck"):
        wb.run_r("stop('no luck')")
    with pytest.raises(wb.RUnavailableError, match="r-cran-nosuchpackage"):
        wb.run_r("1", packages=["noSuchPackage"])
    assert worker() == before


def test_warnings_become_python_warnings():
    with pytest.warns(wb.RWarning, match="careful"):
        assert wb.run_r("warning('careful'); 3") == 3


def test_threads_get_their_own_answers():
    with ThreadPoolExecutor(4) as pool:
        squares = list(pool.map(lambda x: wb.run_r("x^2", x=x).item(), range(40)))
    assert squares == [x**2 for x in range(40)]


def test_values_travel_as_data():
    names = ['"); quit(); ("', "`a` $b \\", "한글", "NA"]
    strided = np.arange(24.0).reshape(4, 6)[::2, ::-2]
    back = wb.run_r(
        "list(names = names, corner = x[1, 3], x = x, gap = NA_integer_)", names=names, x=strided
    )
    assert back["names"] == names
    assert back["corner"] == strided[0, 2]
    np.testing.assert_array_equal(back["x"], strided)
    assert np.isnan(back["gap"])


def test_the_chosen_r_is_the_one_that_answers(each_r):
    home = subprocess.run([find_r(), "RHOME"], capture_output=True, text=True, check=True).stdout
    assert wb.run_r("R.home()") == [home.strip()]


def test_r_is_started_ahead_of_its_calls_only_where_it_will_answer_them():
    session._session.stop()
    with calls.intercepted(lambda request, live: live(request)):
        calls.expect_calls()
    assert not session._session._workers

    calls.expect_calls()
    (early,) = session._session._workers.values()
    assert wb.run_r("1 + 1") == 2
    assert list(session._session._workers.values()) == [early]


def test_code_runs_with_the_compiler_and_the_default_packages_of_a_plain_r():
    assert wb.run_r("compiler::enableJIT(-1)") == 3
    assert "package:datasets" in wb.run_r("search()")
