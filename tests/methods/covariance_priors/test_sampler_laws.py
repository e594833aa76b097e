"""Each sampler against a law it must obey, beside a subtly broken variant that must not."""

import numpy as np
import pytest
from samples import chain_table
from scipy import stats

import workbench as wb
from workbench.arrays import square_root
from workbench.checking.check import check_of
from workbench.checking.stochastic import monte_carlo_differences
from workbench.core.sampling.run import Run
from workbench.core.sampling.runner import Plan, Target, run_chains
from workbench.kernels.columns import precision_sweep
from workbench.kernels.variates import draw_axis, draw_gig
from workbench.methods.covariance_priors.chains.beta_mixture import BetaMixtureChain, Prior
from workbench.methods.covariance_priors.chains.eigenvalue_shrinkage import EigenChain
from workbench.methods.covariance_priors.chains.sparse_covariance import GInverseWishartChain
from workbench.methods.covariance_priors.chains.spike_slab import SpikeSlabChain, SpikeSlabPrior
from workbench.referee import posterior_means as referee

pytestmark = pytest.mark.slow

RARE = 1e-3
CYCLE = np.roll(np.eye(4, dtype=bool), 1, 0) | np.roll(np.eye(4, dtype=bool), -1, 0)
SCALE = 0.5 * np.eye(4) + 0.5


def within(reference, run):
    differences, _ = monte_carlo_differences(reference, run)
    assert differences
    return all(difference.within for difference in differences)


@pytest.mark.parametrize(
    ("order", "psi", "chi"),
    [(0, 2, 1e-12), (-30, 1, 50), (0.5, 1e-6, 1e-6), (4, 3, 1e-9), (-0.4, 1e-30, 2), (-2, 0, 3)],
)
def test_generalised_inverse_gaussian_draws_follow_their_density(order, psi, chi):
    rng = np.random.default_rng(1)
    logs = np.log([draw_gig(rng, float(order), float(psi), float(chi)) for _ in range(4000)])
    grid = np.linspace(-80, 80, 200_001)
    log_density = order * grid - (psi * np.exp(grid) + chi * np.exp(-grid)) / 2
    mass = np.cumsum(np.exp(log_density - log_density.max()))
    assert stats.kstest(logs, lambda t: np.interp(t, grid, mass / mass[-1])).pvalue > RARE


@pytest.mark.parametrize("concentration", [1e-9, 0.7, 20.0, 1e12])
def test_rotation_angles_are_half_von_mises(concentration):
    rng = np.random.default_rng(1)
    angles = 2 * np.array([draw_axis(rng, concentration) for _ in range(4000)])
    assert stats.kstest(angles, stats.vonmises(concentration).cdf).pvalue > RARE


@pytest.mark.parametrize(("slip", "passes"), [(0, True), (0.2, False)])
def test_the_precision_sweep_obeys_the_g_wishart_trace_law(slip, passes):
    rng, precision, inverse = np.random.default_rng(1), np.eye(4), np.eye(4)
    variance, traces = np.where(CYCLE, np.inf, 0.0), []
    for _ in range(20_000):
        precision_sweep(rng, precision, inverse, SCALE, 3.0 - 2 + slip, 0.0, variance)
        traces.append((SCALE * precision).sum())
    np.testing.assert_allclose(precision @ inverse, np.eye(4), atol=1e-10)
    assert precision[0, 2] == precision[1, 3] == 0
    assert (stats.kstest(traces[50::4], stats.chi2(4 * 3 + 2 * 4).cdf).pvalue > RARE) == passes


@pytest.mark.parametrize(("slip", "passes"), [(0, True), (0.2, False)])
@pytest.mark.parametrize("scale", [SCALE, SCALE + 2 * np.outer(*[[1, 1, 1, 0]] * 2)])
def test_the_g_inverse_wishart_obeys_its_trace_law_on_a_cycle(scale, slip, passes):
    power = 3 + 2 * 4
    chain = GInverseWishartChain(np.random.default_rng(1), CYCLE, power + slip, scale)
    trace = np.empty((60_000, 3))
    chain.advance({"covariance": np.zeros((4, 4)), "trace_statistic": np.zeros(1)}, trace)
    law = stats.chi2(4 * power - 2 * 4 - 2 * 4)
    assert (stats.kstest(trace[50::5, 2], law.cdf).pvalue > RARE) == passes


@pytest.mark.parametrize(("delta", "passes"), [(3, True), (3.3, False)])
def test_disjoint_cliques_are_inverse_wisharts(delta, passes):
    table, graph = chain_table(20, 6), [(0, 1), (0, 2), (1, 2), (3, 4)]
    right = wb.GInverseWishart(graph, delta=3, scale=2)
    fit = wb.GInverseWishart(graph, delta=delta, scale=2, draws=10_000).fit(table, seed=1)
    exact = check_of(right).reference(fit).means["covariance"]
    scatter = 20 * table.cov(ddof=0).to_numpy() + 2 * np.eye(6)
    np.testing.assert_allclose(exact[:3, :3], stats.invwishart(34 - 4, scatter[:3, :3]).mean())
    assert within(Run(means={"covariance": exact}), fit.run) == passes
    assert not fit.draws()[..., 0, 5].any()


class JointChain:
    """Geweke's (2004) test: redraw the data, then sweep. The prior must be stationary."""

    def __init__(self, rng, make, quantity, n):
        self.rng, self.quantity, self.n = rng, quantity, n
        # The first two variables are so close that a chain for a covariance also stretches them.
        self.chain = make(rng, n * np.array([[1, 0.8, 0], [0.8, 1, 0], [0, 0, 1]]))
        self.sums = {name: np.zeros((3, 3)) for name in (quantity, "edge_probability")}

    def advance(self, sums, trace):
        chain = self.chain
        for row in trace:
            state = chain.current()
            rows = np.linalg.cholesky(state["covariance"]) @ self.rng.normal(size=(3, self.n))
            moments = rows if self.quantity == "covariance" else rows @ rows.T
            if isinstance(chain, SpikeSlabChain):
                chain._fixed = (chain._fixed[0], moments, *chain._fixed[2:])
            else:
                chain._blocks = [block._replace(root=moments) for block in chain._blocks]
            chain.advance(self.sums, np.empty((1, 3)))
            state = chain.current()
            sums["features"] += features(state[self.quantity], state.get("adjacency"))
            row[0] = sums["features"][0]


def features(matrices, graphs):
    entries = np.abs(matrices[..., [0, 0, 1], [1, 2, 2]])
    edges = entries > 0.5 if graphs is None else graphs[..., [0, 0, 1], [1, 2, 2]]
    diagonal = np.log(matrices[..., [0, 1, 2], [0, 1, 2]])
    return np.stack([diagonal.mean(-1), entries.mean(-1), edges.mean(-1)], -1)


def passes_geweke(make, entries, quantity):
    prior = features(*referee.truncated_prior_draws(np.random.default_rng(1), 3, entries, 1, 10**5))
    errors = {"features": prior.std(axis=0) / np.sqrt(len(prior))}
    target = Target(lambda rng: JointChain(rng, make, quantity, 2), {"features": (3,)}, ("sum",), 1)
    run = run_chains(target, Plan(chains=1, draws=6000, burn_in=100), seed=1)
    return within(Run(means={"features": prior.mean(axis=0)}, errors=errors), run)


@pytest.mark.parametrize("quantity", ["covariance", "precision"])
@pytest.mark.parametrize("spike", [0.0, 0.3])
@pytest.mark.parametrize(("edge_prior", "passes"), [(0.5, True), (0.56, False)])
def test_spike_and_slab_passes_gewekes_joint_test(quantity, spike, edge_prior, passes):
    prior, on_covariance = SpikeSlabPrior(spike, 1.0, edge_prior, 1.0), quantity == "covariance"

    def make(rng, scatter):
        return SpikeSlabChain(rng, scatter, 2, prior, on_covariance=on_covariance)

    assert passes_geweke(make, referee.spike_slab_entries(spike, 1.0, 0.5), quantity) == passes


@pytest.mark.parametrize(("a", "passes"), [(0.8, True), (1.3, False)])
def test_the_beta_mixture_passes_gewekes_joint_test(a, passes):
    def make(rng, scatter):
        return BetaMixtureChain(rng, scatter, 2, ~np.eye(3, dtype=bool), Prior(a, 1.5, 0.7, 1.0))

    assert passes_geweke(make, referee.beta_mixture_entries(0.8, 1.5, 0.7), "covariance") == passes


@pytest.mark.parametrize("spike", [0.0, 0.4])
@pytest.mark.parametrize(("edge_prior", "passes"), [(0.5, True), (0.56, False)])
def test_the_sweep_for_narrow_spikes_passes_gewekes_joint_test(spike, edge_prior, passes):
    def make(rng, scatter):
        prior = SpikeSlabPrior(spike, 1.0, edge_prior, 1.0)
        chain = SpikeSlabChain(rng, scatter, 2, prior, on_covariance=False)
        chain._narrow = True
        return chain

    assert passes_geweke(make, referee.spike_slab_entries(spike, 1.0, 0.5), "precision") == passes


@pytest.mark.parametrize(("a", "passes"), [(0.8, True), (1.3, False)])
def test_the_beta_mixture_passes_it_with_narrow_entries_drawn_singly(a, passes, monkeypatch):
    chains = "workbench.methods.covariance_priors.chains"
    monkeypatch.setattr(f"{chains}.beta_mixture._MOST_DRAWN_WHOLE", 0)
    test_the_beta_mixture_passes_gewekes_joint_test(a, passes)


@pytest.mark.parametrize("model", [wb.BetaMixture, wb.SpikeSlabCovariance])
def test_chains_for_a_covariance_mix_on_near_copies(model):
    rng = np.random.default_rng(1)
    table = rng.normal(size=(200, 1)) + 0.1 * rng.normal(size=(200, 5))
    assert model(max_iter=4096).fit(table, seed=1).mixed


def test_truncation_lowers_the_prior_inclusion_probability():
    entries = referee.spike_slab_entries(0.3, 1.0, 0.5)
    _, graphs = referee.truncated_prior_draws(np.random.default_rng(1), 3, entries, 1.0, 10**5)
    assert graphs.sum() / (6 * len(graphs)) == pytest.approx(0.434, abs=0.004)


@pytest.mark.parametrize(
    "model",
    [
        wb.SpikeSlabPrecision(draws=8000),
        wb.SpikeSlabPrecision(draws=8000, spike=0, slab=0.7, edge_prior=0.3, rate=2),
        wb.SpikeSlabCovariance(draws=8000),
        wb.SpikeSlabCovariance(draws=8000, spike=0, slab=0.7, edge_prior=0.3, rate=2),
        wb.BetaMixture(draws=8000, tau=0.3),
    ],
    ids=repr,
)
def test_posteriors_match_weighted_prior_draws_unless_the_mean_is_miscounted(model):
    table = chain_table(6, 3)
    fit, check = model.fit(table, seed=1), check_of(model)
    # The same scatter matrix with n in place of n - 1.
    broken = model.fit(wb.Observations(table, mean=table.mean()), seed=1)
    assert check.judge(fit, fit).passed
    assert not check.judge(broken, fit).passed


def quadrature(r, b, scale):
    """The posterior mean at p = 2, on a grid over both log eigenvalues and the angle."""
    logs = np.linspace(-4, 6, 240)
    first, second, angle = np.meshgrid(
        np.exp(logs), np.exp(logs + 0.01), np.arange(40) * np.pi / 40, indexing="ij", sparse=True
    )
    axes = [np.stack([np.cos(t), np.sin(t)], -1) for t in (angle, angle + np.pi / 2)]
    weight = np.abs(first - second) ** (1 - b)
    for value, axis in zip((first, second), axes, strict=True):
        weight = weight * value ** (1 - r) * np.exp(-((axis @ scale) * axis).sum(-1) / (2 * value))
    mean = sum(
        np.einsum("t,ti,tj->ij", (weight * value).sum((0, 1)), axis[0, 0], axis[0, 0])
        for value, axis in zip((first, second), axes, strict=True)
    )
    return mean / weight.sum()


@pytest.mark.parametrize(("b", "broken"), [(1, {"b": 0.95}), (1, {"a": 3.55}), (0.4, {"b": 0.5})])
def test_the_shrinkage_inverse_wishart_matches_quadrature(b, broken):
    table, settings = chain_table(9, 2), {"a": 3.5, "b": b, "scale": np.diag([1.0, 3.0])}
    posterior = settings["scale"] + 9 * table.cov(ddof=0).to_numpy()
    mean = quadrature(3.5 + 8 / 2, b, posterior)
    exact = Run(means={"covariance": mean}, errors={"covariance": np.full((2, 2), 1e-4)})
    right, wrong = (
        wb.ShrinkageInverseWishart(**{**settings, **slip}, draws=30_000).fit(table, seed=1)
        for slip in ({}, broken)
    )
    assert within(exact, right.run)
    assert not within(exact, wrong.run)
    assert within(exact, check_of(right.model).reference(right))


def test_the_eigenvalue_chain_at_b_zero_is_inverse_wishart():
    spectrum, basis = np.linalg.eigh(SCALE + np.diag([0, 1, 2, 3]))
    target = Target(
        lambda rng: EigenChain(rng, 10, 0, spectrum, np.ascontiguousarray(basis)),
        {"covariance": (4, 4), "trace_statistic": (1,)},
        ("determinant", "norm", "statistic"),
        1e3,
    )
    run = run_chains(target, Plan(draws=10_000), seed=1)
    for df, passes in ((2 * 10 - 4 - 1, True), (15.3, False)):
        mean = stats.invwishart(df, (basis * spectrum) @ basis.T).mean()
        assert within(Run(means={"covariance": mean}), run) == passes


def test_a_spherical_scale_gives_independent_inverse_gamma_eigenvalues():
    data = wb.Covariance(np.eye(3), n=7)
    fit = wb.ShrinkageInverseWishart(scale=3, draws=500, keep_draws=True).fit(data, seed=1)
    law = stats.invgamma(3.5 + 6 / 2 - 1, scale=(3 + 7) / 2)
    np.testing.assert_allclose(fit.covariance, law.mean() * np.eye(3), atol=1e-12)
    assert stats.kstest(np.linalg.eigvalsh(fit.draws()).ravel(), law.cdf).pvalue > RARE


@pytest.mark.parametrize(("df", "passes"), [(None, True), (6, False)])
def test_banded_draws_have_the_inverse_wisharts_variances(df, passes):
    data = wb.Covariance(np.eye(4) + 0.1, n=15)
    model = wb.BandedPosterior(1, df=df, standardize=False, draws=2000, keep_draws=True)
    draws = model.fit(data, seed=1).draws()
    law = stats.invgamma((5 + 14 - 4 + 1) / 2, scale=(1 + 15 * 1.1) / 2)
    assert not draws[..., 0, 2].any()
    assert (stats.kstest(draws[..., 0, 0].ravel(), law.cdf).pvalue > RARE) == passes


def test_the_square_root_has_as_many_columns_as_the_rank():
    rows = np.random.default_rng(1).normal(size=(3, 7)) * np.logspace(-6, 6, 7)
    root = square_root(rows.T @ rows)
    assert root.shape == (7, 3)
    np.testing.assert_allclose(root @ root.T, rows.T @ rows, rtol=1e-9)
