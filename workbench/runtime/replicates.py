"""Independent replicates through joblib: threads here, or the caller's `joblib.parallel_config`."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import joblib

from workbench.runtime.progress import track
from workbench.runtime.threads import thread_count

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


def run_replicates(
    function: Callable[[Task], Outcome], tasks: Sequence[Task], label: str
) -> Iterator[Outcome]:
    """Yield `function(task)` in order.

    Each task must carry its own randomness, so that the number of workers changes nothing.
    """
    _, configured_jobs = joblib.parallel.get_active_backend()
    parallel = joblib.Parallel(
        configured_jobs or thread_count(), prefer="threads", return_as="generator"
    )
    return track(parallel(joblib.delayed(function)(task) for task in tasks), label, len(tasks))
