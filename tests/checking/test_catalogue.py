import runpy
from pathlib import Path

import numpy as np
import pytest

import workbench as wb

ROOT = Path(__file__).parents[2]


def test_the_manual_lists_the_catalogue():
    script = runpy.run_path(str(ROOT / "scripts" / "defects_page.py"))

    assert script["PAGE"].read_text("utf-8") == script["page"]()


@pytest.mark.needs_r("huge")
def test_check_and_replay_name_a_defect_alike(tmp_path):
    script = tmp_path / "drops.R"
    script.write_text('huge::huge(matrix(c(.2, .5, .5, 2), 2), 0.3, method = "glasso")')
    model = wb.GraphicalLasso(0.3, penalize_diagonal=True, standardize=False)

    cause = wb.crosscheck(model, wb.Covariance(np.array([[0.2, 0.5], [0.5, 2]])))["huge"].cause

    assert cause.defects == ("huge-drops-edge",)
    assert "huge-drops-edge" in wb.replay_script(script).calls[0].defects
