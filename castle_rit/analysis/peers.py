"""causal-learn's PC, GES and DirectLiNGAM, and the floors, each on the encoding that suits it.

Each returns a (cause, effect) matrix over blocks, with an undirected edge in both directions.
"""

from collections.abc import Callable, Sequence

import numpy as np
from causallearn.graph.GraphNode import GraphNode
from causallearn.search.ConstraintBased.PC import pc
from causallearn.search.FCMBased.lingam import DirectLiNGAM
from causallearn.search.ScoreBased.GES import ges
from causallearn.utils.PCUtils.BackgroundKnowledge import BackgroundKnowledge
from sklearn.linear_model import LassoLarsIC

from castle_rit.values.blocks import Block, EncodedTable
from castle_rit.values.graphs import collapse, edges_of
from castle_rit.values.knowledge import Constraints

Peer = Callable[[Sequence[Block], Constraints], np.ndarray]


def from_causallearn(graph: np.ndarray) -> np.ndarray:
    """There i -> j is graph[i, j] == -1 with graph[j, i] == 1; equal marks give no direction."""
    return (graph != 0) & (graph <= graph.T)


def is_discrete(blocks: Sequence[Block]) -> bool:
    return all(block.codes is not None for block in blocks)


def on_columns(
    method: Callable[[np.ndarray, Constraints], np.ndarray],
    parts: Sequence[np.ndarray],
    constraints: Constraints,
) -> np.ndarray:
    """Run a method that knows no concepts on their columns, and collapse its graph."""
    groups = np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts])
    by_column = constraints.take(groups)
    by_column.allowed[groups[:, None] == groups] = True
    # A required edge between blocks does not say which of their columns carry it.
    scalar = np.bincount(groups)[groups] == 1
    by_column.required[~(scalar & scalar[:, None])] = False
    return collapse(method(np.hstack(parts), by_column), groups, len(parts))


def run_pc(data: np.ndarray, constraints: Constraints) -> np.ndarray:
    """With the chi-square test on integer codes, and otherwise Fisher's z."""
    nodes, known = [GraphNode(f"X{j + 1}") for j in range(data.shape[1])], BackgroundKnowledge()
    forbidden = ~constraints.allowed & ~np.eye(len(nodes), dtype=bool)
    for i, j in edges_of(forbidden):
        known.add_forbidden_by_node(nodes[i], nodes[j])
    for i, j in edges_of(constraints.required):
        known.add_required_by_node(nodes[i], nodes[j])
    test = "chisq" if data.dtype.kind == "i" else "fisherz"
    found = pc(
        data,
        indep_test=test,
        background_knowledge=known if forbidden.any() else None,
        show_progress=False,
    )
    return from_causallearn(found.G.graph)


def run_ges(data: np.ndarray, constraints: Constraints) -> np.ndarray:
    """With BDeu on integer codes, and otherwise BIC. It takes no knowledge."""
    score = "local_score_BDeu" if data.dtype.kind == "i" else "local_score_BIC"
    return from_causallearn(ges(data, score)["G"].graph)


def run_lingam(data: np.ndarray, constraints: Constraints) -> np.ndarray:
    """Its knowledge is of paths, so it is told only of pairs whose order is settled."""
    settled = ~constraints.allowed & constraints.allowed.T
    known = np.where(constraints.required, 1, np.where(settled, 0, -1))
    model = DirectLiNGAM(prior_knowledge=known.T if settled.any() else None).fit(data)
    return model.adjacency_matrix_.T != 0


def _suited(method: Callable[[np.ndarray, Constraints], np.ndarray], discrete: bool) -> Peer:
    def peer(blocks: Sequence[Block], constraints: Constraints) -> np.ndarray:
        coded = discrete and is_discrete(blocks)
        parts = [b.codes[:, None] if coded and b.codes is not None else b.values for b in blocks]
        return on_columns(method, parts, constraints)

    return peer


def variance_sorted(blocks: Sequence[Block], constraints: Constraints) -> np.ndarray:
    """Regress each column on those of smaller variance, by the adaptive lasso.

    It uses no causal reasoning: a method that does not beat it may only be reading the units.
    """

    def run(data: np.ndarray, allowed: Constraints) -> np.ndarray:
        order, graph = np.argsort(data.var(axis=0), kind="stable"), np.zeros_like(allowed.allowed)
        data = data - data.mean(axis=0)
        for rank, effect in enumerate(order):
            causes = order[:rank][allowed.allowed[order[:rank], effect]]
            if len(causes):
                inputs, target = data[:, causes], data[:, effect] / data[:, effect].std()
                scaled = inputs * np.abs(np.linalg.lstsq(inputs, target)[0])
                graph[causes, effect] = LassoLarsIC("bic").fit(scaled, target).coef_ != 0
        return graph

    return on_columns(run, [block.raw for block in blocks], constraints)


def empty_graph(blocks: Sequence[Block], constraints: Constraints) -> np.ndarray:
    return np.zeros_like(constraints.allowed)


PEERS: dict[str, Peer] = {
    "PC": _suited(run_pc, discrete=True),
    "GES": _suited(run_ges, discrete=True),
    "DirectLiNGAM": _suited(run_lingam, discrete=False),
}
FLOORS: dict[str, Peer] = {"empty graph": empty_graph, "variance-sorted": variance_sorted}


def fit_peer(
    name: str, table: EncodedTable, constraints: Constraints
) -> tuple[np.ndarray, np.ndarray]:
    """The graph over `table.names`, twice: it is its own partial graph."""
    graph = (PEERS | FLOORS)[name](table.blocks, constraints)
    if name in PEERS:  # none of them takes every kind of knowledge, so it is also enforced here
        unjoined = constraints.linked & ~graph & ~graph.T
        graph = (graph | unjoined) & constraints.allowed | constraints.required
    graph = table.in_user_order(graph)
    return graph, graph


def terms_of(name: str, table: EncodedTable, has_knowledge: bool) -> str:
    """A note on the test or score that a peer is given."""
    if name in FLOORS:
        return "floor"
    note = {"PC": ("Fisher's z", "chi-square"), "GES": ("BIC", "BDeu")}.get(name, ("", ""))
    unaware = ", knowledge applied afterwards" if has_knowledge and name == "GES" else ""
    return note[is_discrete(table.blocks)] + unaware
