"""`python -m benchmarks.crosschecks [PACKAGE::TABLE]`: each method's cross-check at its defaults.

The bound is three times the fit, plus R's own time. That is what a new R takes to start, load its
packages and make the same fit on each backend. The rest is all else that the check of a finished
fit takes, in Python or in R. So the bound holds if the rest is at most twice the fit.

Times are wall seconds, so nothing else may run. A method for categories or counts gets each column
cut at its median.
"""

import argparse
import contextlib
import signal
import threading
import time
import warnings
from typing import Any
from unittest import mock

import workbench as wb
from benchmarks.catalogue.rows import Row, method_rows
from benchmarks.catalogue.tables import table_named
from benchmarks.catalogue.worker import names_over
from workbench.checking.check import check_of
from workbench.core.catalogue import estimators
from workbench.r.process import WorkerProcess
from workbench.r.session import _session, launch_r


def checked(fit: Any, limit: float) -> tuple[float, float, str]:
    """R's own time, the rest, and the verdict, which is empty if the limit came first."""
    kind, verdict, asking = type(check_of(fit.model)), "", False
    ask, exchange = kind.ask, WorkerProcess.exchange
    fitting: list[float] = []
    ready: list[float] = []

    def timed_ask(*arguments: Any) -> Any:
        nonlocal asking
        asking = True
        try:
            return ask(*arguments)
        finally:
            asking = False

    def timed_exchange(worker: WorkerProcess, *arguments: Any) -> Any:
        worker.await_start()
        ready.append(before := time.perf_counter())
        try:
            return exchange(worker, *arguments)
        finally:
            fitting.append(asking * (time.perf_counter() - before))

    def note_the_start(worker: WorkerProcess) -> None:
        with contextlib.suppress(OSError):
            worker._connection.poll(limit)
            ready.append(time.perf_counter())

    def interrupt(*_: object) -> None:
        raise TimeoutError

    _session.stop()
    started = time.perf_counter()
    launch_r()
    threading.Thread(target=note_the_start, args=[*_session._workers.values()], daemon=True).start()
    signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, limit)
    with (
        contextlib.suppress(TimeoutError),
        mock.patch.object(kind, "ask", timed_ask),
        mock.patch.object(WorkerProcess, "exchange", timed_exchange),
    ):
        verdict = str(wb.crosscheck(fit).verdict)
    ended = time.perf_counter()
    signal.setitimer(signal.ITIMER_REAL, 0)
    own = min([*ready, ended]) - started + sum(fitting)
    return own, ended - started - own, verdict


def measured(row: Row, limit: float) -> str:
    levels = estimators()[row.name].reads_levels
    names = names_over(table_named(f"binary {row.table}" if levels else row.table))
    try:
        with contextlib.suppress(wb.InputError):
            eval(row.call.warm_up, names)
        started = time.perf_counter()
        fit = eval(row.call.call, names)
    except wb.InputError:
        return "| | | | the fit refuses the table"
    seconds = time.perf_counter() - started
    own, rest, verdict = checked(fit, limit)
    holds = "not finished" if not verdict else "holds" if rest <= 2 * seconds else "missed"
    return f"{seconds:.4f} | {own:.2f} | {rest:.3f} | {verdict} | {holds}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="?", default="datasets::attitude")
    parser.add_argument("--limit", type=float, default=30, help="seconds for each check")
    parser.add_argument("--only", nargs="+", default=list(estimators()), metavar="METHOD")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    # Python imports the checks and scipy.stats once in a session, so that is not timed.
    wb.crosscheck(wb.NormalWishart(), table_named("marks"))
    print("| Method | Fit | R's own | The rest | Verdict | Bound |\n|---|--:|--:|--:|---|---|")
    for row in (row for row in method_rows(options.table) if row.name in options.only):
        print(f"| {row.name} | {measured(row, options.limit)} |", flush=True)
