"""The methods that are not ours. Each takes a `Case` and returns a dict with its "graph"."""

import castle.algorithms
import numpy as np
import torch
from causallearn.search.ConstraintBased.PC import pc
from causallearn.search.FCMBased.lingam import DirectLiNGAM
from causallearn.search.ScoreBased.GES import ges


def from_causallearn(graph):
    return (graph != 0) & (graph.T != -1) | (graph == -1) & (graph.T == -1)


def gcastle(name):
    def run(case):
        torch.manual_seed(0)
        model = getattr(castle.algorithms, name)()
        model.learn(case.data.to_numpy(copy=True))
        result = {"graph": np.asarray(model.causal_matrix)}
        if name == "Notears":
            result["objective"] = notears_objective(case, model.weight_causal_matrix)
        return result

    return run


def notears_objective(case, weights):
    x, weights = case.data.to_numpy() - case.data.to_numpy().mean(0), np.asarray(weights)
    return 0.5 * ((x - x @ weights) ** 2).sum() / len(x) + 0.1 * np.abs(weights).sum()


def dagma(case):
    from dagma.linear import DagmaLinear

    return {"graph": DagmaLinear("l2").fit(case.data.to_numpy(copy=True), lambda1=0.02)}


def flop(case):
    from flopsearch import flop

    return {"graph": flop(np.ascontiguousarray(case.data), 2.0, restarts=50)}


PEERS = {
    "Notears": gcastle("Notears"),
    "NotearsNonlinear": gcastle("NotearsNonlinear"),
    "DAG_GNN": gcastle("DAG_GNN"),
    "PC": lambda c: {"graph": from_causallearn(pc(c.data.to_numpy(), show_progress=False).G.graph)},
    "GES": lambda c: {"graph": from_causallearn(ges(c.data.to_numpy())["G"].graph)},
    "DirectLiNGAM": lambda c: {"graph": DirectLiNGAM().fit(c.data.to_numpy()).adjacency_matrix_.T},
    "DAGMA": dagma,
    "FLOP": flop,
}
