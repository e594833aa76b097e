"""The pytest plugin: the `needs_r` marker, three flags and the `assert_agrees` fixture."""

import functools
import os
from collections.abc import Callable, Generator
from typing import Any

import pytest

from workbench.testing import assertions
from workbench.testing.policy import Policy, give_up_for_want_of_r, policies

_FLAGS = {
    "require-r": "fail, instead of skipping or using records, where R is missing",
    "record-r": "write the records of assert_agrees(record=...) anew from live R",
    "recorded-r": "answer assert_agrees(record=...) from its record even if R is installed",
}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("workbench", "agreement with R")
    for flag, text in _FLAGS.items():
        group.addoption(f"--workbench-{flag}", action="store_true", help=f"(or --{flag}) {text}")


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(
    parser: pytest.Parser, args: list[str]
) -> Generator[None, object, object]:
    """Take over the short flags that neither the project nor another plugin has claimed.

    Registering them would stop pytest from starting in a project that has a flag of the same name.
    """
    loaded = yield
    if short := {f"--{flag}" for flag in _FLAGS}.intersection(args):
        unclaimed = short.intersection(parser.parse_known_and_unknown_args(args)[1])
        args[:] = [f"--workbench-{arg[2:]}" if arg in unclaimed else arg for arg in args]
    return loaded


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "needs_r(*packages): the test needs live R with these packages"
    )
    require, record, recorded = (config.getoption(f"--workbench-{flag}") for flag in _FLAGS)
    if record and recorded:
        raise pytest.UsageError("--record-r and --recorded-r exclude each other")
    policies.append(Policy(require or record, record, recorded))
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
