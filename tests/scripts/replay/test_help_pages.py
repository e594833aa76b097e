import pytest

import workbench as wb

pytestmark = pytest.mark.needs_r("glasso", "huge")

EXTRACT = """
for (package in c("glasso", "huge")) for (page in tools::Rd_db(package)) {
  part <- tempfile()
  tools::Rd2ex(page, part, commentDonttest = TRUE)
  opening <- sprintf("library(%s); set.seed(1)", package)
  if (file.exists(part)) write(c(opening, readLines(part)), target, append = TRUE)
}
"""


# The older huge collects garbage for a second in every call.
@pytest.mark.parametrize("each_r", ["latest R"], indirect=True)
def test_every_help_page_example_agrees_or_is_explained(each_r, tmp_path):
    wb.run_r(EXTRACT, target=str(tmp_path / "examples.R"))
    replay = wb.replay_script(tmp_path / "examples.R")

    assert replay.stop is None
    assert {call.function.partition("::")[2] for call in replay.calls} >= {
        "glasso", "glassopath", "huge", "huge.generator", "huge.inference", "huge.npn", "huge.roc",
        "huge.select",
    }  # fmt: skip
    for call in replay.calls:
        assert call.verdict.passed, (call.place.source, call.reason)
