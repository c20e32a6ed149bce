"""Imports run one way through the layers, and every outside one is declared."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = ["_runtime", "values", "inputs", "gradient", "evidence", "phase2", "plotting", "results"]
LAYERS += ["host", "datasets", "analysis"]
# The first layer that may use each library.
FIRST_USE = {"castle": "host", "matplotlib": "plotting", "torch": "gradient", "pandas": "inputs"}


def imports(layer):
    for path in (ROOT / "castle_rit" / layer).glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((path.name, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield path.name, [*node.module.split("."), node.names[0].name]


def test_every_layer_is_listed():
    assert {path.parent.name for path in ROOT.glob("castle_rit/*/__init__.py")} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_from_those_before_it(layer):
    for file, (package, *rest) in imports(layer):
        needs = "".join(rest[:1]) if package == "castle_rit" else FIRST_USE.get(package, LAYERS[0])
        assert needs in LAYERS[: LAYERS.index(layer) + 1], f"{file} imports {package} {rest}"


def test_every_imported_library_is_a_dependency():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = {re.match(r"[\w-]+", line)[0] for line in project["dependencies"]}
    used = {parts[0] for layer in LAYERS for _, parts in imports(layer)}
    providers = packages_distributions()
    for package in used - {"castle_rit", *sys.stdlib_module_names}:
        assert declared & {name.replace("_", "-") for name in providers[package]}, package
