"""The pytest plugin: the `needs_r` marker, three flags and the `assert_agrees` fixture."""

import functools
import os
from collections.abc import Callable
from typing import Any

import pytest

from workbench.testing import assertions
from workbench.testing.policy import Policy, give_up_for_want_of_r, policies


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("workbench", "agreement with R")
    flags = {
        "--require-r": "fail, instead of skipping or using records, where R is missing",
        "--record-r": "write the records of assert_agrees(record=...) anew from live R",
        "--recorded-r": "answer assert_agrees(record=...) from its record even if R is installed",
    }
    for flag, text in flags.items():
        group.addoption(flag, action="store_true", help=text)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "needs_r(*packages): the test needs live R with these packages"
    )
    chosen = config.option
    if chosen.record_r and chosen.recorded_r:
        raise pytest.UsageError("--record-r and --recorded-r exclude each other")
    policies.append(Policy(chosen.require_r or chosen.record_r, chosen.record_r, chosen.recorded_r))
    config.add_cleanup(policies.pop)  # type: ignore[arg-type]


def pytest_runtest_setup(item: pytest.Item) -> None:
    __tracebackhide__ = True
    if markers := list(item.iter_markers("needs_r")):
        packages = tuple(package for marker in markers for package in marker.args)
        if problem := _r_problem(packages, os.environ.get("WORKBENCH_R")):
            give_up_for_want_of_r(problem)


@functools.cache
def _r_problem(packages: tuple[str, ...], _chosen_r: str | None) -> str:
    from workbench.r.doctor import examine

    return "; ".join(examine(packages).problems)


@pytest.fixture
def assert_agrees() -> Callable[..., Any]:
    """`workbench.testing.assert_agrees`, without the import."""
    return assertions.assert_agrees
