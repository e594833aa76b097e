"""`make pictures`: draw the manual's pictures again, by running the examples that save them."""

import contextlib
import io
import re
import shutil
import sys
import tempfile
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def saved_pictures(text: str) -> list[str]:
    """The files that a page both saves in an example and shows."""
    shown = re.findall(r"!\[[^\]]*\]\(\.\./images/([\w-]+\.png)\)", text)
    return [name for name in shown if f'savefig("{name}"' in text]


def draw(page: Path) -> None:
    text = page.read_text("utf-8")
    wanted, scope = saved_pictures(text), {"__name__": "__main__"}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for code in re.findall(r"(?ms)^```python\n(.*?)^```", text):
            if all(Path(name).exists() for name in wanted):
                break
            with contextlib.redirect_stdout(io.StringIO()):
                exec(compile(code, page.name, "exec"), scope)
        for name in wanted:
            shutil.copyfile(name, DOCS / "images" / name)
            print(f"Drew docs/images/{name}")


if __name__ == "__main__":
    for page in [Path(name).absolute() for name in sys.argv[1:]] or sorted(DOCS.glob("*/*.md")):
        draw(page)
