"""`recorded`: any R calls, kept in a file for machines without R."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from workbench.errors import RecordError, RUnavailableError
from workbench.testing.policy import give_up_for_want_of_r, policies


@contextlib.contextmanager
def recorded(path: str | os.PathLike[str], *, renew: bool = False) -> Iterator[None]:
    """Keep R's answers to the calls in this block, and give them back where there is no R.

    The file is written if it is absent, or anew with `renew` or pytest's --record-r. A call that
    it does not hold raises `RecordError`, with or without R.
    """
    __tracebackhide__ = True
    try:
        with by_the_flags(Path(path), "the calls that were made then", renew=renew):
            yield
    except RecordError as error:
        how = "pytest --record-r" if len(policies) > 1 else "renew=True"
        raise RecordError(f"{error} ({how})") from None
    except RUnavailableError as error:
        if len(policies) == 1 or Path(path).exists():
            raise
        give_up_for_want_of_r(f"{error}; and there is no record {path}")


def by_the_flags(
    path: Path,
    question: str,
    input_hash: str = "",
    *,
    near: dict[str, Any] | None = None,
    renew: bool = False,
) -> contextlib.AbstractContextManager[None]:
    """Write or read a record, as the flags of this test run say."""
    from workbench.r.records import Source, kept_in

    policy = policies[-1]
    source: Source = "record" if policy.recorded_only else "live" if policy.require_r else "either"
    return kept_in(
        path, question, input_hash, near=near, renew=renew or policy.record, source=source
    )
