"""What release 0.1.0 stored must open whole, without R."""

import pickle
import pickletools
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.r.records import replaying

FOLDER = Path(__file__).with_name("0.1.0")
RECORDED = {
    "lasso": wb.GraphicalLasso(0.1),
    "tuned": wb.GraphicalLasso(wb.EBIC(grid_size=8)),
    "neighborhoods": wb.NeighborhoodSelection(0.2),
    "shrinkage": wb.LedoitWolf(),
}


@pytest.fixture(scope="module")
def table():
    return wb.read_table(FOLDER / "table.csv")


@pytest.mark.parametrize("name", RECORDED)
def test_a_record_passes_without_r(name, table):
    input_hash = wb.Observations(table).fingerprint
    with replaying(FOLDER / f"{name}.record.json", input_hash, source="record"):
        report = wb.crosscheck(RECORDED[name], table)

    assert report.verdict.passed, report
    assert all(found.theirs.provenance.recorded for found in report.comparisons.values())


def test_a_labs_record_passes_without_r(tmp_path):
    shutil.copytree(FOLDER, tmp_path, dirs_exist_ok=True)

    (run,) = wb.reproduce(tmp_path / "week3.R", answers="recorded").labs

    assert run.diff.verdict.passed, run.diff
    assert run.diff.recorded


def test_a_checkpoint_opens_and_resumes(tmp_path):
    path = Path(shutil.copy(FOLDER / "study.jsonl", tmp_path))
    stored = wb.read_study(path).rows()
    estimators = {"lasso": wb.GraphicalLasso(0.2), "shrunk": wb.LedoitWolf()}

    rows = wb.Study({"band": wb.BandDesign(6)}, estimators, n=40, replicates=6, seed=1).run(path)

    assert stored["replicate"].nunique() == 4
    kept = rows.rows().query("replicate < 4").reset_index(drop=True)
    pd.testing.assert_frame_equal(kept, stored)
    assert rows.rows()["replicate"].nunique() == 6


def test_pickled_results_open_whole():
    results = wb.read_pickle(FOLDER / "results.pickle")
    fits = [result for result in results.values() if isinstance(result, wb.Fit)]

    assert (len(results), len(fits)) == (7, 6)
    for result in results.values():
        assert str(pickle.loads(pickle.dumps(result))) == str(result)
    for fit in fits:
        again = fit.model.fit(fit.data, seed=fit.provenance.seed)
        for name, value in fit.quantities().items():
            np.testing.assert_allclose(value, again.quantities()[name], rtol=1e-4, atol=1e-5)


def test_new_pickles_name_classes_by_their_public_names(table):
    results = [
        wb.GraphicalLasso(wb.StARS(replicates=3), zeros=[(0, 2)]).fit(table, seed=1),
        wb.GraphPosterior(draws=20, algorithm="mcmc").fit(table, seed=1),
        wb.Banding().fit(wb.Grouped(table, np.arange(len(table)) % 2), seed=1),
        wb.compare(*[wb.LedoitWolf().fit(table)] * 2),
        wb.BandDesign(4).sample(9, seed=1).graph,
    ]
    texts = [text for _, text, _ in pickletools.genops(pickle.dumps(results))]

    assert "workbench" in texts
    assert [text for text in texts if str(text).startswith("workbench.")] == []


def test_a_file_that_is_no_pickle_is_refused():
    with pytest.raises(wb.InputError, match="not a whole pickle"):
        wb.read_pickle(FOLDER / "table.csv")
