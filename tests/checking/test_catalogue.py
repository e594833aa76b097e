import numpy as np
import pytest

import workbench as wb


@pytest.mark.needs_r("huge")
def test_check_and_replay_name_a_defect_alike(tmp_path):
    script = tmp_path / "drops.R"
    script.write_text('huge::huge(matrix(c(.2, .5, .5, 2), 2), 0.3, method = "glasso")')
    model = wb.GraphicalLasso(0.3, penalize_diagonal=True, standardize=False)

    cause = wb.crosscheck(model, wb.Covariance(np.array([[0.2, 0.5], [0.5, 2]])))["huge"].cause

    assert cause.defects == ("huge-drops-edge",)
    assert "huge-drops-edge" in wb.replay_script(script).calls[0].defects
