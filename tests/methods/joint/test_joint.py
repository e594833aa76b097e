"""The joint graphical lasso: its limits, the referee, tuning, and R."""

import itertools

import numpy as np
import pandas as pd
import pytest
import scipy
from samples import ar_rows, chain_table, one_factor_table

import workbench as wb
from workbench.methods.joint.proximal import entry_buffers, solve_entry
from workbench.referee.joint import judge_joint
from workbench.referee.sample import sample_of

KINDS = ["fused", "group"]


def grouped(count=3, n=150, p=6):
    labels = np.arange(n) % (count + 1) % count
    return wb.Grouped(chain_table(n, p).mul(1 + labels / 2, axis=0), labels)


def ruling(model, fit):
    samples = [sample_of(sample) for sample in fit.data.samples.values()]
    return judge_joint(model, samples, fit.precisions, 1e-6)


@pytest.mark.parametrize("kind", KINDS)
def test_without_similarity_each_group_has_its_own_graphical_lasso(kind):
    joint = wb.JointGraphicalLasso(0.1, 0, kind=kind, tol=1e-9).fit(data := grouped())

    for label, alone in wb.GraphicalLasso(0.1, tol=1e-9).fit(data).fits.items():
        np.testing.assert_allclose(joint[label].precision, alone.precision, atol=1e-7)


def test_complete_fusion_is_one_graphical_lasso_on_the_weighted_mean():
    model = wb.JointGraphicalLasso(0.05, 50, weights="sample-size", standardize=False, tol=1e-9)
    fit = model.fit(data := grouped())

    mean = sum(sample.n * sample.covariance for sample in data.samples.values()) / data.n
    pooled = wb.GraphicalLasso(3 * 0.05, standardize=False, tol=1e-9).fit(wb.Covariance(mean))
    for precision in fit.precisions:
        np.testing.assert_allclose(precision, pooled.precision, atol=1e-7)
    assert fit.shared.edge_count == fit.edge_count == pooled.edge_count


def test_on_identical_groups_the_group_penalty_adds_to_the_lasso():
    rows = chain_table()
    fit = wb.JointGraphicalLasso(0.1, 0.2, kind="group", tol=1e-9).fit({"a": rows, "b": rows})

    alone = wb.GraphicalLasso(0.1 + 0.2 / np.sqrt(2), tol=1e-9).fit(rows)
    np.testing.assert_allclose(fit["b"].precision, alone.precision, atol=1e-7)


@pytest.mark.parametrize("seed", range(20))
def test_fusing_one_entry_matches_the_least_squares_dual(seed):
    rng, entry = np.random.default_rng(seed), entry_buffers(5)
    entry.curvature[:], entry.pull[:] = rng.lognormal(size=5), 2 * rng.normal(size=5)
    lasso, joint = rng.uniform(0.1, [1, 0.6])
    solve_entry(entry, lasso, joint, True)

    steps = [first - second for first, second in itertools.combinations(np.eye(5), 2)]
    terms, root = np.vstack([lasso * np.eye(5), joint * np.array(steps)]).T, entry.curvature**0.5
    dual = scipy.optimize.lsq_linear(terms / root[:, None], entry.pull / root, (-1, 1), "bvls").x
    np.testing.assert_allclose(entry.value, (entry.pull - terms @ dual) / root**2, atol=1e-9)


def test_nearly_collinear_groups_are_fused_in_few_sweeps():
    model = wb.JointGraphicalLasso(0.005, 0.2, max_iter=80)
    fit = model.fit(wb.Grouped(one_factor_table(200, 6), np.arange(200) % 2))

    assert ruling(model, fit).error <= fit.convergence.residual + 1e-12 <= 1e-6


@pytest.mark.parametrize("kind", KINDS)
def test_the_referee_passes_a_screened_fit_and_fails_near_misses(kind):
    rng = np.random.default_rng(1)
    rows = np.hstack([ar_rows(rng, 600, size, 0.6) for size in (45, 1, 30, 2, 12)])
    data = wb.Grouped(rows[:, rng.permutation(90)], np.arange(600) % 3)
    fit = (model := wb.JointGraphicalLasso(0.3, 0.03, kind=kind)).fit(data)

    assert scipy.sparse.csgraph.connected_components(fit.adjacency)[0] >= 4
    assert ruling(model, fit).error <= fit.convergence.residual + 1e-12 <= 1e-6
    for penalties in [(0.3002, 0.03), (0.2998, 0.03), (0.3, 0.0301), (0.3, 0.0299)]:
        assert not ruling(wb.JointGraphicalLasso(*penalties, kind=kind), fit).passed


@pytest.mark.parametrize("kind", KINDS)
def test_the_referee_fails_zeros_and_ties_that_should_not_be_there(kind):
    too_much = [wb.JointGraphicalLasso(*at, kind=kind).fit(grouped()) for at in [(2, 0), (0.1, 9)]]

    assert not ruling(wb.JointGraphicalLasso(0.1, 0.01, kind=kind), too_much[0]).passed
    assert not ruling(wb.JointGraphicalLasso(0.1, 0.01, kind=kind), too_much[1]).passed


@pytest.mark.parametrize("kind", KINDS)
def test_the_default_finds_a_chain_and_the_edge_that_one_group_lacks(kind):
    rng = np.random.default_rng(1)
    men = np.hstack([ar_rows(rng, 400, 4, 0.5), ar_rows(rng, 400, 4, 0.5)])
    rows = np.vstack([men, ar_rows(rng, 400, 8, 0.5)])

    fit = wb.JointGraphicalLasso(kind=kind).fit(wb.Grouped(rows, ["men"] * 400 + ["women"] * 400))

    assert np.diag(fit.shared.adjacency, 1)[[0, 1, 2, 4, 5, 6]].all()
    assert fit["women"].partial_correlation[3, 4] > 0.2 > 2 * fit["men"].partial_correlation[3, 4]
    assert fit.similarity == fit.tuning.fixed["similarity"]


def test_with_few_rows_the_default_stops_at_the_chance_level():
    data = wb.Grouped(ar_rows(np.random.default_rng(1), 50, 25, 0.55), np.arange(50) % 2)

    fit = wb.JointGraphicalLasso().fit(data)

    assert np.diag(fit.adjacency, 1).sum() >= max(15, fit.edge_count / 2)
    assert "by chance" in fit.notes[0]


@pytest.mark.needs_r
@pytest.mark.parametrize(
    "model",
    [
        wb.JointGraphicalLasso(wb.Automatic(grid_size=5)),
        wb.JointGraphicalLasso(0.1, kind="group"),
        wb.JointGraphicalLasso(*[wb.CrossValidation(3, grid_size=3)] * 2, weights="sample-size"),
    ],
    ids=repr,
)
def test_tuning_agrees_with_r(model):
    assert wb.crosscheck(model, grouped(2, p=4), seed=1).agrees


@pytest.mark.needs_r
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("similarity", "agrees"), [(0.03, True), (0.0303, False)])
def test_agreement_detects_one_percent_in_the_similarity(kind, similarity, agrees):
    ours = wb.JointGraphicalLasso(0.1, 0.03, kind=kind).fit(data := grouped(4))
    theirs = wb.JointGraphicalLasso(0.1, similarity, kind=kind).fit(data, backend="script")

    assert wb.compare(ours, theirs.replaced(similarity=0.03)).agrees is agrees


def test_the_plot_has_the_shared_edges_and_each_groups_others():
    fit = wb.JointGraphicalLasso(0.1, 0.005).fit(grouped())

    counts = [len(ax.collections[0].get_segments()) for ax in fit.plot().axes]

    assert counts == [graph.edge_count for graph in (fit.shared, *fit.differing.values())]
    assert 0 < counts[0] < fit.edge_count


def test_an_edge_differs_by_a_test_and_not_by_the_size_of_its_group():
    rng = np.random.default_rng(31)
    rows, small = rng.normal(size=(460, 12)), np.arange(460) < 60
    rows[small, 1] += 1.2 * rows[small, 0]
    fit = wb.JointGraphicalLasso(0.16, 0.01).fit(wb.Grouped(rows, small))

    assert fit[True].edge_count > 5
    assert fit.differing[True].ends.tolist() == [[0, 1]]


def test_heavy_tails_give_the_models_with_two_penalties_no_edges():
    rng = np.random.default_rng(8)
    rows = rng.normal(size=(400, 10)) / np.sqrt(rng.chisquare(3, (400, 1)))
    latent = wb.LatentGraphicalLasso().fit(rows)

    assert (latent.edge_count, latent.rank) == (0, 0)
    assert wb.JointGraphicalLasso().fit(wb.Grouped(rows, [0, 1] * 200)).edge_count == 0


def test_the_plot_takes_labels_and_hides_weak_edges():
    fit = wb.JointGraphicalLasso(0.1, 0.005).fit(grouped())
    weakest = np.sort(np.abs(fit.shared.strengths))[:2]

    panels = fit.plot(labels={"x1": "Sleep"}, minimum=weakest.mean()).axes

    assert len(panels[0].collections[0].get_segments()) == fit.shared.edge_count - 1
    assert "(1 under" in panels[0].get_title()
    assert all("Sleep" in [text.get_text() for text in ax.texts] for ax in panels)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (chain_table, "needs several samples"),
        (lambda: wb.Grouped(chain_table(), ["a"] * 60), "at least 2 different labels"),
        (lambda: {"a": chain_table(), "b": chain_table(p=5)}, "group 'b' lacks .*x6"),
        (lambda: {"a": chain_table(), "b": chain_table()[:1]}, "in group 'b', at least 2 rows"),
        (
            lambda: {"a": chain_table(), "b": chain_table().assign(x2=1)},
            "'b', column 'x2' is const",
        ),
    ],
)
def test_bad_input_is_named(data, message):
    with pytest.raises(wb.InputError, match=message):
        wb.JointGraphicalLasso(0.1, 0.1).fit(data())


def test_one_group_is_not_judged_alone():
    with pytest.raises(wb.InputError, match="cannot be judged alone"):
        wb.crosscheck(wb.JointGraphicalLasso(0.1, 0.1).fit(grouped())[0])


def test_the_command_line_takes_groups_and_incomplete_rows(cli, tmp_path):
    table = chain_table().assign(sex=["f", "m", "m"] * 20)
    table.iloc[4, 0] = np.nan
    table.to_csv(file := tmp_path / "data.csv", index=False)
    options = ["--method=joint-graphical-lasso", "--penalty=0.1", "--similarity=0.02"]

    status, *_ = cli(
        "fit", file, *options, "--groups=sex", "--missing=complete", "--out", tmp_path / "o"
    )

    fit = wb.JointGraphicalLasso(0.1, 0.02).fit(wb.Grouped(table.dropna(), "sex"))
    written = pd.read_csv(tmp_path / "o" / "precision.csv", index_col=[0, 1])
    assert status == 0
    np.testing.assert_allclose(written.loc["m"], fit["m"].precision)
