import csv
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import workbench as wb
from workbench.report.formats import to_csv

pytestmark = pytest.mark.filterwarnings("ignore::workbench.errors.WorkbenchWarning")

NAMES = ["몸무게", 'say "hi"', "a b", "x;y,z", "`$<script>"]
VALUES = np.random.default_rng(1).normal(size=(12, 5)).round(6)
PREAMBLE = """
m <- values; colnames(m) <- unlist(names); d <- as.data.frame(m)
named <- d; rownames(named) <- paste("case", 1:12)
"""


def written_by_r(code, path):
    wb.run_r(f"{PREAMBLE}{code}; NULL", values=VALUES, names=NAMES, f=str(path))
    return path


@pytest.mark.needs_r
@pytest.mark.parametrize("source", ["d", "named", "m"])
@pytest.mark.parametrize(
    ("call", "suffix"),
    [
        ("write.csv(x, f)", "csv"),
        ("write.csv(x, f, row.names = FALSE)", "csv"),
        ("write.csv(x, gzfile(f))", "csv.gz"),
        ("write.csv2(x, f)", "csv"),
        ("write.table(x, f)", "txt"),
        ("write.table(x, f, dec = ',')", "txt"),
        ("write.table(x, f, sep = ',')", "csv"),
        ("write.table(x, f, sep = '\\t', quote = FALSE)", "tsv"),
        ("write.table(x, f, sep = '\\t', col.names = NA)", "tsv"),
        ("saveRDS(x, f)", "rds"),
        ("saveRDS(x, f, compress = 'xz', version = 2)", "rds"),
        ("k <- 3; g <- function(a) a; save(x, k, g, file = f)", "RData"),
        ("g <- lm(m[, 1] ~ m[, 2]); h <- as.function(alist(1)); save(h, x, g, file = f)", "RData"),
    ],
)
def test_what_r_writes(tmp_path, source, call, suffix):
    table = wb.read_table(written_by_r(f"x <- {source}; {call}", tmp_path / f"x.{suffix}"))
    assert list(table.columns) == NAMES
    assert np.array_equal(wb.Observations(table).values, VALUES)


@pytest.mark.needs_r
@pytest.mark.parametrize(("call", "suffix"), [("write.csv", "csv"), ("saveRDS", "rds")])
def test_r_dates_factors_and_gaps_keep_their_meaning(tmp_path, call, suffix):
    code = f"""{call}(data.frame(
        y = c(1.5, NA, 2), visit = as.Date("2024-01-01") + c(0, 9, 4), k = c(5L, 2L, NA),
        at = as.POSIXct("2024-01-01 10:00", tz = "UTC") + 1:3, g = factor(c("u", NA, "v")),
        ok = c(TRUE, NA, FALSE)), f)"""
    table = wb.read_table(written_by_r(code, tmp_path / f"x.{suffix}"))
    assert list(table.columns) == ["y", "k", "g", "ok"]
    expected = [[1.5, 5, 1], [np.nan, 2, np.nan], [2, np.nan, 0]]
    np.testing.assert_array_equal(table[["y", "k", "ok"]].to_numpy(float), expected)
    with pytest.raises(wb.InputError, match=r"column 'g'.*--drop.*--groups"):
        wb.Observations(table)


@pytest.mark.needs_r
@pytest.mark.parametrize(
    ("call", "suffix"), [("write.csv", "csv"), ("write.table", "txt"), ("saveRDS", "rds")]
)
def test_a_labelled_covariance_from_r(tmp_path, call, suffix):
    matrix = wb.Covariance(
        wb.read_table(written_by_r(f"{call}(cov(m), f)", tmp_path / f"s.{suffix}"))
    )
    assert matrix.names == tuple(NAMES)
    np.testing.assert_allclose(matrix.covariance, np.cov(VALUES.T), rtol=1e-13)


@pytest.mark.needs_r
@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("save(d, m, file = f)", "objects 'd', 'm'; choose one with --object"),
        ("names(d)[2] <- names(d)[3]; save(d, file = f)", "more than one column is named 'a b'"),
        ("colnames(m)[2] <- 'a b'; save(m, file = f)", "more than one column is named 'a b'"),
        ("g <- glm(m[, 1] ~ m[, 2]); save(d, g, file = f)", "save the table alone with saveRDS"),
        ("k <- 1:3; save(k, file = f)", "no table"),
        ("k <- 1:2e9; save(k, file = f)", "the limit"),
    ],
)
def test_r_files_that_leave_a_doubt(tmp_path, code, message):
    with pytest.raises(wb.InputError, match=message):
        wb.read_table(written_by_r(code, tmp_path / "x.RData"))


@pytest.mark.needs_r
def test_korean_names_in_cp949(tmp_path):
    path = written_by_r("write.csv(d, f, fileEncoding = 'CP949')", tmp_path / "x.csv")
    with pytest.raises(wb.InputError, match="--encoding, such as cp949"):
        wb.read_table(path)
    assert list(wb.read_table(path, encoding="cp949").columns) == NAMES


def test_a_workbook_with_a_title_dates_and_two_sheets(tmp_path):
    book = openpyxl.Workbook()
    book.create_sheet("empty")
    rows = [
        [None, day, *row]
        for day, row in zip(pd.date_range("2024", periods=12), VALUES.tolist(), strict=True)
    ]
    for row in [["A title"], [], [None, "day", *NAMES], *rows[:5], [], *rows[5:]]:
        book.active.append(row)
    book.save(tmp_path / "one.xlsx")
    book.create_sheet("notes").append(["a remark"])
    book.save(tmp_path / "two.xlsx")

    with pytest.raises(wb.InputError, match="'Sheet', 'notes'; choose one with --sheet"):
        wb.read_table(tmp_path / "two.xlsx")
    for name, sheet in [("one.xlsx", None), ("two.xlsx", "Sheet")]:
        table = wb.read_table(tmp_path / name, sheet=sheet)
        assert list(table.columns) == NAMES
        assert np.array_equal(table, VALUES)


def test_a_numbered_table_away_from_a_sheets_corner(tmp_path):
    pd.DataFrame(VALUES, columns=NAMES).to_excel(tmp_path / "x.xlsx", startrow=3, startcol=2)
    assert np.array_equal(wb.read_table(tmp_path / "x.xlsx"), VALUES)


def test_numbers_stored_as_text_in_a_workbook_are_not_guessed(tmp_path):
    pd.DataFrame({"a": [0.25, 1.5], "b": ["1.200", "3.400"]}).to_excel(tmp_path / "x.xlsx")
    with pytest.raises(wb.InputError, match="--decimal"):
        wb.read_table(tmp_path / "x.xlsx")
    table = wb.read_table(tmp_path / "x.xlsx", decimal=",")
    assert table.to_numpy().tolist() == [[0.25, 1200], [1.5, 3400]]


@pytest.mark.parametrize("suffix", ["parquet", "xlsx"])
def test_pandas_index_and_identifiers_stay_labels(tmp_path, suffix):
    table = pd.DataFrame(VALUES, columns=NAMES, index=range(30, 6, -2)).assign(id=range(12))
    (table.to_parquet if suffix == "parquet" else table.to_excel)(tmp_path / f"x.{suffix}")
    assert np.array_equal(wb.read_table(tmp_path / f"x.{suffix}"), VALUES)


@pytest.mark.parametrize("name", ["id", "Unnamed: 0", "X", "date", "dose"])
def test_a_dataframe_with_a_numbering_is_refused_until_it_is_declared(chain, name):
    chain.insert(0, name, np.arange(1, 61) + 20_000 * (name == "date"))
    with pytest.raises(wb.InputError, match=f"column '{name}'.*names=table.columns"):
        wb.GraphicalLasso(0.1).fit(chain)
    assert wb.Observations(chain, names=chain.columns).p == 7


def test_measurements_with_names_like_identifiers_are_variables(chain):
    chain.columns = ["ID", "lipid", "index", "year", "Id2", "NO"]
    assert wb.Observations(chain).p == 6


AWKWARD = [
    "=1+1",
    "'=x",
    "-a",
    "@b",
    " c ",
    "\tq",
    "NA",
    "id",
    "007",
    "1.5",
    "키",
    "a;=b",
    '"',
    "a\nb",
    "'q",
    "Total",
    "#",
]
NAME = st.sampled_from(AWKWARD) | st.text("='\"\\ ,;a1\r", min_size=1, max_size=4)


@settings(max_examples=60)
@given(st.lists(NAME, min_size=1, max_size=6, unique=True))
def test_our_files_read_back_exactly_and_hold_no_formula(tmp_path_factory, names):
    path = tmp_path_factory.mktemp("out") / "x.csv"
    root = np.random.default_rng(len(names)).normal(size=(len(names), 9))
    matrix = pd.DataFrame(root @ root.T, index=names, columns=names)
    edges = pd.DataFrame({"source": names, "target": names[::-1], "weight": root[:, 0]})
    for table in (matrix, edges):
        path.write_bytes(content := to_csv(table))
        back = wb.read_table(path)
        assert back.to_dict("split") == table.to_dict("split")
        assert content.isascii() or content.startswith(b"\xef\xbb\xbf")
        text = io.StringIO(content.decode("utf-8-sig"), newline="")
        cells = [cell for row in csv.reader(text, quoting=csv.QUOTE_NONNUMERIC) for cell in row]
        assert not any(isinstance(c, str) and c.lstrip().startswith(tuple("=+-@")) for c in cells)
