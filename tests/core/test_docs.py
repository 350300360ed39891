"""The examples in the docstrings and in the manual run, and print what they claim."""

import doctest
import importlib
import inspect
import re
import runpy
import sys

import pytest
from sklearn import datasets
from support import ROOT

import coterie as ct
from coterie._core.docs import parameter_entries, parameter_names, public_functions
from coterie._input import BaseMetric

FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
SOURCE = ROOT / "src"
MODULES = sorted(
    ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__")
    for path in SOURCE.rglob("*.py")
)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.mark.parametrize("name", MODULES)
def test_docstring_examples(name):
    assert doctest.testmod(importlib.import_module(name), globs={}, optionflags=FLAGS).failed == 0


@pytest.mark.parametrize("name", [n for n in ct.__all__ if inspect.isfunction(getattr(ct, n))])
def test_public_functions_have_an_example(name):
    assert ">>> " in getattr(ct, name).__doc__


@pytest.mark.parametrize("module", ["coterie", "coterie.sklearn", "coterie.dask"])
def test_every_parameter_is_explained(module):
    module = importlib.import_module(module)
    public = [getattr(module, name) for name in module.__all__]
    made_by_users = [c for c in public if inspect.isclass(c) and not hasattr(c, "save")]
    # A metric's methods are for the library to call.
    functions = public_functions(c for c in public if BaseMetric not in getattr(c, "__mro__", ()))
    unexplained = [
        (target.__qualname__, name)
        for target in [*functions, *made_by_users, ct.Tree]
        for name in parameter_names(target)
        if not parameter_entries(target).get(name, ("", ""))[1]
    ]
    assert not unexplained


def test_common_parameters_join_a_functions_own():
    assert list(parameter_entries(ct.kmeans)) == parameter_names(ct.kmeans)
    assert "interquartile" in parameter_entries(ct.cdist)["scale"][1]
    assert "X and Y together" in parameter_entries(ct.cdist)["scale"][1]
    assert parameter_entries(ct.evaluate)["labels"] == parameter_entries(ct.silhouette)["labels"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_manual_examples(page):
    text = page.read_text("utf-8").replace("\n```", "\n\n")
    examples = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    assert doctest.DocTestRunner(optionflags=FLAGS).run(examples).failed == 0


def test_every_picture_is_shown_and_every_link_has_a_file():
    links = {
        (page.parent / target).resolve()
        for page in PAGES
        for target in re.findall(r"\]\(([\w./-]+\.\w+)[#)]", page.read_text("utf-8"))
    }
    assert not [link for link in links if not link.exists()]
    assert not set((ROOT / "docs" / "pictures").resolve().iterdir()) - links


def test_the_demo_runs(tmp_path, monkeypatch, capsys):
    corner = datasets.load_sample_image("china.jpg")[:40, :40]
    monkeypatch.setattr(datasets, "load_sample_image", lambda name: corner)
    monkeypatch.setattr("sys.argv", ["demo.py", str(tmp_path)])
    runpy.run_path(str(ROOT / "examples/demo.py"), run_name="__main__")
    assert "342 penguins fall into 3 groups" in capsys.readouterr().out
    assert len(list(tmp_path.glob("*.png"))) == 7
