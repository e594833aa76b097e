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
@pytest.mark.slow
def test_every_example_of_glasso_and_huge_agrees_or_is_explained(each_r, tmp_path):
    replay = replayed_pages(tmp_path, "glasso", "huge")

    assert {call.function.partition("::")[2] for call in replay.calls} >= {
        "glasso", "glassopath", "huge", "huge.generator", "huge.inference", "huge.npn", "huge.roc",
        "huge.select",
    }  # fmt: skip
    for call in replay.calls:
        assert call.verdict.passed, (call.place.source, call.reason)


@pytest.mark.needs_r("BDgraph", "corpcor", "ggm", "MASS", "Matrix", "MCMCpack", "psych")
@pytest.mark.slow
def test_no_example_of_another_watched_function_is_misjudged(tmp_path):
    """The examples also try errors and rare options, which must be listed and never disagree."""
    packages = "base", "stats", "MASS", "Matrix", "ggm", "corpcor", "psych", "BDgraph", "MCMCpack"
    # One of psych's examples needs another package.
    replay = replayed_pages(tmp_path, *packages, keep_going=True)

    assert [(c.place.source, c.reason) for c in replay.calls if c.verdict == "disagree"] == []
    passed = {call.function for call in replay.calls if call.verdict.passed}
    assert {function.partition("::")[0] for function in passed} == set(packages)
    assert sum(site.checked for site in replay.sites) >= 200
