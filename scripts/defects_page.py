"""Write docs/defects.md from the catalogue of R's defects."""

from pathlib import Path

from workbench.checking.causes import CATALOGUE
from workbench.checking.check import load_checks

PAGE = Path(__file__).parents[1] / "docs" / "defects.md"
OPENING = """# The catalogue of causes

A verdict is "explained" only when one of these causes was confirmed on the input at hand.
The cross-check, the labs and replay all use this list. `--json` gives the ids under `defects`, and
an id never changes.
[Where R is wrong](where-r-is-wrong.md) has snippets that show the defects.

| Id | Cause | How it is confirmed | Seen in version |
|---|---|---|---|
"""


def page() -> str:
    load_checks()
    rows = []
    for _, defect in sorted(CATALOGUE.items()):
        sentence = defect.sentence.format(solver="R's solver", sampler="rwish or rgwish")
        rows.append(
            f"| `{defect.id}` | {sentence} | {defect.test} | {defect.versions or 'any'} |\n"
        )
    return OPENING + "".join(rows)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
