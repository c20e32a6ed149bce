"""The code in the README, the docs and the examples runs."""

import doctest
import inspect
import re
import runpy
from pathlib import Path

import pytest

import castle_rit
from castle_rit import datasets

ROOT = Path(__file__).parents[1]
PYTHON = re.compile(r"```python\n(.*?)```", re.S)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize(
    "page", [p for p in PAGES if PYTHON.search(p.read_text("utf-8"))], ids=lambda p: p.name
)
def test_a_pages_code_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for block in PYTHON.findall(page.read_text("utf-8")):
        exec(compile(block, page.name, "exec"), namespace)
    assert namespace["model"].causal_matrix.any()


PUBLIC = {
    name: getattr(module, name) for module in (castle_rit, datasets) for name in module.__all__
}
PUBLIC = {
    name: thing for name, thing in PUBLIC.items() if callable(thing) and "Warning" not in name
}
PUBLIC["learn"] = castle_rit.NotearsRIT.learn


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_has_an_example_that_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert ">>>" in inspect.getdoc(PUBLIC[name])
    for example in doctest.DocTestFinder().find(PUBLIC[name], name, globs={}):
        assert doctest.DocTestRunner(verbose=False).run(example).failed == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(
    ("example", "expected"),
    [
        ("quickstart", "Effect of quit"),
        ("answers", "Adjusted for"),
        ("films", "compressed to"),
        ("gaps", "cells missing"),
        ("series", "lag"),
        ("subjects", "SHD 0"),
        ("experiments", "in experiment 1"),
        ("what_if", "Mean change"),
        ("incident", "0     api"),
        ("workflow", "DirectLiNGAM"),
    ],
)
def test_an_example_runs(example, expected, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(ROOT / "examples" / f"{example}.py"), run_name="__main__")
    assert expected in capsys.readouterr().out
