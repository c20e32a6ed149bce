"""Discovery, in fresh interpreters. A stand-in for gCastle keeps most of them quick."""

import os
import subprocess
import sys

import pytest


def run(code, path="", **environment):
    environment = os.environ | {"PYTHONPATH": str(path)} | environment
    done = subprocess.run(
        [sys.executable, "-P", "-c", code], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@pytest.fixture
def host(tmp_path):
    files = {
        "castle/__init__.py": "",
        "castle/algorithms.py": "PC = 'built-in'",
        "other.py": "Good = PC = 'plugin'",
        "other-1.dist-info/METADATA": "Name: other\nVersion: 1",
        "other-1.dist-info/entry_points.txt": (
            "[castle.algorithms]\nGood = other:Good\nPC = other:PC\nBad = nowhere:Bad"
        ),
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


def test_installing_is_enough_for_the_real_gcastle():
    code = """
import sys
print("castle_rit" in sys.modules)
import castle.algorithms as a, castle.metrics as m
from castle.algorithms import NotearsRIT
from castle.metrics import MetricsConceptDAG
import castle_rit
print(NotearsRIT is castle_rit.NotearsRIT, "MetricsConceptDAG" in dir(m))
print({"RIT", "CDNotears", "DAG_GNN_RIT", "NotearsNonlinearRIT", "PC"} <= set(dir(a)))
"""
    assert run(code) == ["False", "True", "True", "True"]


def test_a_built_in_wins_and_a_broken_plugin_harms_no_other(host):
    code = "import castle.algorithms as a; print(hasattr(a, 'Bad'), a.PC, a.Good, hasattr(a, 'X'))"
    assert run(code, host) == ["False", "built-in", "plugin", "False"]


def test_the_switch_turns_the_hook_off_and_importing_still_registers(host):
    code = (
        "import castle.algorithms as a; print('Good' in dir(a)); import castle_rit; print(a.Good)"
    )
    assert run(code, host, CASTLE_RIT_NO_HOOK="1") == ["False", "plugin"]


def test_none_on_the_path_breaks_no_import(host):
    code = "import sys; sys.path.append(None); import castle.algorithms as a; print(a.PC)"
    assert run(code, host) == ["built-in"]


def test_the_hook_imports_nothing_else():
    code = "import sys; print(*sys.modules)"
    added = set(run(code)) - set(run(code, CASTLE_RIT_NO_HOOK="1"))
    assert added == {"_castle_rit_startup"}
