"""causal-learn's methods, and the floors.

Each returns a (cause, effect) matrix over columns, with an undirected edge in both directions.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
from causallearn.graph.GraphNode import GraphNode
from causallearn.search.ConstraintBased.FCI import fci
from causallearn.search.ConstraintBased.PC import pc
from causallearn.search.FCMBased.lingam import DirectLiNGAM
from causallearn.search.PermutationBased.BOSS import boss
from causallearn.search.ScoreBased.GES import ges
from causallearn.utils.PCUtils.BackgroundKnowledge import BackgroundKnowledge
from sklearn.linear_model import LassoLarsIC

from castle_rit.analysis.cd_nod import cd_nod
from castle_rit.analysis.var_lingam import var_lingam
from castle_rit.inputs.graphs import from_marks
from castle_rit.values.graphs import digraph, edges_of
from castle_rit.values.knowledge import Constraints
from castle_rit.values.structure import Structure


class Task(NamedTuple):
    data: np.ndarray
    constraints: Constraints
    structure: Structure

    @property
    def is_coded(self) -> bool:
        return self.data.dtype.kind == "i"

    @property
    def test(self) -> str:
        return "chisq" if self.is_coded else "fisherz"

    @property
    def keywords(self) -> dict[str, Any]:
        """Those that all the methods built on tests take."""
        nodes = [GraphNode(f"X{j + 1}") for j in range(self.data.shape[1])]
        known = BackgroundKnowledge()
        forbidden = ~self.constraints.allowed & ~np.eye(len(nodes), dtype=bool)
        for i, j in edges_of(forbidden):
            known.add_forbidden_by_node(nodes[i], nodes[j])
        for i, j in edges_of(self.constraints.required):
            known.add_required_by_node(nodes[i], nodes[j])
        return {"background_knowledge": known if forbidden.any() else None, "show_progress": False}


class Peer(NamedTuple):
    run: Callable[[Task], np.ndarray]
    terms: tuple[str, str] = ("", "")
    """Its test or score on numbers, and on categories if it has one for those."""
    takes_knowledge: bool = True
    uses: tuple[str, ...] = ()
    """Those of "time", "subject" and "environment" that it has a way to use."""


def _pattern(marks: np.ndarray) -> np.ndarray:
    """Where no hidden cause is allowed for, two heads are colliders in conflict: no direction."""
    return from_marks(marks) | (marks == 1) & (marks.T == 1)


def run_pc(task: Task) -> np.ndarray:
    return _pattern(pc(task.data, indep_test=task.test, **task.keywords).G.graph)


def run_missing_value_pc(task: Task) -> np.ndarray:
    return _pattern(pc(task.data, indep_test="mv_fisherz", mvpc=True, **task.keywords).G.graph)


def run_fci(task: Task) -> np.ndarray:
    found, _ = fci(task.data, task.test, **task.keywords)
    return from_marks(found.graph)


def run_cd_nod(task: Task) -> np.ndarray:
    return _pattern(cd_nod(task.data, task.structure, task.test, **task.keywords))


def run_ges(task: Task) -> np.ndarray:
    score = "local_score_BDeu" if task.is_coded else "local_score_BIC"
    return _pattern(ges(task.data, score)["G"].graph)


def run_boss(task: Task) -> np.ndarray:
    score = "local_score_BDeu" if task.is_coded else "local_score_BIC_from_cov"
    return _pattern(boss(task.data, score, verbose=False).graph)


def known_paths(constraints: Constraints) -> np.ndarray | None:
    """DirectLiNGAM's knowledge, [effect, cause]. A path is ruled out only if no allowed edges could
    form it."""
    paths = nx.transitive_closure(digraph(constraints.allowed), reflexive=True)
    possible = nx.to_numpy_array(paths, range(len(paths))) > 0
    known = np.where(constraints.required, 1, np.where(~possible & possible.T, 0, -1))
    return known.T if (known >= 0).any() else None


def run_lingam(task: Task) -> np.ndarray:
    model = DirectLiNGAM(prior_knowledge=known_paths(task.constraints))
    return model.fit(task.data).adjacency_matrix_.T != 0


def run_var_lingam(task: Task) -> np.ndarray:
    def order_of(innovations: np.ndarray, columns: np.ndarray) -> list[int]:
        model = DirectLiNGAM(prior_knowledge=known_paths(task.constraints.take(columns)))
        return model.fit(innovations).causal_order_

    return var_lingam(task.data, task.structure, order_of)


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
    "VAR-LiNGAM": Peer(run_var_lingam, uses=("time", "subject")),
    "CD-NOD": Peer(run_cd_nod, ("F test", "chi-square"), uses=("time", "environment")),
}
FLOORS = {
    "empty graph": Peer(lambda task: np.zeros_like(task.constraints.allowed)),
    "variance-sorted": Peer(variance_sorted),
}
TAKES_GAPS = "MVPC", "empty graph"
