"""The data of the table's examples, and its page: `make differences` runs this file."""

import ast
import itertools
import re
from pathlib import Path

from workbench.checking.values.differences import known_differences
from workbench.scripts.diff.rewriting import IMPORTS, Rewriter

PAGE = Path(__file__).parents[1] / "docs" / "reference" / "r-and-python-differ.md"

IN_R = """\
d <- mtcars; d$group <- c("a", "b", "c")[d$cyl / 2 - 1]; d$answer <- c("no", "yes")[d$am + 1]
x <- d$wt; y <- d$mpg; X <- as.matrix(d[c("mpg", "disp", "hp", "wt")])
a <- women$weight / 7; b <- LifeCycleSavings$pop15[1:12] * 0.71
gappy <- airquality[1:3]; counts <- matrix(c(12, 5, 7, 16), 2)
"""
LIBRARIES = """\
from scipy import interpolate, linalg, optimize, signal, special
from scipy.cluster import hierarchy
from scipy.spatial import distance
from sklearn import cluster, covariance, cross_decomposition, decomposition
from sklearn import discriminant_analysis, linear_model, manifold, metrics, preprocessing
import workbench as wb
"""
_OPENING = f"""\
# R and Python differ here

These calls look alike and give different numbers. When [a diff](../guides/diff.md) meets one, it
tries the mend on a copy of your port, and names the cause only if R's result then comes out. The
test suite runs both sides of every example, and this page is written from the same rows. The
examples use these data, and in Python arrays and tables of the same names:

```r
{IN_R}```
"""


def mended(row):
    """The example after each of the row's edits that applies to it."""
    imports = ast.parse("\n".join([*IMPORTS.values(), LIBRARIES])).body
    node = ast.parse(row.python).body[0]
    texts = re.findall(r'"([^"]*)"', row.r)
    for find, write in row.edits:
        for part, text in Rewriter(imports).rewrites(node, find, write, texts):
            source = row.python.encode()
            yield source[: part.col_offset].decode() + text + source[part.end_col_offset :].decode()


def page():
    blocks = [_OPENING]
    topics = dict.fromkeys(row.topic for row in known_differences())
    rows = sorted(known_differences(), key=lambda row: list(topics).index(row.topic))
    for topic, own in itertools.groupby(rows, lambda row: row.topic):
        blocks.append(f"## {topic}\n")
        for row in own:
            said = row.remark.replace(f"with {row.in_r}.", f"with `{row.in_r}`.")
            code = f"R       {row.r}\nPython  {row.python}\nMended  {next(mended(row))}"
            title = row.name[0].upper() + row.name[1:]
            blocks.append(f"**{title}** (`{row.kind or row.id}`). {said}\n\n```text\n{code}\n```\n")
    return "\n".join(blocks)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
