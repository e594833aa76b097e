"""No verdict on the project's pairs depends on names, aliases, order or an enclosing function."""

import pytest

import workbench as wb
from benchmarks.ports.disguise import disguised
from benchmarks.ports.seeded import pairs
from workbench.scripts.diff.mistakes import departures
from workbench.scripts.source import read_python

pytestmark = pytest.mark.needs_r("glasso", "huge", "glmnet")


@pytest.mark.parametrize("pair", pairs().values(), ids=lambda pair: pair.name)
@pytest.mark.slow
def test_a_right_port_passes_and_a_wrong_one_fails_in_disguise(pair, tmp_path, monkeypatch):
    def searched(trials, trial, differing):
        # The search can excuse a solver that stopped early, and a wrong port needs no line here.
        return [] if trial.document.path.stem == "wrong" else departures(trials, trial, differing)

    monkeypatch.setattr("workbench.scripts.diff.run.departures", searched)
    r_script, right = pair.written(tmp_path)
    ports = [right]
    for name, seeds in {"right": (), "wrong": pair.seeds[:1]}.items():
        port = read_python(pair.written(tmp_path / name, *seeds)[1])
        ports.append(tmp_path / f"{name}.py")
        ports[-1].write_text(disguised("\n".join(chunk.python for chunk in port.chunks)))

    plain, same, wrong = wb.diff_ports(r_script, ports).ports.values()

    assert plain.verdict.passed, plain
    assert same.verdict == plain.verdict, same
    assert wrong.verdict == "disagree", wrong
