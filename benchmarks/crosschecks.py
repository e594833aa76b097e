"""`python -m benchmarks.crosschecks [PACKAGE::TABLE]`: each method's cross-check at its defaults.

The bound is three times the fit, plus R's own time. That is what a new R takes to start, load its
packages and make the same fit on each backend. The rest is all else that the check of a finished
fit takes, in Python or in R. So the bound holds if the rest is at most twice the fit.

Times are processor seconds. A method for categories or counts gets each column cut at its median.
"""

import argparse
import contextlib
import functools
import signal
import time
import warnings
from typing import Any
from unittest import mock

import psutil

import workbench as wb
from benchmarks.catalogue.rows import Row, method_rows
from benchmarks.catalogue.tables import table_named
from benchmarks.catalogue.worker import names_over
from workbench.checking.check import check_of
from workbench.core.catalogue import estimators
from workbench.r.calls import answered_live_by
from workbench.r.installation import find_r
from workbench.r.process import WorkerProcess
from workbench.r.session import ask_worker


def checked(fit: Any, limit: float) -> tuple[float, float, str]:
    """R's own time, the rest, and the verdict, which is empty if the limit came first."""
    kind, verdict = type(check_of(fit.model)), ""
    others = set(psutil.Process().children(recursive=True))
    ask, worker = kind.ask, WorkerProcess(find_r())
    worker.await_start()
    processes = set(psutil.Process().children(recursive=True)) - others

    def seconds_in_r() -> float:
        return sum(sum(process.cpu_times()[:4]) for process in processes)

    def timed_ask(*arguments: Any) -> Any:
        nonlocal own
        before = seconds_in_r()
        try:
            return ask(*arguments)
        finally:
            own += seconds_in_r() - before

    def watch(*_: object) -> None:
        if time.process_time() - started + seconds_in_r() > limit:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise TimeoutError

    own, started = seconds_in_r(), time.process_time()
    signal.signal(signal.SIGALRM, watch)
    signal.setitimer(signal.ITIMER_REAL, 1, 1)
    in_new_r = answered_live_by(functools.partial(ask_worker, worker))
    with contextlib.suppress(TimeoutError), in_new_r, mock.patch.object(kind, "ask", timed_ask):
        verdict = str(wb.crosscheck(fit).verdict)
    signal.setitimer(signal.ITIMER_REAL, 0)
    rest = time.process_time() - started + seconds_in_r() - own
    worker.stop()
    return own, rest, verdict


def measured(row: Row, limit: float) -> str:
    levels = estimators()[row.name].reads_levels
    names = names_over(table_named(f"binary {row.table}" if levels else row.table))
    try:
        with contextlib.suppress(wb.InputError):
            eval(row.call.warm_up, names)
        started = time.process_time()
        fit = eval(row.call.call, names)
    except wb.InputError:
        return "| | | | the fit refuses the table"
    seconds = time.process_time() - started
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
