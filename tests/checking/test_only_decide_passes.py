import re
from pathlib import Path

import workbench

PACKAGE = Path(workbench.__file__).parent


def test_only_decide_makes_a_passing_verdict():
    """Other code may test for one, and may pass one on, but never writes one down."""
    written = re.compile(
        r"(?<!is )(?<!is not )(?<!== )(?<!!= )(?<!verdict in \()Verdict\.(AGREE|EXPLAINED)"
    )
    files = {path for path in PACKAGE.rglob("*.py") if written.search(path.read_text("utf-8"))}

    assert {path.name for path in files} == {"comparison.py", "verdict.py"}
