"""Named example data, loaded from the R packages that publish them."""

from typing import NamedTuple

import pandas as pd

from workbench.r.calls import RScript
from workbench.runtime.settings import require_choice


class Example(NamedTuple):
    package: str
    description: str


EXAMPLES = {
    "stocks": Example("huge", "daily log returns of 452 S&P 500 stocks on 1,257 days"),
    "genes": Example("BDgraph", "expression of 100 genes in 60 people"),
    "marks": Example("ggm", "marks of 88 students in 5 examinations"),
    "bfi": Example("psych", "25 personality items from 2,800 people, with missing answers"),
    "virginica": Example("datasets", "4 measurements of 50 Iris virginica flowers"),
}


def load_example(name: str) -> pd.DataFrame:
    """One of `EXAMPLES`. Where variables fall into groups, `attrs["groups"]` maps them."""
    require_choice("example", name, EXAMPLES)
    answer = RScript("backends/examples", (EXAMPLES[name].package,)).call(name)
    table = pd.DataFrame(answer["values"], columns=answer["names"], dtype=float)
    if answer["groups"] is not None:
        table.attrs["groups"] = dict(zip(answer["names"], answer["groups"], strict=True))
    return table
