"""Progress bars, where a person watches, and the notice that a run will take minutes."""

import os
import sys
import threading
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from tqdm import tqdm

from workbench.runtime.clock import work_clock

Item = TypeVar("Item")

_PATIENCE_SECONDS = 2
_LONG_SECONDS = 90


def progress_bar(label: str, total: int) -> Any:
    """A tqdm bar: use it in `with`, and call its `update(steps)`."""
    # Where it is not passed, TQDM_DISABLE decides.
    unwatched = {} if _is_watched() else {"disable": True}
    return tqdm(desc=label, total=total, delay=_PATIENCE_SECONDS, leave=False, **unwatched)


def _is_watched() -> bool:
    return sys.stderr.isatty() or "ipykernel" in sys.modules


def track(items: Iterable[Item], label: str, total: int) -> Iterator[Item]:
    # Even a hidden bar costs more than a step of a small search.
    return _with_bar(items, label, total) if _is_watched() else iter(items)


def _with_bar(items: Iterable[Item], label: str, total: int) -> Iterator[Item]:
    with progress_bar(label, total) as bar:
        for item in items:
            yield item
            bar.update()


class Forecast:
    """Says once, on the standard error, that the `total` steps will take minutes, and `advice`.

    The pace is measured from the first report on, so starting up does not count, and over at
    least as many steps as run `together`. With no advice it stays silent.
    """

    def __init__(self, label: str, total: float, advice: str, together: int = 1) -> None:
        self.total, self._label, self._together = total, label, together
        self._advice = "" if os.environ.get("TQDM_DISABLE") else advice
        self._done, self._lock = 0, threading.Lock()
        self._first: tuple[float, int] | None = None

    def update(self, steps: int = 1) -> None:
        with self._lock:
            now, self._done = work_clock.now(), self._done + steps
            self._first = self._first or (now, self._done)
            spent, timed = now - self._first[0], self._done - self._first[1]
            if not self._advice or spent < _PATIENCE_SECONDS or timed < self._together:
                return
            if (left := spent / timed * (self.total - self._done)) >= _LONG_SECONDS:
                wait = f"{left / 60:.0f} minutes" if left < 7200 else f"{left / 3600:,.0f} hours"
                notice = f"workbench: {self._label} will take about {wait}. {self._advice}"
                tqdm.write(notice, file=sys.stderr)
                self._advice = ""
