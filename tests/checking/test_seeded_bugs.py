"""A quick part of `make mutants`, which must catch every bug that it seeds."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from workbench.r.installation import MAIN_PACKAGES, REFERENCE_PACKAGES


@pytest.mark.needs_r(*MAIN_PACKAGES, *REFERENCE_PACKAGES)
@pytest.mark.slow
def test_seeded_bugs_in_the_shared_layers_are_caught():
    tests = Path(__file__).parents[1]
    command = [sys.executable, "-m", "mutants", "--quick", "--each=6"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tests), *sys.path])}

    run = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)

    assert run.returncode == 0, run.stdout + run.stderr
    assert run.stdout.count("6 of 6 caught") == 5
