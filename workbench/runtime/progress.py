"""Progress bars that appear only on long runs, and only where a person watches."""

import sys
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from tqdm import tqdm

Item = TypeVar("Item")

_PATIENCE_SECONDS = 2


def progress_bar(label: str, total: int) -> Any:
    """A tqdm bar: use it in `with`, and call its `update(steps)`."""
    watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    # Where it is not passed, TQDM_DISABLE decides.
    unwatched = {} if watched else {"disable": True}
    return tqdm(desc=label, total=total, delay=_PATIENCE_SECONDS, leave=False, **unwatched)


def track(items: Iterable[Item], label: str, total: int) -> Iterator[Item]:
    with progress_bar(label, total) as bar:
        for item in items:
            yield item
            bar.update()
