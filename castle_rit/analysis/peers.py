"""causal-learn's methods, and the floors, each on the encoding and the rows that suit it.

Each returns a (cause, effect) matrix over columns, with an undirected edge in both directions.
"""

import random
from collections.abc import Callable, Hashable, Sequence
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from typing import NamedTuple

import networkx as nx
import numpy as np
from causallearn.graph.GraphNode import GraphNode
from causallearn.search.ConstraintBased.CDNOD import cdnod
from causallearn.search.ConstraintBased.FCI import fci
from causallearn.search.ConstraintBased.PC import pc
from causallearn.search.FCMBased.lingam import DirectLiNGAM, VARLiNGAM
from causallearn.search.PermutationBased.BOSS import boss
from causallearn.search.ScoreBased.GES import ges
from causallearn.utils.PCUtils.BackgroundKnowledge import BackgroundKnowledge
from sklearn.linear_model import LassoLarsIC

from castle_rit.inputs.graphs import from_marks
from castle_rit.inputs.limits import MIN_ROWS
from castle_rit.values.blocks import Block, EncodedTable, complete_mask
from castle_rit.values.graphs import collapse, digraph, edges_of
from castle_rit.values.knowledge import Constraints
from castle_rit.values.structure import Structure


class Fit(NamedTuple):
    """Over `names`."""

    graph: np.ndarray
    partial: np.ndarray
    """With the undecided edges in both directions."""
    lagged: tuple[tuple[Hashable, Hashable, int], ...] = ()


class Task(NamedTuple):
    data: np.ndarray
    constraints: Constraints
    structure: Structure
    seed: int

    @property
    def is_coded(self) -> bool:
        return self.data.dtype.kind == "i"

    @property
    def test(self) -> str:
        return "chisq" if self.is_coded else "fisherz"

    @property
    def background(self) -> BackgroundKnowledge | None:
        nodes = [GraphNode(f"X{j + 1}") for j in range(self.data.shape[1])]
        known = BackgroundKnowledge()
        forbidden = ~self.constraints.allowed & ~np.eye(len(nodes), dtype=bool)
        for i, j in edges_of(forbidden):
            known.add_forbidden_by_node(nodes[i], nodes[j])
        for i, j in edges_of(self.constraints.required):
            known.add_required_by_node(nodes[i], nodes[j])
        return known if forbidden.any() else None


class Peer(NamedTuple):
    run: Callable[[Task], np.ndarray]
    terms: tuple[str, str] = ("", "")
    """Its test or score on numbers, and on categories if it has one for those."""
    takes_knowledge: bool = True


def _pattern(marks: np.ndarray) -> np.ndarray:
    """Where no hidden cause is allowed for, two heads are colliders in conflict: no direction."""
    return from_marks(marks) | (marks == 1) & (marks.T == 1)


def run_pc(task: Task) -> np.ndarray:
    return _pattern(
        pc(
            task.data,
            indep_test=task.test,
            background_knowledge=task.background,
            show_progress=False,
        ).G.graph
    )


def run_missing_value_pc(task: Task) -> np.ndarray:
    found = pc(
        task.data,
        indep_test="mv_fisherz",
        mvpc=True,
        background_knowledge=task.background,
        show_progress=False,
    )
    return _pattern(found.G.graph)


def run_fci(task: Task) -> np.ndarray:
    return from_marks(
        fci(task.data, task.test, background_knowledge=task.background, show_progress=False)[
            0
        ].graph
    )


def run_cd_nod(task: Task) -> np.ndarray:
    index = (
        task.structure.times if task.structure.environments is None else task.structure.environments
    )
    if index is None:
        raise ValueError("CD-NOD needs environment= or time=.")
    found = cdnod(
        task.data,
        index[:, None],
        indep_test=task.test,
        background_knowledge=task.background,
        show_progress=False,
    )
    return _pattern(found.G.graph)[:-1, :-1]


def run_ges(task: Task) -> np.ndarray:
    return _pattern(
        ges(task.data, "local_score_BDeu" if task.is_coded else "local_score_BIC")["G"].graph
    )


def run_boss(task: Task) -> np.ndarray:
    state = random.getstate()  # it draws from the global generator
    try:
        random.seed(task.seed)
        return _pattern(
            boss(
                task.data,
                "local_score_BDeu" if task.is_coded else "local_score_BIC_from_cov",
                verbose=False,
            ).graph
        )
    finally:
        random.setstate(state)


def _lingam(constraints: Constraints) -> DirectLiNGAM:
    """Its knowledge is of paths, which are ruled out only if no allowed edges could form one."""
    size = len(constraints.allowed)
    possible = (
        nx.to_numpy_array(nx.transitive_closure(digraph(constraints.allowed), True), range(size))
        > 0
    )
    known = np.where(constraints.required, 1, np.where(~possible & possible.T, 0, -1))
    return DirectLiNGAM(prior_knowledge=known.T if (known >= 0).any() else None)


def run_lingam(task: Task) -> np.ndarray:
    return _lingam(task.constraints).fit(task.data).adjacency_matrix_.T != 0


def run_var_lingam(task: Task) -> np.ndarray:
    steps, lags = task.structure.steps, task.structure.lags
    model = VARLiNGAM(
        5 if lags == "auto" else max(int(lags), 1),
        prune=True,
        lingam_model=_lingam(task.constraints),
    )
    return (
        model.fit(task.data if steps is None else task.data[np.argsort(steps)])
        .adjacency_matrices_[0]
        .T
        != 0
    )


def variance_sorted(task: Task) -> np.ndarray:
    """Regress each column on those of smaller variance, by the adaptive lasso.

    It uses no causal reasoning: a method that does not beat it may only be reading the units.
    """
    allowed, data = task.constraints.allowed, task.data - task.data.mean(axis=0)
    order, graph = np.argsort(data.var(axis=0), kind="stable"), np.zeros_like(allowed)
    data = data / (data.std(axis=0) + 1e-300)
    for rank, effect in enumerate(order):
        causes, target = order[:rank][allowed[order[:rank], effect]], data[:, effect]
        # Least squares needs more rows than causes, so a wide table keeps the most correlated.
        causes = causes[np.argsort(-abs(target @ data[:, causes]), kind="stable")[: len(data) // 3]]
        if len(causes) and target.any():
            scaled = data[:, causes] * np.abs(np.linalg.lstsq(data[:, causes], target)[0])
            graph[causes, effect] = LassoLarsIC("bic").fit(scaled, target).coef_ != 0
    return graph


TESTS, SCORES = ("Fisher's z", "chi-square"), ("BIC", "BDeu")
PEERS = {
    "PC": Peer(run_pc, TESTS),
    "GES": Peer(run_ges, SCORES, takes_knowledge=False),
    "DirectLiNGAM": Peer(run_lingam),
    "FCI": Peer(run_fci, TESTS),
    "BOSS": Peer(run_boss, SCORES, takes_knowledge=False),
    "MVPC": Peer(run_missing_value_pc, ("Fisher's z", "")),
    "VAR-LiNGAM": Peer(run_var_lingam),
    "CD-NOD": Peer(run_cd_nod, TESTS),
}
FLOORS = {
    "empty graph": Peer(lambda task: np.zeros_like(task.constraints.allowed)),
    "variance-sorted": Peer(variance_sorted),
}
TAKES_GAPS = "MVPC", "empty graph"


def complete_rows(table: EncodedTable) -> EncodedTable:
    if (complete := complete_mask(table.blocks)).sum() < MIN_ROWS:
        raise ValueError(f"It takes no gaps, and only {complete.sum()} rows have none.")
    return table if complete.all() else table.take(complete)


def fit_peer(name: str, table: EncodedTable, constraints: Constraints, seed: int) -> Fit:
    """A method that knows no concepts runs on their columns, and its graph is collapsed."""
    peer = (PEERS | FLOORS)[name]
    table = table if name in TAKES_GAPS else complete_rows(table)
    parts = [_columns(block, name, _is_coded(peer, table.blocks)) for block in table.blocks]
    groups = np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts])
    by_column = constraints.take(groups)
    by_column.allowed[groups[:, None] == groups] = True
    # A required edge between blocks does not say which of their columns carry it.
    scalar = np.bincount(groups)[groups] == 1
    by_column.required[~(scalar & scalar[:, None])] = False
    with redirect_stdout(StringIO()), redirect_stderr(StringIO()):  # some print whatever is asked
        found = peer.run(Task(np.hstack(parts), by_column, table.structure, seed))
    graph = collapse(found, groups, len(parts))
    if name in PEERS:  # none takes every kind of knowledge. As in our learners, an edge may turn.
        unjoined = constraints.linked & ~graph & ~graph.T
        graph = (
            graph | unjoined | (graph & ~constraints.allowed).T
        ) & constraints.allowed | constraints.required
    return Fit(graph := table.in_user_order(graph), graph)


def _is_coded(peer: Peer, blocks: Sequence[Block]) -> bool:
    return bool(peer.terms[1]) and all(block.codes is not None for block in blocks)


def _columns(block: Block, name: str, coded: bool) -> np.ndarray:
    if coded and block.codes is not None:
        return np.unique(block.codes, return_inverse=True)[1][:, None]
    if name in FLOORS:
        return block.raw.astype(float)
    return block.values if block.gaps is None else np.where(block.gaps, np.nan, block.values)


def note_on(name: str, table: EncodedTable, has_knowledge: bool) -> str:
    """A note on the test or score that a peer is given."""
    if name in FLOORS:
        return "floor"
    peer = PEERS[name]
    unaware = "knowledge applied afterwards" * (has_knowledge and not peer.takes_knowledge)
    return ", ".join(filter(None, [peer.terms[_is_coded(peer, table.blocks)], unaware]))
