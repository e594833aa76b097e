"""What this test run does about R: the plugin's flags."""

from dataclasses import dataclass
from typing import NoReturn


@dataclass(frozen=True, slots=True)
class Policy:
    require_r: bool = False
    record: bool = False
    recorded_only: bool = False


# Under pytest the plugin adds one. A stack, because a test may run pytest inside its own process.
policies = [Policy()]


def give_up_for_want_of_r(reason: str) -> NoReturn:
    """Skip the running test; fail it under --require-r, and fail outside pytest."""
    __tracebackhide__ = True
    if policies[-1].require_r or len(policies) == 1:
        raise AssertionError(f"R is required: {reason}")
    import pytest

    pytest.skip(reason)
