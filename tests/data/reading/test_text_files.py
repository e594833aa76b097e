import bz2
import gzip
import lzma
import re
import warnings

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.data.reading import limits

pytestmark = pytest.mark.filterwarnings("error::workbench.errors.WorkbenchWarning")

CLEAN = "a,b,c\n1.5,-2.25,3\n0.5,4,-1e-05\n7,0.125,2.5\n-3,1,0.75\n"
VALUES = [[1.5, -2.25, 3], [0.5, 4, -1e-5], [7, 0.125, 2.5], [-3, 1, 0.75]]
BODY = CLEAN.partition("\n")[2]


def with_column(name, cells, text=CLEAN):
    lines = zip([name, *cells], text.splitlines(), strict=True)
    return "".join(f"{cell},{line}\n" for cell, line in lines)


@pytest.fixture
def read(tmp_path):
    def run(content, name="data.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return wb.read_table(tmp_path / name, **options)

    return run


def assert_clean(table):
    assert list(table.columns) == ["a", "b", "c"]
    assert table.to_numpy(float).tolist() == VALUES


SAME = {
    "plain": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned": CLEAN.replace(",", "   ").replace("\n", " \n "),
    "padded": CLEAN.replace(",", " , "),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": re.sub(r"[^,\n]+", lambda m: f'"{m[0].replace(".", ",")}"', CLEAN),
    "declared separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": "a,b,c\n" + BODY.replace("\n", ",\n"),
    "empty first column": with_column("", [""] * 4),
    "typographic minus": CLEAN.replace(",-", ",−"),
    "pandas' index": with_column("", "0123"),
    "filtered row numbers": with_column('""', ['"9"', '"4"', '"17"', '"4.1"']),
    "row names with no heading": with_column("", "wxyz").removeprefix(","),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("form", SAME)
def test_a_file_saved_another_way_reads_the_same(read, form):
    assert_clean(read(SAME[form]))


NOTED = {
    "title": ("Marks\n" + CLEAN, "left out line 1"),
    "padded titles": ("Marks,,\nExported,2024,\n,,\n" + CLEAN, "left out lines 1 to 2"),
    "title with commas": ("Marks, by pupil, final\n\n" + CLEAN, "left out line 1"),
    "comment": ("# one, two, three\n" + CLEAN, "left out line 1"),
    "footnote": (CLEAN + "\nSource: a survey\n", "from line 7"),
    "id": (with_column("id", [7, 3, 9, 4]), "'id' looks like identifiers"),
    "suffixed id": (with_column("PatientID", [7, 3, 9, 4]), "identifiers"),
    "saved twice": (with_column("", "0123", with_column("Unnamed: 0", "0123")), "Unnamed"),
    "serial": (with_column("번호", "1234"), "identifiers"),
    "names": (with_column("who", "wxyz"), "labels the rows"),
    "dates": (with_column("when", ["2024-01-31"] * 4), "holds dates"),
    "numeric dates": (with_column("date", [45001, 45002, 45005, 45005]), "like dates"),
}


@pytest.mark.parametrize("form", NOTED)
def test_what_is_left_out_is_reported(read, form):
    text, note = NOTED[form]
    with pytest.warns(wb.WorkbenchWarning, match=note):
        assert_clean(read(text))


SETTLED = {
    "cp949": (("제목\n" + CLEAN).encode("cp949"), "--encoding", {"encoding": "cp949", "skip": 1}),
    "utf-16": (CLEAN.encode("utf-16"), "--encoding", {"encoding": "utf-16"}),
    "units": (CLEAN.replace("c\n", "c\nkg,m,s\n"), "--skip 2", {"skip": 2}),
    "totals": (
        with_column("who", "wxyz") + "Total,6,3,6\n",
        "--skip 6",
        {"skip": "6", "drop": "who"},
    ),
    "short row": (CLEAN + "1,2\n", "line 6 has 2 cells", {"skip": [6]}),
    "long row": (CLEAN + "1,2,3,4\n", "line 6 has 4 cells", {"skip": "6-9"}),
    "open quote": (CLEAN + '"1,2,3\n', "line 6 does not split", {"skip": 6}),
    "calendar days": (with_column("d", [20240131, 20231201] * 2), "--drop 'd'", {"drop": "d"}),
    "times": (with_column("date", [45001, 45002, 45005, 45005.5]), "like dates", {"drop": "date"}),
    "years": (with_column("year", [2001, 2001, 2003, 2002]), "like dates", {"drop": 1}),
    "subjects": (with_column("subject", [12, 5, 9, 30]), "--keep", {"drop": ["subject"]}),
    "unnamed measurements": (with_column("", [0.5, 1.5, 0.2, 9.1]), "no name", {"drop": 1}),
    "duplicate names": (with_column("a", [0.5, 1.5, 0.2, 9.1]), "named 'a'", {"drop": 1}),
}


@pytest.mark.parametrize("form", SETTLED)
def test_an_ambiguous_file_names_the_option_that_settles_it(read, form):
    content, message, options = SETTLED[form]
    with pytest.raises(wb.InputError, match=message):
        read(content)
    assert_clean(read(content, **options))


@pytest.mark.parametrize("first", ["1.5,-2.25,3", ",-2.25,3", ",,3", "NA,NA,NA"])
def test_a_file_with_no_header_loses_no_row(read, first):
    with pytest.warns(wb.WorkbenchWarning, match="line 1 as data"):
        table = read(first + "\n" + BODY)
    assert table.shape == (5, 3)
    assert table.to_numpy(float)[1:].tolist() == VALUES


def test_a_first_row_that_lacks_its_label_is_not_taken_for_a_header(read):
    with pytest.raises(wb.InputError, match="--header or --no-header"):
        read(with_column("", "xyz", BODY))


@pytest.mark.parametrize("first", ["2001,2002,2003", "x,2.5,1"])
def test_numbers_as_names_need_a_word_from_the_user(read, first):
    with pytest.raises(wb.InputError, match="--header or --no-header"):
        read(f"{first}\n{BODY}")
    assert list(read(f"{first}\n{BODY}", header=True).columns) == first.split(",")
    assert len(read(f"{first}\n{BODY}", header=False)) == 5


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("columns", [1, 2, 4])
def test_pandas_files_read_back_to_the_last_bit(read, index, columns):
    table = pd.DataFrame(np.random.default_rng(1).normal(size=(90, columns)) * 1e-7)
    header = {"header": True} if columns == 1 and not index else {}
    with warnings.catch_warnings(action="ignore"):
        assert np.array_equal(read(table.to_csv(index=index), **header), table)


def test_thousands_are_read_only_where_they_are_certain(read):
    assert read('a,b\n"1,234.5",2\n"2,000",3\n')["a"].tolist() == [1234.5, 2000]
    assert read("a;b\n1.234,5;2\n2 000;3\n")["a"].tolist() == [1234.5, 2000]
    doubtful = "a;b\n1,234;2\n2,500;3\n"
    with pytest.raises(wb.InputError, match="--decimal"):
        read(doubtful)
    assert read(doubtful, decimal=",")["a"].tolist() == [1.234, 2.5]
    assert read(doubtful, decimal=".")["a"].tolist() == [1234, 2500]
    with pytest.raises(wb.InputError, match=r"row 2, column 'b' holds '4,125'.*--decimal"):
        wb.Observations(read(CLEAN.replace(",4,", ',"4,125",')))


def test_points_among_decimal_commas_are_not_read_as_decimals(read):
    text = "a;b\n0,25;3.099\n1,5;15.045\n"
    with pytest.raises(wb.InputError, match=r"row 1, column 'b' holds '3\.099'.*--decimal"):
        read(text)
    assert read(text, decimal=",")["b"].tolist() == [3099, 15045]
    assert list(read(text, drop="b").columns) == ["a"]


def test_one_column_of_decimal_commas_is_not_split(read):
    with pytest.raises(wb.InputError, match="--separator , or --decimal ,"):
        read("a\n1,5\n2,25\n")
    assert read("a\n1,5\n2,25\n", decimal=",")["a"].tolist() == [1.5, 2.25]


@pytest.mark.parametrize("cells", [["1%", "2%", "5%", "3%"], ["1.5", "2.5", "oops", "4"]])
def test_a_first_column_of_spoilt_numbers_is_not_taken_for_labels(read, cells):
    with pytest.raises(wb.InputError, match=r"column 'share' holds .*not a number"):
        wb.Observations(read(with_column("share", cells)))


def test_a_column_that_counts_the_rows_is_a_variable_only_on_request(read):
    text = "dose,y\n" + "".join(f"{k + 3},{k * k % 7}.5\n" for k in range(9))
    with pytest.raises(wb.InputError, match="'dose' counts the rows"):
        read(text)
    assert wb.Observations(read(text, keep="dose")).names == ("dose", "y")


def test_missing_values_and_their_extra_spellings(read):
    table = read("a,b\n1.5,NA\n,2\n-999,#N/A\n3,4\n", na="-999")
    assert table.isna().to_numpy().tolist() == [[0, 1], [1, 0], [1, 1], [0, 0]]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.csv", "it is empty"),
        (gzip.compress(CLEAN.encode())[:-9], "a.csv.gz", "damaged"),
        (CLEAN, "a.xlsx", "damaged"),
        (CLEAN, "a.parquet", "damaged"),
        (CLEAN, "a.rds", "damaged"),
        (CLEAN, "a.mat", "save the table as"),
        ("x," * 200_000, "a.csv", "the limit|does not split"),
        (gzip.compress(b"a,b\n" + b"1,2\n" * 2_100_000, 1), "a.csv.gz", "2,000,000 rows"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_an_unreadable_file_gets_one_line(read, content, name, message):
    with pytest.raises(wb.InputError, match=message) as refusal:
        read(content, name)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lzma.compress])
def test_the_size_limit_counts_unpacked_bytes(read, monkeypatch, pack):
    monkeypatch.setattr(limits, "MOST_BYTES", 1000)
    with pytest.raises(wb.InputError, match="once unpacked"):
        read(pack((CLEAN + BODY * 100).encode()))
