"""The search against exhaustive enumeration, and under threads and a first run."""

import os
import shutil
import subprocess
import sys
from functools import cache
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from graphs import arrows, learnt

import castle_rit
from castle_rit import datasets
from castle_rit._runtime.threads import Workers
from castle_rit.compile import compile_all
from castle_rit.features.design import Design
from castle_rit.inputs.table import read_table
from castle_rit.kernels.catalogue import MODULES
from castle_rit.kernels.table_savings import table_savings
from castle_rit.kernels.tables import tabulate
from castle_rit.search.quick import QuickScore
from castle_rit.search.stages import best_graph
from castle_rit.values.graphs import parents_of
from castle_rit.values.knowledge import Constraints

TABLES = {
    "linear": datasets.simulate_linear,
    "gaussian": lambda *given: datasets.simulate_linear(*given, noise="gauss"),
    "nonlinear": datasets.simulate_nonlinear,
    "categorical": lambda *given: datasets.simulate_mixed(*given, categorical=1),
    "mixed": datasets.simulate_mixed,
}


def least_cost(cost, size):
    """Over every DAG: each has a sink, whose parents are any subset of the other nodes."""

    @cache
    def over(nodes):
        totals = []
        for sink in nodes:
            rest = tuple(node for node in nodes if node != sink)
            choices = (c for k in range(len(nodes)) for c in combinations(rest, k))
            totals.append(over(rest) + min(cost(sink, parents) for parents in choices))
        return min(totals, default=0.0)

    return over(tuple(range(size)))


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize(("size", "edges"), [(4, 4), (5, 7), (6, 6), (6, 9)])
def test_the_search_finds_the_cheapest_of_all_dags(kind, size, edges):
    data, _ = TABLES[kind](datasets.random_dag(size, edges, seed=edges), 600, size)
    design, empty = Design(read_table(data).blocks, 1.0), np.zeros((size, size), dtype=bool)
    found = best_graph(design, design, empty, empty, Constraints.none(size), 0, Workers()).whole

    @cache
    def cost(child, parents):
        return found.score.fit(child, parents).cost if parents else 0.0

    total = sum(cost(child, parents_of(found.ordering.dag(), child)) for child in range(size))
    assert total == pytest.approx(least_cost(cost, size), abs=0.01) and total < -50


@pytest.mark.parametrize("kind", ["gaussian", "mixed"])
def test_threads_change_nothing(kind):
    data = datasets.with_gaps(TABLES[kind](datasets.random_dag(14, 24), 500, 1)[0], 0.05)
    one, three = (learnt(data, n_jobs=n_jobs).result for n_jobs in (1, 3))
    assert len(one.edges) > 10 and one.edges.equals(three.edges)
    np.testing.assert_array_equal(one.probability_matrix, three.probability_matrix)


def test_the_seed_and_the_order_of_the_rows_change_nothing(survey):
    one, other = learnt(survey).result, learnt(survey.sample(frac=1, random_state=1), seed=5).result
    np.testing.assert_allclose(one.probability_matrix, other.probability_matrix, atol=0.02)


FIRST_RUN = """
import numpy as np
from castle_rit.kernels.compiling import compile_notice
from castle_rit.kernels.noise import noise_cost

rows, nothing = np.random.default_rng(0).uniform(size=(1, 500)), np.zeros(0)
with compile_notice(True):
    cost = noise_cost(rows, rows, 0.0, 1.0, np.inf, nothing, nothing)
print(noise_cost.py_func.__code__.co_filename, cost)
"""
PLAIN_RUN = """
from castle_rit import NotearsRIT, datasets
model = NotearsRIT(n_jobs=1)
model.learn(datasets.simulate_mixed(datasets.random_dag(4, 4), 150)[0])
print(*model.result.probability_matrix.ravel())
"""


def python(code, **changes):
    environment = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"} | changes
    command = [sys.executable, "-P", "-W", "error::RuntimeWarning", "-c", code]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert not done.returncode, done.stderr
    return done.stdout.split(), done.stderr.count("is compiling")


@pytest.fixture
def installed(tmp_path):
    package = tmp_path / "castle_rit"
    shutil.copytree(Path(castle_rit.__file__).parent, package, ignore=lambda *_: ["__pycache__"])
    return package


def test_an_upgrade_that_changes_only_a_callee_runs_the_new_code(installed):
    first, again = (python(FIRST_RUN, PYTHONPATH=str(installed.parent)) for _ in range(2))
    assert first[0][0] == str(installed / "kernels" / "noise.py") and (first[1], again) == (
        1,
        (first[0], 0),
    )
    callee = installed / "kernels" / "entropy.py"
    callee.write_text(callee.read_text("utf-8").replace("SHAPE = 3.0", "SHAPE = 4.0"), "utf-8")
    (_, cost), _ = python(FIRST_RUN, PYTHONPATH=str(installed.parent))
    assert float(cost) == pytest.approx(float(first[0][1]) + 1)


def test_an_install_with_nowhere_to_keep_machine_code_works_and_says_that_it_compiles(installed):
    """A file in the place of each folder stops even root from writing there."""
    for folder in {file.parent for file in installed.rglob("*.py")}:
        (folder / "__pycache__").touch()
    nowhere = str(installed / "__pycache__" / "home")
    (file, _), notices = python(
        FIRST_RUN, HOME=nowhere, XDG_CACHE_HOME=nowhere, PYTHONPATH=str(installed.parent)
    )
    assert file == str(installed / "kernels" / "noise.py") and notices == 1


EVERY_KERNEL = """
import numpy as np
from castle_rit import NotearsRIT, datasets
from castle_rit.kernels.catalogue import MODULES, kernels_in, signature_of

NotearsRIT().learn(datasets.load_nhefs()[:400])
NotearsRIT().learn(datasets.simulate_films(300)[0])
NotearsRIT(environment="condition").learn(datasets.simulate_experiments("chain", 600)[0])
NotearsRIT(orientation=None, max_iter=2).learn(np.random.default_rng(0).random((300, 130)))
for kernel in (kernel for module in MODULES for kernel in kernels_in(module)):
    print({*kernel.signatures} <= {signature_of(kernel.py_func)} or kernel.__name__)
"""


def test_what_is_compiled_ahead_is_what_learning_calls():
    sources = Path(castle_rit.__file__).with_name("kernels").glob("*.py")
    compiled = {path.stem for path in sources if "\n@compiled" in path.read_text("utf-8")}
    assert compiled - {*MODULES} == {"charges"}  # whose one kernel the others compile
    assert {*python(EVERY_KERNEL)[0]} == {"True"}


def test_the_compile_command_fills_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr("castle_rit.compile.MODULES", ["marks", "hsic"])
    monkeypatch.setattr("castle_rit.compile.CALLBACKS", [])
    assert compile_all(2, False) and {
        path.name.split(".")[0] for path in tmp_path.rglob("*.nbi")
    } == {"marks", "hsic"}
    monkeypatch.setattr("castle_rit.compile.MODULES", ["no_such_module"])
    assert not compile_all(1, False)


def test_with_nothing_compiled_the_result_is_the_same():
    plain = np.array(python(PLAIN_RUN, NUMBA_DISABLE_JIT="1")[0], float)
    model = learnt(datasets.simulate_mixed(datasets.random_dag(4, 4), 150)[0])
    np.testing.assert_allclose(plain, model.result.probability_matrix.ravel(), atol=0.01)


def test_compiled_code_is_given_no_array_of_another_type(diamond):
    arrays = Design(read_table(diamond).blocks, 1.0).arrays
    for wrong in arrays.spans.astype(np.int32), np.asfortranarray(arrays.spans):
        with pytest.raises(TypeError, match="spans must be"):
            QuickScore(arrays._replace(spans=wrong))


@pytest.mark.parametrize("levels", [(2, 4, 2), (2, 2, 2, 4)])
def test_a_category_that_acts_only_with_the_other_parents_is_found(levels, rng):
    causes, last = rng.integers(levels, size=(5000, len(levels))), len(levels) - 1
    is_high = rng.random(5000) < 0.05 + 0.9 * (causes[:, :last] > 0).mean(axis=1)
    is_odd = (causes.sum(axis=1) % 2 == 1) ^ (rng.random(5000) < 0.1)
    columns = np.c_[causes, rng.integers(3, size=(5000, 5)), 2 * is_high + is_odd]
    data = pd.DataFrame(columns).map("L{}".format)
    joined = {frozenset(edge) for edge in arrows(learnt(data).causal_matrix)}
    assert joined == {frozenset((j, len(levels) + 5)) for j in range(len(levels))}


def test_every_candidate_s_saving_is_that_of_its_own_table(rng):
    codes = rng.integers((2, 3, 4, 3), size=(3000, 4))
    codes[:, 3] = (codes[:, :3].sum(axis=1) + (rng.random(3000) < 0.3)) % 3
    design = Design(read_table(pd.DataFrame(codes).map("L{}".format)).blocks, 1.0)
    child, first, second, third = np.argsort([-block.name for block in design.blocks])
    savings = np.zeros(4)
    assert table_savings(design.handle, child, np.array([first, second]), savings)
    before, after = (
        tabulate(design.handle, child, np.array(parents))[0]
        for parents in ([first, second], [first, second, third])
    )
    assert savings[third] == pytest.approx(before - after, abs=0.01) and before - after > 100


def test_faint_edges_that_only_a_sharp_noise_shows_are_found(rng):
    """The chains are apart for least squares, which leaves them in any order."""
    found = 0
    for x in rng.uniform(-1, 1, (10, 3, 4, 1500)):
        for chain, step in product(range(3), range(1, 4)):
            faint = 0.06 * x[chain - 1, 2] * (chain > 0 and step == 1)
            x[chain, step] += x[chain, step - 1] + faint
        found += len({(2, 5), (6, 9)} & arrows(learnt(x.reshape(12, -1).T).causal_matrix))
    assert found >= 18
