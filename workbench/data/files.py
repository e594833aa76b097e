"""The one reader of users' files."""

import os

import pandas as pd

from workbench.errors import InputError


def read_table(path: str | os.PathLike[str]) -> pd.DataFrame:
    """Read a CSV file with a header. A first column with no name holds row labels."""
    try:
        header = pd.read_csv(path, header=None, nrows=1, dtype=str, keep_default_na=False).iloc[0]
        labelled = header.iloc[0] == ""
        table = pd.read_csv(path, index_col=0 if labelled else None, float_precision="round_trip")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except ValueError as error:
        raise InputError(f"cannot read {path}: {str(error).strip()}") from error
    return table.set_axis(list(header.iloc[int(labelled) :]), axis=1)
