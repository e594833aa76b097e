"""What `help`, `--help` and the reference say about the public classes."""

import doctest
import inspect
import pickle
import re
from typing import Literal, get_args, get_origin

import workbench as wb
from workbench.core.specification import Specification
from workbench.runtime.docstrings import Docstring

CLASSES = [kind for name in wb.__all__ if isinstance(kind := getattr(wb, name), type)]
BUILT_BY_USERS = [
    *(kind for kind in CLASSES if issubclass(kind, Specification)),
    *(wb.Observations, wb.Covariance, wb.Grouped, wb.Study, wb.Lab, wb.RRandom),
]


def test_every_setting_is_described_and_nothing_else():
    for kind in BUILT_BY_USERS:
        described = {name.lstrip("*") for name in Docstring.of(kind).settings}
        assert described == set(inspect.signature(kind).parameters), kind


def test_the_choices_that_are_listed_are_those_that_are_taken():
    for kind in BUILT_BY_USERS:
        for name, field in getattr(kind, "__dataclass_fields__", {}).items():
            if get_origin(field.type) is Literal:
                listed = re.findall(r'"(.*?)"', Docstring.of(kind).settings[name].kind)
                assert set(listed) == set(get_args(field.type)), (kind, name)


def test_the_examples_give_what_they_show():
    runner, parser = doctest.DocTestRunner(), doctest.DocTestParser()
    for kind in CLASSES:
        runner.run(parser.get_doctest(kind.__doc__ or "", {"wb": wb}, kind.__name__, None, 0))

    assert runner.tries > 20
    assert not runner.failures


def test_source_and_signature_can_be_read():
    assert "def descend" in inspect.getsource(wb.GraphicalLasso)
    assert "class Verdict" in inspect.getsource(wb.Verdict)
    assert str(inspect.signature(wb.KnownGraph)) == "(graph, *, tol=1e-08, max_iter=10000)"


def test_help_describes_own_and_inherited_settings_under_headings(cli):
    _, printed, _ = cli("fit", "--method", "banded-posterior", "--help")
    method = " ".join(printed.partition("\nMethod:")[2].partition("\nThe data:")[0].split())

    assert "predictive density. Default: cross-validation." in method
    assert "--chains VALUE The number of independent chains" in method
    assert "--encoding" not in method
    assert "random-splits" in printed


def test_the_parts_of_results_are_not_listed_but_pickles_still_find_them():
    assert not {"Ruling", "Side", "Place"} & {*dir(wb), *wb.__all__}
    assert pickle.loads(b"cworkbench\nRuling\n.").__name__ == "Ruling"


def test_dir_lists_the_settings_and_the_verbs():
    listed = {name for name in dir(wb.GraphicalLasso(0.1)) if not name.startswith("_")}

    assert listed == {*inspect.signature(wb.GraphicalLasso).parameters, "backends", "fit", "path"}
