"""The methods paragraph says what was done, and cites only what it can list."""

import re

import numpy as np
import pytest
from samples import chain_table

import workbench as wb

TABLE = chain_table(80, 4)


def test_it_states_the_gaps_the_tuning_the_versions_and_the_references():
    gappy = TABLE.mask(np.eye(80, 4, dtype=bool))
    fit = wb.GraphicalLasso(wb.EBIC(0.25)).fit(wb.Observations(gappy, missing="pairwise"))

    text, references = wb.methods_paragraph(fit).split("\n\nReferences\n")

    assert "Missing values (4, or 1.25%) were handled by pairwise deletion" in text
    assert f"penalty of {fit.penalty:.3g} was chosen among 100 penalties by EBIC (γ = 0.25" in text
    assert f"NumPy {np.__version__}" in text
    assert [line.split(",")[0] for line in references.splitlines()] == ["Foygel", "Friedman"]


def test_several_results_share_one_paragraph_in_which_every_citation_is_listed():
    lasso, rows = wb.GraphicalLasso(0.1), TABLE.mask(np.eye(80, 4, dtype=bool))
    data = wb.Observations(rows, missing="complete")
    grouped = wb.Grouped(rows, np.arange(80) % 2, missing="complete")
    results = [
        wb.Centrality(wb.Bootstrap(lasso, replicates=4), groups=list("aabb")).fit(data, seed=1),
        wb.Stability(lasso, replicates=4).fit(data, seed=2),
        wb.NetworkComparison(lasso, permutations=3).fit(grouped, seed=3),
        wb.StepwiseGraph().fit(data),
    ]

    text, references = wb.methods_paragraph(*results).split("\n\nReferences\n")

    assert text.count("had been left out (4)") == text.count("GraphicalLasso") == 1
    assert re.findall(r"seed (\d)", text) == ["1", "2", "3"]
    assert sorted(re.findall(r" (\d{4})[;)]", text)) == sorted(
        re.findall(r"\((\d{4})\)", references)
    )


def test_it_takes_only_results():
    with pytest.raises(wb.InputError, match="one or more fits"):
        wb.methods_paragraph(wb.GraphicalLasso())


def test_a_procedure_follows_the_data_and_the_method_that_it_used():
    lasso, other = wb.GraphicalLasso(0.1), wb.GraphicalLasso(0.3)
    fit = lasso.fit(TABLE)

    def before_the_nodes(between):
        return wb.methods_paragraph(fit, between, wb.Centrality.of(fit)).split("For each node")[0]

    assert re.findall(r"penalty=(0\.\d)", before_the_nodes(other.fit(TABLE)))[-1] == "0.1"
    assert re.findall(r"in (\d+) obs", before_the_nodes(lasso.fit(TABLE[:50])))[-1] == "80"
    assert before_the_nodes(lasso.fit(TABLE**3)).count("We analysed") == 3
    assert before_the_nodes(fit).count("The graph had") == 1


def test_it_gives_the_level_and_the_sources_of_the_measures_that_were_computed():
    bootstrap = wb.Bootstrap(wb.GraphicalLasso(0.1), replicates=4)
    nodes = wb.Centrality(bootstrap, level=0.8, measures="predictability").fit(TABLE, seed=1)

    text = wb.methods_paragraph(nodes)

    assert "edges' 95% percentile" in text
    assert "nodes' 80% percentile" in text
    assert "Opsahl" not in text


@pytest.mark.parametrize("model", [wb.GraphicalLasso(0.1, standardize=False), wb.LedoitWolf()])
def test_it_claims_no_correlations_for_a_method_that_takes_covariances(model):
    assert "Pearson" not in wb.methods_paragraph(model.fit(TABLE))


def test_groups_have_their_own_sample_sizes_and_no_intervals_are_invented():
    grouped = wb.Grouped(TABLE, np.arange(80) < 30, correlation="spearman")

    text = wb.methods_paragraph(wb.Centrality(wb.GraphicalLasso(0.1)).fit(grouped))

    due = [str(sample.effective_n) for sample in grouped.samples.values()]
    assert re.findall(r"taken to be (\d+)", text) == due
    assert "The method was GraphicalLasso" in text
    assert text.count("For each node") == 1
    assert "intervals" not in text


def test_it_counts_the_subsamples_that_failed():
    rare = TABLE.assign(x4=np.arange(80) < 2)
    fit = wb.Stability(wb.GraphicalLasso(0.1), replicates=20).fit(rare, seed=1)

    assert f"could not be fitted ({(~fit.fitted).sum()})" in wb.methods_paragraph(fit)
