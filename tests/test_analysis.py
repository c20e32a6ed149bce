import io
import signal
import subprocess
import sys
import time

import joblib
import numpy as np
import psutil
import pytest
import torch
from castle.algorithms import PC
from castle.common.priori_knowledge import PrioriKnowledge
from graphs import DIAMOND, TRUTH, Fixed, arrows, skeleton
from threadpoolctl import threadpool_info, threadpool_limits

from castle_rit import Knowledge, NotearsRIT, compare, edge_confidence
from castle_rit._runtime import progress
from castle_rit.analysis.time_limit import attempt


class Slow(Fixed):
    def learn(self, data, columns=None, **kwargs):
        time.sleep(600)


class Broken(Fixed):
    def learn(self, data, columns=None, **kwargs):
        print("noise on standard output")
        raise RuntimeError("no luck")


def test_each_peers_directions_are_converted_the_right_way_round(diamond):
    result = compare(
        diamond, TRUTH, methods=["NotearsRIT", "PC", "GES", "DirectLiNGAM", PC()], timeout=None
    )
    equivalence_class = DIAMOND | {("b", "a"), ("c", "a")}
    for method in "PC", "GES", "PC (gCastle)":
        assert arrows(result.graphs[method]) == equivalence_class
        assert result.table.loc[method, ["shd", "undirected", "shd_cpdag"]].tolist() == [2, 2, 0]
    for method in "NotearsRIT", "DirectLiNGAM":
        assert arrows(result.graphs[method]) == DIAMOND
    assert result.table.loc["empty graph", "shd"] == 4
    assert ("a", "b") in arrows(result.graphs["variance-sorted"])
    assert len(result.plot().patches) == 4 * 7


def test_peers_get_a_discrete_test_for_discrete_data(rng):
    a, b = rng.integers(0, 3, (2, 1500))
    data = np.column_stack([a, b, (a == 1).astype(int) + (b == 1) + (rng.random(1500) < 0.3)])
    result = compare(data, methods=["PC", "GES"], timeout=None)
    assert result.table["note"][:2].tolist() == ["chi-square", "BDeu"]
    assert arrows(result.graphs["PC"]) == arrows(result.graphs["GES"]) == {(0, 2), (1, 2)}


def test_concepts_and_knowledge_reach_every_method_that_can_take_them(diamond):
    knowledge = Knowledge(tiers=[["d"], ["bc"], ["a"]])
    result = compare(diamond, concepts={"bc": ["b", "c"]}, priori_knowledge=knowledge, timeout=None)
    for method in "NotearsRIT", "DirectLiNGAM":
        assert arrows(result.graphs[method]) >= {("d", "bc"), ("bc", "a")}
    assert not {("a", "bc"), ("bc", "d")} & (
        arrows(result.graphs["PC"]) | arrows(result.graphs["GES"])
    )
    assert "applied afterwards" in result.table.loc["GES", "note"]


def test_with_no_truth_it_reports_agreement(diamond):
    result = compare(diamond, methods=["NotearsRIT", "PC"], timeout=None)
    rows = result.agreement.set_index(["cause", "effect"])
    assert "shd" not in result.table and set(rows.index) == DIAMOND
    assert rows.loc[("a", "b")].tolist() == [2, 1, "->", "--"]
    assert "<table" in result._repr_html_() and len(result.plot().patches) == 4


def test_a_failed_or_slow_method_gets_a_row_and_the_rest_finish(diamond):
    table = compare(diamond, TRUTH, methods=[Broken(0), Slow(0), "PC"], timeout=3).table
    assert table["status"][:3].tolist() == [
        "failed: RuntimeError: no luck",
        "timed out: over the limit of 3 s",
        "ok",
    ]
    assert table["shd"].isna().tolist() == [True, True, False, False, False]


def thread_counts():
    return {torch.get_num_threads(), *(pool["num_threads"] for pool in threadpool_info())}


def test_a_job_gets_one_thread_and_the_caller_keeps_its_own():
    threads = torch.get_num_threads()
    try:
        with threadpool_limits(2):
            torch.set_num_threads(2)
            assert thread_counts() == {2}
            assert attempt(thread_counts).value == {1}
            assert thread_counts() == {2}
    finally:
        torch.set_num_threads(threads)


def test_frequencies_separate_findings_from_guesses(diamond, rng):
    x, y = rng.normal(size=(2, len(diamond)))
    result = edge_confidence(NotearsRIT(), diamond.assign(x=x, y=x + y), resamples=6)
    assert arrows(result.consensus(0.9)) == DIAMOND
    assert arrows(result.consensus(0.9, by="adjacency")) == DIAMOND | {("x", "y")}
    guess = result.table.set_index(["cause", "effect"]).loc[("x", "y")]
    assert guess.tolist() == [0.5, 1, 1]
    assert len(result.plot().texts) == 6


def test_a_gcastle_learners_own_knowledge_follows_the_encoding(diamond):
    knowledge = PrioriKnowledge(5)
    knowledge.add_forbidden_edges([(1, 2), (2, 1)])
    diamond.insert(0, "constant", 1.0)
    with pytest.warns(UserWarning, match="constant"):
        result = edge_confidence(PC(priori_knowledge=knowledge), diamond, resamples=1)
    joined = skeleton(arrows(result.consensus()))
    assert {"a", "b"} not in joined and {"a", "c"} in joined


def test_the_consensus_of_a_cycle_is_a_dag(diamond):
    result = edge_confidence(Fixed(np.roll(np.eye(4), 1, axis=1)), diamond, resamples=2)
    assert len(result.table) == 4 and result.consensus(1).sum() == 3


def test_results_do_not_depend_on_workers_or_backend(survey):
    distributed = pytest.importorskip("dask.distributed")

    def run(n_jobs):
        confidence = edge_confidence(
            NotearsRIT(edge_penalty=0.2), survey[:150], resamples=4, n_jobs=n_jobs
        )
        return confidence.table, compare(survey, methods=["PC"], n_jobs=n_jobs).agreement

    expected, by_processes = run(1), run(2)
    assert expected[0]["adjacency"].nunique() > 1
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        distributed.Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
    ):
        by_dask = run(-1)
        assert any(
            client.run(lambda: "castle_rit.analysis.fits" in __import__("sys").modules).values()
        )
    for tables in by_processes, by_dask:
        assert all(table.equals(other) for table, other in zip(tables, expected))


INTERRUPTED = """
import os, pathlib, signal, sys, time
import numpy as np
from castle.common import BaseLearner
from castle_rit import compare

signal.signal(signal.SIGINT, signal.default_int_handler)
folder = pathlib.Path(sys.argv[1])

class Stuck(BaseLearner):
    def learn(self, data, columns=None):
        (folder / str(os.getpid())).touch()
        time.sleep(600)

compare(np.random.default_rng(0).normal(size=(50, 2)), methods=[Stuck()], n_jobs=2)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_an_interrupt_leaves_no_worker_behind(tmp_path):
    process = subprocess.Popen(
        [sys.executable, "-c", INTERRUPTED, tmp_path], stderr=subprocess.PIPE
    )
    while not any(tmp_path.iterdir()):
        assert process.poll() is None
        time.sleep(0.2)
    workers = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(signal.SIGINT)
    assert b"KeyboardInterrupt" in process.communicate(timeout=60)[1]
    _, alive = psutil.wait_procs(workers, timeout=2)
    assert len(workers) >= 3 and all(w.status() == psutil.STATUS_ZOMBIE for w in alive)


@pytest.mark.parametrize(("terminal", "enabled"), [(True, True), (True, False), (False, True)])
def test_progress_shows_only_in_a_terminal(terminal, enabled, diamond, monkeypatch):
    screen = io.StringIO()
    screen.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    NotearsRIT(progress=enabled).learn(diamond)
    assert bool(screen.getvalue()) == (terminal and enabled)
