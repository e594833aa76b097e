import json

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import xlwt

import workbench as wb

pytestmark = pytest.mark.filterwarnings("ignore::workbench.errors.WorkbenchWarning")

R = np.random.default_rng
NAMES = ["height", "weight", "age", "score"]
TABLE = pd.DataFrame((R(1).normal(size=(30, 4)).cumsum(1) * 3 + 20).round(2), columns=NAMES)
CORRELATION = np.array([[1, 0.45, -0.3], [0.45, 1, 0.2], [-0.3, 0.2, 1]])


@pytest.mark.parametrize(("spelt", "separator"), [("-99.0", ","), ("-99.00", ","), ("-99,0", ";")])
def test_a_missing_code_matches_however_it_is_spelt(tmp_path, spelt, separator):
    rows = [["a", "b"], ["1", spelt], ["2", "3"], ["4", "1"]]
    (path := tmp_path / "x.csv").write_text("\n".join(map(separator.join, rows)))

    assert wb.read_table(path, na=-99)["b"].isna().tolist() == [True, False, False]


@pytest.mark.parametrize(
    "text",
    [
        ",a,b,c\na,1,,\nb,.45,1,\nc,-.30,.20,1",
        ",a,b,c\na,1,0,0\nb,.45,1,0\nc,-.30,.20,1",
        ",a,b,c\na,1,.45,-.30\nb,,1,.20\nc,,,1",
        "a 1\nb .45 1\nc -.30 .20 1",
        "a b c\n1\n.45 1\n-.30 .20 1",
        "Variable,1,2,3\na,—\nb,.45**,—\nc,−.30*,.20,—\nNote. *p < .05",
        ",1,2\na,,\nb,.45,\nc,-.30,.20",
    ],
)
def test_a_correlation_matrix_typed_from_a_paper(cli, tmp_path, text):
    (path := tmp_path / "r.csv").write_text(text, "utf-8")
    matrix = wb.Covariance(wb.read_table(path))

    assert matrix.names == ("a", "b", "c")
    assert np.array_equal(matrix.correlation, CORRELATION)
    assert "--covariance" in cli("fit", path, "--missing", "pairwise")[2]


def test_a_slip_in_the_last_digit_is_averaged_and_a_larger_one_is_refused():
    slip = np.zeros((3, 3))
    slip[0, 1] = 0.01

    assert wb.Covariance(CORRELATION + slip).correlation[1, 0] == pytest.approx(0.455)
    with pytest.raises(wb.InputError, match="not symmetric"):
        wb.Covariance(CORRELATION + 9 * slip)
    with pytest.raises(wb.InputError, match="--covariance"):
        wb.GraphicalLasso(0.1).fit(CORRELATION + 9 * slip)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (
            pd.concat([TABLE, TABLE.agg(["mean", "std"])], ignore_index=True),
            "row 31 holds the means",
        ),
        (pd.concat([TABLE, TABLE.agg(["std"]).round(2)], ignore_index=True), "standard deviations"),
        (pd.concat([TABLE.agg(["sum"]), TABLE], ignore_index=True), "row 1 holds the totals"),
        (TABLE.rename(index={7: "Median"}), "'Median' looks like a summary"),
        (
            TABLE.assign(subject=np.repeat(range(1, 11), 3)[::-1]),
            "'subject' looks like identifiers",
        ),
        (TABLE.assign(q=R(0).permutation(30) + 1001), "'q' holds consecutive numbers"),
        (
            TABLE.assign(age=TABLE.age.mask(TABLE.index == 2, -999)),
            "row 3, column 'age' holds -999",
        ),
        (TABLE.assign(item=[1, 2, 3, 4, 5, 98, 3, 2, 99, 1] * 3), "column 'item' holds 99"),
    ],
)
def test_what_is_no_observation_is_refused_until_it_is_declared(table, message):
    with pytest.raises(wb.InputError, match=message):
        wb.GraphicalLasso(0.1).fit(table)
    assert wb.Observations(table, names=table.columns).n == len(table)


def test_ordinary_ratings_counts_and_percentages_are_not_taken_for_summaries_or_codes():
    for seed in range(100):
        rng = R(seed)
        for values in (
            rng.integers(1, 6, (20, 3)),
            rng.integers(40, 100, (20, 3)),
            rng.random((20, 3)) < 0.1,
        ):
            values[[0, 1], :] = (
                [[0], [1]] if values.dtype == bool else [[values.min()], [values.max()]]
            )
            assert wb.Observations(pd.DataFrame(values, columns=list("abc"))).n == 20
    assert wb.Observations(np.exp(R(0).normal(2, 1.5, (30, 5000))).round()).p == 5000


def test_ordered_factors_are_ordinal_variables():
    codes, levels = R(0).integers(0, 3, (50, 2)), ["low", "middle", "high"]
    table = pd.DataFrame(
        {k: pd.Categorical.from_codes(c, levels, True) for k, c in zip("ab", codes.T, strict=True)}
    )

    assert np.array_equal(wb.Observations(table, correlation="polychoric").raw, codes + 1)


@pytest.mark.needs_r
def test_ordered_factors_spss_codes_and_long_integers_in_an_r_file(tmp_path):
    code = """
    bits <- readBin(writeBin(c(7L, 0L, 2449L, 0L, 1L, 0L), raw()), "double", 3)
    d <- data.frame(o = ordered(c("b", "a", NA), c("b", "a")))
    d$s <- structure(c(1, -99, 8), na_values = -99, na_range = c(7, 9))
    class(d$s) <- c("haven_labelled_spss", "haven_labelled")
    d$i <- structure(bits, class = "integer64")
    saveRDS(d, f)"""
    wb.run_r(code, f=str(tmp_path / "x.rds"))
    table = wb.read_table(tmp_path / "x.rds")

    assert table["o"].cat.codes.tolist() == [0, 1, -1]
    assert table["o"].cat.ordered
    assert table["s"].isna().tolist() == [False, True, True]
    assert table["i"].tolist() == [7, 2449, 1]


def write_xls(table, path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for (row, column), cell in np.ndenumerate(
        np.array([list(table), *table.to_numpy().tolist()], object)
    ):
        sheet.write(row, column, None if pd.isna(cell) else cell)
    book.save(path)


@pytest.mark.parametrize(
    ("suffix", "write"),
    [
        ("sav", lambda t, f: pyreadstat.write_sav(t.fillna(-99), f, missing_ranges={"age": [-99]})),
        ("dta", lambda t, f: t.to_stata(f, write_index=False)),
        ("xpt", pyreadstat.write_xport),
        ("ods", lambda t, f: t.to_excel(f, index=False, engine="odf")),
        ("xls", write_xls),
    ],
)
def test_files_of_other_programs_with_their_missing_values(tmp_path, suffix, write):
    table = TABLE.assign(age=TABLE.age.mask(TABLE.index == 2))
    write(table, path := str(tmp_path / f"x.{suffix}"))

    pd.testing.assert_frame_equal(wb.read_table(path), table, rtol=1e-12)


def test_genes_in_rows_are_transposed(tmp_path):
    TABLE.T.rename_axis("gene").add_prefix("sample ").to_csv(path := tmp_path / "x.csv")
    table = wb.read_table(path, transpose=True)

    assert list(table.columns) == NAMES
    assert np.array_equal(wb.Observations(table).values, TABLE)


def test_every_option_counts_the_files_columns_from_one_and_a_name_wins(cli, tmp_path):
    def response(table, *options):
        table.to_csv(path := tmp_path / "x.csv")
        output = cli("fit", path, "--header", "--method", "penalized-regression", *options)[1]
        return output.split("response  ")[1].split()[0]

    assert response(TABLE, "--response", 4, "--drop", 2) == "age"
    assert response(TABLE.rename(columns={"score": "2"}), "--response", 2) == "2"
    status, output, _ = cli(
        "fit", tmp_path / "x.csv", "--method", "cca", "--first", "3,4", "--json"
    )
    assert (status, len(json.loads(output)["first_coefficients"])) == (0, 2)
    numbered = wb.KnownGraph([(1, 2)]).fit(TABLE.set_axis([1, 2, 3, 4], axis=1))
    assert numbered.edges()[["source", "target"]].to_numpy().tolist() == [["1", "2"]]
