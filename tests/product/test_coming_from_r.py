"""The pairs of calls in docs/guides/coming-from-r.md give the same numbers, as printed."""

import re
from pathlib import Path

import numpy as np
import pytest

import workbench as wb

PAGE = (Path(__file__).parents[2] / "docs" / "guides" / "coming-from-r.md").read_text("utf-8")
PAIR = re.compile(r"^\| `([^`]+)` \| `([^`]+)` \| ([\d.e-]+) \|$", re.MULTILINE)
IN_PACKAGE = """
    values <- list(x = as.matrix(x), S = S, R = R, G = G + 0)
    set.seed(1)
    as.matrix(eval(str2lang(code), values, asNamespace(package))) + 0
"""


def pairs():
    for section in PAGE.split("\n## "):
        package = section.partition("\n")[0]
        for r_code, python, within in PAIR.findall(section):
            marks = pytest.mark.needs_r(package)
            yield pytest.param(package, r_code, python, float(within), marks=marks, id=r_code)


@pytest.fixture(scope="module")
def scope():
    names = {}
    for code in re.findall(r"(?s)```python\n(.*?)```", PAGE) + re.findall(
        r"`(\w+ = (?:dict|wb\.Observations)\([^`]*)`", PAGE
    ):
        exec(code, names)
    return names


@pytest.mark.parametrize(("package", "r_code", "python", "within"), list(pairs()))
def test_a_pair_gives_the_same_numbers(package, r_code, python, within, scope):
    values = {name: np.asarray(scope[name]) for name in "xSRG"}
    theirs = np.squeeze(wb.run_r(IN_PACKAGE, code=r_code, package=package, **values))
    ours = np.asarray(eval(python, scope), float)

    assert ours.shape == theirs.shape
    assert ours.any()
    assert np.abs(ours - theirs).max() <= within * np.abs(theirs).max()


def test_every_row_with_a_limit_is_run():
    assert len(list(pairs())) == len(re.findall(r"(?m)\| [\d.e-]+ \|$", PAGE)) > 0
