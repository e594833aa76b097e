import pytest

import workbench as wb
from workbench.scripts.replay.translation import watched_functions

# Each page that documents one of `names` is one script, unless its examples are marked as slow.
EXTRACT = """
for (package in names(watched)) for (page in tools::Rd_db(package)) {
  aliases <- unlist(page[vapply(page, attr, "", "Rd_tag") == "\\\\alias"])
  if (!any(aliases %in% watched[[package]])) next
  part <- tempfile()
  tools::Rd2ex(page, part, commentDonttest = TRUE)
  opening <- sprintf("rm(list = ls()); library(%s); set.seed(1)", package)
  if (file.exists(part)) write(c(opening, readLines(part)), target, append = TRUE)
}
"""


def replayed_pages(folder, *packages, **options):
    watched = {package: watched_functions()[package] for package in packages}
    wb.run_r(EXTRACT, watched=watched, target=str(folder / "examples.R"))
    replay = wb.replay_script(folder / "examples.R", **options)
    assert replay.stop is None
    return replay


# The older huge collects garbage for a second in every call.
@pytest.mark.needs_r("glasso", "huge")
@pytest.mark.parametrize("each_r", ["latest R"], indirect=True)
def test_every_example_of_glasso_and_huge_agrees_or_is_explained(each_r, tmp_path):
    replay = replayed_pages(tmp_path, "glasso", "huge")

    assert {call.function.partition("::")[2] for call in replay.calls} >= {
        "glasso", "glassopath", "huge", "huge.generator", "huge.inference", "huge.npn", "huge.roc",
        "huge.select",
    }  # fmt: skip
    for call in replay.calls:
        assert call.verdict.passed, (call.place.source, call.reason)
