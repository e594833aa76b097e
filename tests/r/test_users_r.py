"""The R that a user has: a profile, a project's library, and versions that were never tried."""

import json
import re
import subprocess

import numpy as np
import pytest

import workbench as wb
from workbench.r.installation import find_r, how_to_install
from workbench.runtime import versions

pytestmark = pytest.mark.needs_r("glasso")

NOISY_PROFILE = """
cat("Welcome\\n"); message("back")
.libPaths(c("library", .libPaths()))
options(warn = 2, OutDec = ",", defaultPackages = "utils")
RNGkind("Wichmann-Hill")
library(masks, warn.conflicts = FALSE)
penalty <- 0.1
Sys.setenv(FROM_PROFILE = "yes")
"""


def r(*arguments):
    return subprocess.run([find_r(), *arguments], check=True, capture_output=True, text=True).stdout


def package(folder, name, code="", imports=""):
    (folder / name / "R").mkdir(parents=True)
    described = f"Package: {name}\nVersion: 1.0\nImports: {imports}\n"
    (folder / name / "DESCRIPTION").write_text(described)
    (folder / name / "NAMESPACE").write_text('exportPattern(".")\n')
    (folder / name / "R" / "code.R").write_text(code)
    return folder / name


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("R_PROFILE_USER", raising=False)
    (tmp_path / "library").mkdir()
    return tmp_path


def test_a_profile_lends_its_library_to_checks_and_all_of_itself_to_a_script(project, chain):
    masks = package(project, "masks", "solve <- function(...) stop('masked')")
    r("CMD", "INSTALL", "--no-test-load", "-l", "library", masks)
    model = wb.GraphicalLasso(0.1)
    before = model.fit(chain, backend="glasso").precision, wb.run_r("set.seed(1); runif(1)")
    with pytest.raises(wb.RUnavailableError):
        wb.run_r("1", packages=["masks"])

    (project / ".Rprofile").write_text(NOISY_PROFILE)

    assert wb.run_r("solve(2)", packages=["masks"]) == 0.5
    assert wb.run_r("Sys.getenv('FROM_PROFILE')") == [""]
    assert np.array_equal(model.fit(chain, backend="glasso").precision, before[0])
    assert wb.run_r("set.seed(1); runif(1)") == before[1]
    script = "stopifnot('package:masks' %in% search()); glasso::glasso(diag(2) + 0.5, penalty)"
    (project / "script.R").write_text(script)
    assert wb.replay_script("script.R").verdict == "agree"


def test_a_broken_profile_is_named(project):
    (project / ".Rprofile").write_text('stop("no such project")\n')

    with pytest.raises(wb.RUnavailableError, match=r"\.Rprofile.*no such project"):
        wb.run_r("1")


def test_the_install_command_finds_an_import_that_only_bioconductor_has(project):
    package(project, "front", imports="behind")
    package(project, "behind")
    command = re.findall("`(.*?)`", how_to_install(["front"]))[-1]
    code = f"""
        here <- paste0("file://", getwd())
        options(repos = c(CRAN = paste0(here, "/cran")), BioC_mirror = here, pkgType = "source")
        offered <- {{ setRepositories(ind = 1:2); getOption("repos") }}
        options(repos = offered["CRAN"])
        stopifnot(startsWith(offered, here))
        for (at in 1:2) {{
          folder <- sub("file://", "", contrib.url(offered[at]))
          dir.create(folder, recursive = TRUE)
          name <- c("front", "behind")[at]
          tar(file.path(folder, paste0(name, "_1.0.tar.gz")), name, "gzip")
          tools::write_PACKAGES(folder)
        }}
        .libPaths("library")
        {command}"""
    (project / "install.R").write_text(code)

    r("--vanilla", "--no-echo", "-f", "install.R")

    assert sorted(path.name for path in (project / "library").iterdir()) == ["behind", "front"]


@pytest.mark.parametrize(("tried", "named"), [("1.9", True), ("99.0-1", False)])
def test_a_version_newer_than_any_tried_is_named(monkeypatch, cli, chain, tmp_path, tried, named):
    monkeypatch.setattr(versions, "TRIED", {"glasso": tried})
    (tmp_path / "script.R").write_text("glasso::glasso(diag(2) + 0.5, 0.1)")
    report = wb.crosscheck(wb.GraphicalLasso(0.1), chain, backends="glasso")
    texts = str(report), json.dumps(report.to_dict()), cli("doctor")[1]

    for text in (*texts, str(wb.replay_script(tmp_path / "script.R"))):
        assert ("Newer than any version tried: glasso" in text) is named
    assert report.agrees
