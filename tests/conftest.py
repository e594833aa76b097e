import os
from pathlib import Path

import pytest
from hypothesis import settings
from samples import chain_table

from workbench.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")

LATEST_R = Path(__file__).parents[1] / ".r" / "latest"


@pytest.fixture
def chain():
    return chain_table()


@pytest.fixture(params=["system R", "latest R"])
def each_r(request, monkeypatch):
    """Run once on the system's R, and once on conda-forge's R 4.5 with huge 1.5 and glasso."""
    if request.param == "latest R":
        if not LATEST_R.exists():
            give_up = pytest.fail if os.environ.get("CI") else pytest.skip
            give_up("conda-forge's R is not in .r/latest; `make test` installs it with micromamba")
        monkeypatch.setenv("WORKBENCH_R", str(LATEST_R))
    return request.param


@pytest.fixture
def without_r(monkeypatch, tmp_path):
    monkeypatch.setenv("WORKBENCH_R", str(tmp_path / "no-such-r"))


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run `rworkbench` in this process; returns its exit status, output and errors."""
    # --r and --timeout set these.
    for name in ("WORKBENCH_R", "WORKBENCH_R_TIMEOUT"):
        monkeypatch.setenv(name, os.environ.get(name, ""))

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, *capsys.readouterr()

    return run
