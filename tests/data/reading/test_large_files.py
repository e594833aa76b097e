"""A large file of numbers takes a quicker route, which must give what the careful one gives."""

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.data.reading import delimited

TABLE = pd.DataFrame(np.random.default_rng(1).normal(size=(400, 3)).round(3), columns=list("abc"))
TABLE = TABLE.assign(count=np.arange(400) % 5, gappy=TABLE.a.where(TABLE.b > 0))
PLAIN = TABLE.to_csv(index=False)
TEXTS = {
    "plain": PLAIN,
    "row labels": TABLE.rename(index="r{}".format).to_csv(na_rep="NA"),
    "tabs and a title": "My study\n\n" + TABLE.to_csv(index=False, sep="\t"),
    "Excel's": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "a footnote": PLAIN + "Source: a survey,,,,\n",
    "a blank row": PLAIN + ",,,,\n1,2,3,4,5\n",
    "a late word": PLAIN + "1,2,oops,4,5\n",
    "a late word first": PLAIN + "oops,2,3,4,5\n",
    "an odd NaN": PLAIN + "1,2,NAN,4,5\n",
    "a total": PLAIN + "Total,2,3,4,5\n",
    "a short line": PLAIN + "1,2\n",
    "a decimal comma": PLAIN + '"1,5",2,3,4,5\n',
}


@pytest.mark.filterwarnings("ignore::workbench.errors.WorkbenchWarning")
@pytest.mark.parametrize("kind", TEXTS)
def test_both_routes_read_the_same(kind, tmp_path, monkeypatch):
    def read():
        try:
            table = wb.read_table(path)
        except wb.InputError as error:
            return str(error)
        return table.to_csv(), list(table.dtypes), table.attrs

    (path := tmp_path / "large.csv").write_bytes(TEXTS[kind].encode())
    careful = read()
    monkeypatch.setattr(delimited, "_LARGE", 2000)
    if kind in list(TEXTS)[:4]:
        monkeypatch.setattr(delimited, "table_from_rows", None)

    assert read() == careful
