"""Imports run one way through the layers, and every outside one is declared."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from importlib.util import resolve_name
from pathlib import Path

import networkx as nx
import pytest

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "castle_rit"
# A layer is a folder of the package, with all that is below it, or a module at its top.
LAYERS = ["_plugin", "_runtime", "kernels", "compile", "values", "inputs", "gradient", "features"]
LAYERS += ["models", "fitting", "search", "rows", "evidence", "effects", "pipeline", "structural"]
LAYERS += ["plotting", "results", "host", "datasets", "advice", "analysis", "__init__"]
# The first layer that may use each library.
FIRST_USE = {"castle": "host", "matplotlib": "plotting", "torch": "gradient", "pandas": "inputs"}
FILES = sorted(path.relative_to(PACKAGE) for path in PACKAGE.rglob("*.py"))


def layer_of(file):
    return file.parts[0].removesuffix(".py")


def imports(file):
    """The full dotted name of each thing that the file imports."""
    package = ".".join([PACKAGE.name, *file.parent.parts])
    for node in ast.walk(ast.parse((PACKAGE / file).read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def test_every_layer_is_listed():
    assert {layer_of(file) for file in FILES} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_from_those_before_it(layer):
    for file in (file for file in FILES if layer_of(file) == layer):
        for name in imports(file):
            package, inside, *_ = *name.split("."), "__init__"
            needs = inside if package == PACKAGE.name else FIRST_USE.get(package, LAYERS[0])
            assert needs in LAYERS[: LAYERS.index(layer) + 1], f"{file} imports {name}"


def test_compiled_code_is_all_in_the_kernels_which_need_nothing_else():
    """So their sources alone can key the cache of machine code."""
    for file in FILES:
        names = set(imports(file))
        if layer_of(file) == "kernels":
            outside = {
                name.split(".")[0] for name in names if not name.startswith("castle_rit.kernels.")
            }
            assert outside <= {"numpy", "numba", "llvmlite", *sys.stdlib_module_names}, file
        else:
            assert not [
                name for name in names if re.search(r"^numba|compiling\.(compiled|inner)", name)
            ], file


def test_no_files_import_each_other_in_a_circle():
    modules = {".".join([PACKAGE.name, *file.with_suffix("").parts]): file for file in FILES}
    graph = nx.DiGraph(
        (module, other)
        for module, file in modules.items()
        for name in imports(file)
        for other in {name, name.rpartition(".")[0]} & modules.keys()
    )
    assert len(graph) > 100 and next(nx.simple_cycles(graph), None) is None


def test_the_moves_know_no_mechanism_and_no_table():
    files = [Path("search", name) for name in ("climb.py", "climber.py", "score.py")]
    names = {name for file in files for name in imports(file)}
    assert not [name for name in names if re.search("fitting|features|inputs|blocks", name)]


def test_every_imported_library_is_a_dependency():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = {re.match(r"[\w-]+", line)[0] for line in project["dependencies"]}
    used = {name.split(".")[0] for file in FILES for name in imports(file)}
    providers = packages_distributions()
    for package in used - {PACKAGE.name, *sys.stdlib_module_names}:
        assert declared & {name.replace("_", "-") for name in providers[package]}, package
