"""The notice that a run will take minutes, on a clock that the work itself moves."""

import numpy as np
import pytest

from workbench.core.sampling.runner import Plan, Target, run_chains
from workbench.runtime.clock import work_clock
from workbench.runtime.replicates import run_replicates


@pytest.fixture
def clock(monkeypatch):
    seconds = [0.0]
    monkeypatch.setattr(work_clock, "now", lambda: seconds[0])
    monkeypatch.setenv("WORKBENCH_THREADS", "1")
    monkeypatch.delenv("TQDM_DISABLE", raising=False)
    return seconds


def sample(clock, pace, plan):
    class Normals:
        def __init__(self, rng):
            self.rng = rng

        def advance(self, sums, trace):
            clock[0] += pace * len(trace)
            trace[:, 0] = self.rng.normal(size=len(trace))
            sums["probability"] += trace.sum()

    return run_chains(Target(Normals, {"probability": (1,)}, ("x",), 1e6), plan, seed=1)


def test_slow_replicates_are_announced_once_near_the_start(clock, capsys):
    def work(task):
        clock[0] += 3

    notices = [capsys.readouterr().err for _ in run_replicates(work, range(102), "bootstrap")]
    assert notices[1].startswith("workbench: bootstrap will take about 5 minutes.")
    assert "lower replicates" in notices[1]
    assert "".join(notices) == notices[1]


def test_a_slow_start_is_not_taken_for_the_pace(clock, capsys):
    def work(task):
        clock[0] += 0.05 if task else 20

    assert len(list(run_replicates(work, range(1000), "bootstrap"))) == 1000
    assert not capsys.readouterr().err


def test_a_run_of_fixed_length_names_its_draws(clock, capsys):
    sample(clock, 0.048, Plan(draws=1000))
    notice = (
        "workbench: sampling will take about 4 minutes. To shorten it, set draws below 1,000.\n"
    )
    assert capsys.readouterr().err == notice


def test_an_open_ended_run_foresees_its_doublings(clock, capsys):
    sample(clock, 0.002, Plan(tol=0.003))
    notice = capsys.readouterr().err
    assert np.isclose(int(notice.split()[5]), clock[0] / 60, atol=1)
    assert "raise tol" in notice


def test_only_the_outer_loop_speaks(clock, capsys):
    list(run_replicates(lambda _: sample(clock, 1, Plan(draws=40)), range(4), "study"))
    (notice,) = capsys.readouterr().err.splitlines()
    assert "study" in notice
