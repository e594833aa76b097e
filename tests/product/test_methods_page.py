"""docs/methods.md lists every specification as it is."""

import runpy
from pathlib import Path

import pytest

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "methods_page.py"))
TEXT = SCRIPT["PAGE"].read_text("utf-8")


def test_the_page_is_up_to_date():
    assert SCRIPT["updated"](TEXT) == TEXT, "run `python scripts/methods_page.py`"


def test_every_method_has_an_oracle_and_a_page():
    rows = SCRIPT["ROW"].findall(TEXT)
    assert [name for name, oracle, page in rows if not (oracle and "](" in page)] == []


@pytest.mark.parametrize(
    ("current", "stale"), [("glasso, huge, qgraph", "glasso"), ("`graphical-lasso`", "`lasso`")]
)
def test_a_stale_cell_is_rewritten(current, stale):
    assert current in TEXT
    assert SCRIPT["updated"](TEXT.replace(current, stale)) == TEXT


def test_a_missing_method_is_added_and_a_vanished_one_removed():
    text = SCRIPT["updated"](TEXT.replace("| `Tiger` |", "| `Lion` |"))
    assert "Lion" not in text
    assert SCRIPT["ROW"].findall(text)[-1] == ("Tiger", "", "")
