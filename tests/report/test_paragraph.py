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
