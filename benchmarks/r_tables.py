"""Real tables from R's packages."""

import pandas as pd

import workbench as wb

_TABLE = """
found <- new.env()
data(list = item, package = package, envir = found)
x <- as.matrix(na.omit(Filter(is.numeric, as.data.frame(found[[item]]))))
list(values = unname(x) * 1, names = colnames(x))
"""


def r_table(name: str) -> pd.DataFrame:
    """The numeric columns and complete rows of "package::table"."""
    package, item = name.split("::")
    answer = wb.run_r(_TABLE, package=package, item=item)
    return pd.DataFrame(answer["values"], columns=list(answer["names"]))
