"""Every method from the command line, on columns whose names are code in some other language."""

import csv
import dataclasses
import io
import itertools
import json
import pickle
from html import escape

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from product.generated import DETERMINISTIC, ON_COUNTS, ON_ITEMS
from samples import chain_table

import workbench as wb
from workbench.core.catalogue import estimators
from workbench.core.plot import canvas
from workbench.data.reading.cells import as_name
from workbench.r.installation import MAIN_PACKAGES, REFERENCE_PACKAGES
from workbench.report import export

NAMES = ['it\'s "q" \\', "`x`);stop(", "$\\frac$ & $", "<script>", "=1+1", "키 (cm)"]
CLASSES = ["$\\no$", "=<script>"]
TABLE = chain_table(n=40).round(1).set_axis(NAMES, axis=1)
# Drawing is slow, so these stand for the rest, whose figures are only built and inspected.
RENDERED = {"graphical-lasso", "linear-discriminant"}

pytestmark = pytest.mark.filterwarnings("ignore::workbench.errors.WorkbenchWarning", "ignore:Glyph")


@pytest.fixture
def arguments(method, tmp_path):
    """The data file and the options that `method` needs, with samplers kept short."""
    fields = {field.name for field in dataclasses.fields(estimators()[method])}
    grouped = "classes" in fields or estimators()[method].joins_groups is True
    table = TABLE.assign(kind=CLASSES * 20) if grouped else TABLE
    table = (table > 0) * 1 if method in ON_ITEMS else table
    table = table.abs().round() if method in ON_COUNTS else table
    table.to_csv(tmp_path / "data.csv", index=False)
    edges = pd.DataFrame(itertools.pairwise(NAMES), columns=["source", "target"])
    edges.to_csv(tmp_path / "graph.csv", index=False)
    settings = {
        "penalty": 0.1,
        "similarity": 0.05,
        "rank_penalty": 0.2,
        "graph": tmp_path / "graph.csv",
        "first": ",".join(NAMES[2:4]),
        "response": NAMES[2],
        "bandwidth": 1,
        "threshold": 0.1,
        "replicates": 20,
        "permutations": 5,
        "draws": 20,
        "chains": 2,
    }
    options = [f"--{key.replace('_', '-')}={settings[key]}" for key in settings if key in fields]
    options += ["--groups=kind"] * grouped
    options += ["--estimator=graphical-lasso:penalty=0.1"] * (
        method in ("bootstrap", "stability", "network-comparison")
    )
    return [tmp_path / "data.csv", "--method", method, *options, "--seed=1", "--json"]


@pytest.fixture
def written(method, monkeypatch):
    """The results that a command writes out. Their figures must draw no name as mathematics."""
    results, render = [], canvas.png

    def inspect(figure):
        texts = [text for text in figure.findobj(Text) if "$\\" in text.get_text()]
        named = [text for text in texts if "frac" in text.get_text() or "no$" in text.get_text()]
        assert not [text for text in named if text.get_parse_math()]
        return render(figure) if method in RENDERED else b""

    def noting(files):
        return lambda result, *more: results.append(result) or files(result, *more)

    monkeypatch.setattr(canvas, "png", inspect)
    for name in ("fit_files", "report_files"):
        monkeypatch.setattr(export, name, noting(getattr(export, name)))
    return results


def assert_displays_and_pickles(result):
    text, page = str(result), result._repr_html_()
    assert page.startswith("<div")
    assert "<script>" not in page
    for name in NAMES:
        assert name not in text or escape(name, quote=False) in page
    copy = pickle.loads(pickle.dumps(result))
    assert (str(copy), copy._repr_html_()) == (text, page)


def csv_labels(folder):
    """The text cells of all the tables, of which a spreadsheet must run none."""
    cells = set()
    for path in folder.glob("*.csv"):
        lines = io.StringIO(path.read_text(encoding="utf-8-sig"))
        rows = csv.reader(lines, quoting=csv.QUOTE_NONNUMERIC)
        cells |= {cell for row in rows for cell in row if isinstance(cell, str)}
    assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]
    return set(map(as_name, cells))


@pytest.mark.parametrize("method", estimators())
def test_fit_keeps_names_as_text(method, arguments, written, cli, tmp_path):
    out = tmp_path / "out"
    status, printed, errors = cli("fit", *arguments, "--out", out)
    assert status == 0, errors
    assert json.loads(printed) == json.loads((out / "fit.json").read_text())
    assert json.loads(printed)["names"] == NAMES
    assert "<script>" not in (out / "report.html").read_text()
    (fit,) = written
    assert_displays_and_pickles(fit)
    # A test of the whole matrix has no table of variables, and a response is no predictor.
    listed = set(NAMES) - {getattr(fit.model, "response", None)}
    assert csv_labels(out) >= listed or list(fit.tables()) == ["test"]
    for path in out.glob("network.graphml"):
        graph, network = nx.read_graphml(path), fit.estimate if method == "centrality" else fit
        assert list(graph) == NAMES
        np.testing.assert_array_equal(nx.to_numpy_array(graph, weight=None), network.adjacency)


@pytest.mark.needs_r(*MAIN_PACKAGES, *REFERENCE_PACKAGES)
@pytest.mark.parametrize("method", estimators())
@pytest.mark.slow
def test_check_keeps_names_as_text(method, arguments, written, cli, tmp_path):
    out = tmp_path / "out"
    status, printed, errors = cli("check", *arguments, "--out", out)
    # Twenty draws are too few for a verdict.
    assert status == 0 or (status == 3 and method not in DETERMINISTIC), errors or printed
    assert json.loads(printed) == json.loads((out / "check.json").read_text())
    (report,) = written
    assert (out / "check.txt").read_text(encoding="utf-8") == f"{report}\n"
    assert_displays_and_pickles(report)
    csv_labels(out)
    assert report.comparisons
    for comparison in report.comparisons.values():
        assert list(comparison.theirs.fit.names) == NAMES
        assert_displays_and_pickles(comparison.theirs.fit)


@pytest.mark.needs_r
def test_names_reach_r_and_return_as_they_are():
    assert list(wb.run_r("names(setNames(seq_along(x), x))", x=NAMES)) == NAMES


def test_duplicate_names_are_refused(cli, tmp_path):
    table = TABLE.set_axis([*NAMES[:-1], "<script>"], axis=1)
    for given in (wb.Observations, lambda rows: wb.Covariance(rows.cov())):
        with pytest.raises(wb.InputError, match="more than one column is named '<script>'"):
            given(table)
    table.to_csv(tmp_path / "data.csv", index=False)
    status, _, errors = cli("fit", tmp_path / "data.csv")
    assert (status, "'<script>'" in errors) == (2, True)
