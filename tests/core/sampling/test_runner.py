"""The runner, on an autoregressive chain whose Monte Carlo error is known."""

import pickle
import tracemalloc
from dataclasses import dataclass

import numpy as np
import pytest
from scipy.signal import lfilter

import workbench as wb
from workbench.checking.check import checks_for
from workbench.checking.stochastic import StochasticCheck, monte_carlo_differences
from workbench.core.estimator import backend
from workbench.core.sampling.run import Run
from workbench.core.sampling.runner import Plan, Target, run_chains
from workbench.core.sampling.sampler import PosteriorFit, Sampler


class Autoregression:
    """Stationary law N(centre, 1) in each entry."""

    def __init__(self, rng, memory, centre, size):
        self.rng, self.memory, self.centre = rng, memory, centre
        self.state = 3 * rng.normal(size=size)

    def advance(self, sums, trace):
        noise = self.rng.normal(size=(len(trace), len(self.state))) * np.sqrt(1 - self.memory**2)
        path, _ = lfilter([1], [1, -self.memory], noise, axis=0, zi=[self.memory * self.state])
        self.state = path[-1]
        sums["level"] += (path + self.centre).sum(axis=0)
        trace[:, 0] = path[:, 0] + self.centre

    def current(self):
        return {"level": self.state + self.centre}


def target(memory=0.5, centre=1.0, size=6, cost=1e5):
    return Target(
        lambda rng: Autoregression(rng, memory, centre, size), {"level": (size,)}, ("first",), cost
    )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LevelFit(PosteriorFit):
    quantity_names = ("level",)

    @property
    def level(self):
        return self.run.means["level"]


@dataclass(frozen=True, repr=False)
class Level(Sampler):
    memory: float = 0.5
    centre: float = 1.0

    def target(self, data):
        return target(self.memory, self.centre, data.p)

    @backend("native")
    def _native(self, data, seed):
        return LevelFit(data=data, run=self.sample(data, seed))


checks_for(Level)(StochasticCheck)


def test_the_draws_do_not_depend_on_the_thread_count(monkeypatch):
    runs = []
    for threads in ("1", "3"):
        monkeypatch.setenv("WORKBENCH_THREADS", threads)
        runs.append(run_chains(target(), Plan(tol=0.02), seed=1))
    assert np.array_equal(runs[0].traces["first"], runs[1].traces["first"])
    assert np.array_equal(runs[0].means["level"], runs[1].means["level"])
    assert len(np.unique(runs[0].traces["first"][:, 0])) == 4


@pytest.mark.parametrize("chains", [1, 3, 4])
@pytest.mark.parametrize("burn_in", [None, 37])
def test_a_run_that_doubled_holds_exactly_its_last_draws(chains, burn_in):
    plan = Plan(chains, burn_in=burn_in, tol=1e-6, max_draws=5000, keep_every=1)
    run = run_chains(target(), plan, seed=2)
    kept = run.kept["level"]
    assert (run.draws, run.burn_in) == (4096, burn_in or 1024)
    assert kept.shape == (chains, 4096, 6)
    direct = Run.of_draws(run.kept, {}, 0)
    np.testing.assert_allclose(run.means["level"], kept.mean(axis=(0, 1)))
    np.testing.assert_allclose(run.errors["level"], direct.errors["level"])
    np.testing.assert_allclose(run.traces["first"], kept[:, run.burn_in % 2 :: 2, 0])


def test_errors_match_the_exact_ones_of_an_autoregression():
    run = run_chains(target(0.8, size=300), Plan(draws=2003), seed=3)
    exact = np.sqrt((1 + 0.8) / (1 - 0.8) / (4 * 2003))
    assert np.sqrt(np.mean(run.errors["level"] ** 2)) == pytest.approx(exact, rel=0.04)
    assert run.diagnostics()["mcse"]["first"] == pytest.approx(exact, rel=0.2)


def test_memory_does_not_grow_with_the_draws():
    peaks = []
    for draws in (4096, 65536):
        tracemalloc.start()
        run_chains(target(), Plan(chains=1, draws=draws), seed=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 2 * peaks[0]


def test_ctrl_c_in_one_chain_stops_the_others(monkeypatch):
    monkeypatch.setenv("WORKBENCH_THREADS", "2")
    chains = []

    class Interrupted(Autoregression):
        sweeps = 0

        def advance(self, sums, trace):
            self.sweeps += len(trace)
            if self is chains[0] and self.sweeps > 3000:
                raise KeyboardInterrupt
            super().advance(sums, trace)

    def start(rng):
        chains.append(Interrupted(rng, 0.5, 1.0, 2))
        return chains[-1]

    with pytest.raises(KeyboardInterrupt):
        run_chains(Target(start, {"level": (2,)}, ("first",), 1e5), Plan(draws=10**8), seed=1)
    assert max(chain.sweeps for chain in chains) < 10**7


def test_by_default_the_run_goes_on_until_it_can_be_trusted(chain):
    quick, slow = (Level(memory).fit(chain, seed=1) for memory in (0.0, 0.8))
    assert quick.mixed
    assert slow.mixed
    assert slow.run.draws > 2 * quick.run.draws
    assert slow.monte_carlo_error().max() <= 0.01 * slow.level.max()
    assert "MIXED" not in str(slow)


@pytest.mark.parametrize("settings", [{"draws": 2}, {"draws": 300}, {"max_iter": 1024}])
def test_a_run_that_has_not_mixed_says_so_everywhere(chain, settings):
    fit = Level(0.999, **settings).fit(chain, seed=1)
    for text in (str(fit), repr(fit), fit._repr_html_(), fit.plot_trace().get_suptitle()):
        assert "NOT MIXED" in text
    assert fit.facts()["mixed"] is False
    assert "NOT MIXED" in str(wb.crosscheck(fit))
    assert wb.compare(fit, fit).verdict == "unchecked"


@pytest.mark.parametrize(
    ("cost", "most", "draws"), [(2e8, None, 2048), (1e12, None, 512), (2e8, 4096, 4096)]
)
def test_a_costly_run_that_cannot_mix_ends_by_itself(cost, most, draws):
    plan = Plan(chains=1, max_draws=most)
    assert run_chains(target(0.999, cost=cost), plan, seed=1).draws == draws


def test_intervals_and_export_repeat_the_run_when_no_draws_were_kept(chain):
    fit = pickle.loads(pickle.dumps(Level(draws=2000).fit(chain, seed=1)))
    assert not fit.run.kept
    assert not fit.level.flags.writeable
    np.testing.assert_allclose(fit.draws().mean(axis=(0, 1)), fit.level)
    lower, upper = fit.interval(level=0.9)
    np.testing.assert_allclose([lower - 1, 1 - upper], -1.645, atol=0.12)
    posterior = fit.to_arviz()["posterior"]
    assert np.array_equal(posterior["level"].sel(row="x2"), fit.draws()[:, :, 1])


@pytest.mark.parametrize(
    ("centre", "draws", "verdict"),
    [(1.0, 8000, "agree"), (1.1, 8000, "disagree"), (1.1, 200, "unchecked")],
)
def test_comparisons_allow_for_monte_carlo_error(chain, centre, draws, verdict):
    ours = Level(draws=draws).fit(chain, seed=1)
    theirs = Level(centre=centre, draws=draws).fit(chain, seed=2)
    assert wb.compare(ours, theirs).verdict == verdict


def test_false_alarms_keep_their_rate_although_the_errors_are_estimates():
    rng, exact = np.random.default_rng(1), Run(means={"level": np.ones(50)})
    sums = 10**4 + 100 * rng.normal(size=(1000, 2, 4, 50))
    runs = (Run.of_batches({"level": batches}, np.full(4, 10**4)) for batches in sums)
    # The rate allows one alarm in these; the normal quantile would raise over a hundred.
    assert sum(not monte_carlo_differences(exact, run)[0][0].within for run in runs) <= 4


@pytest.mark.parametrize(
    "settings", [{"draws": 1}, {"chains": 0}, {"chains": 10**6}, {"burn_in": -1}, {"tol": 0}]
)
def test_bad_run_settings_are_named(settings):
    with pytest.raises(wb.InputError, match=next(iter(settings))):
        Level(**settings)
