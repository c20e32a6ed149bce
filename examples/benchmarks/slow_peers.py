"""The peers that take hours in all: gCastle's learners, causal-learn's and DAGMA."""

import castle.algorithms
import numpy as np
import readings
import torch
from causallearn.search.ConstraintBased.PC import pc
from causallearn.search.FCMBased.lingam import DirectLiNGAM
from causallearn.search.ScoreBased.GES import ges
from peers import Peer
from scoring import notears_objective

HOUR = 3600


def gcastle(name, limit=HOUR):
    def method(case):
        torch.manual_seed(0)
        model = getattr(castle.algorithms, name)()
        model.learn(case.data.to_numpy(copy=True))
        result = {"graph": np.asarray(model.causal_matrix)}
        if name == "Notears":
            result["objective"] = notears_objective(case, model.weight_causal_matrix)
        return result

    return Peer("gcastle", method, limit)


def dagma(case):
    from dagma.linear import DagmaLinear

    return {"graph": DagmaLinear("l2").fit(case.data.to_numpy(copy=True), lambda1=0.02)}


def causal_learn(name, reading=readings.numbers, limit=HOUR):
    def search(x):
        if name == "DirectLiNGAM":
            return DirectLiNGAM().fit(x).adjacency_matrix_.T != 0
        coded = reading is readings.binned
        if name == "PC":
            marks = pc(x, indep_test="chisq" if coded else "fisherz", show_progress=False).G.graph
        else:
            marks = ges(x, "local_score_BDeu" if coded else "local_score_BIC")["G"].graph
        return (marks != 0) & (marks <= marks.T)  # a tail is -1 and a head 1

    def method(case):
        matrix = readings.Matrix(case, reading)
        return {"graph": matrix.by_node(search(matrix.values))}

    return Peer("causal-learn", method, limit)


READINGS = {
    "one-hot": readings.one_hot,
    "codes as numbers": readings.numbers,
    "binned": readings.binned,
}
ON_MIXED = {
    f"{name}, {label}": causal_learn(name, reading)
    for name in ("PC", "GES", "DirectLiNGAM")
    for label, reading in READINGS.items()
    if (name, label) != ("DirectLiNGAM", "binned")
}
SLOW_PEERS = ON_MIXED | {
    "Notears": gcastle("Notears"),
    "Notears, with a limit": gcastle("Notears", 240),
    "NotearsNonlinear": gcastle("NotearsNonlinear"),
    "DAG_GNN": gcastle("DAG_GNN"),
    "PC": causal_learn("PC", limit=45),
    "GES": causal_learn("GES", limit=45),
    "DirectLiNGAM": causal_learn("DirectLiNGAM"),
    "DAGMA": Peer("dagma", dagma, HOUR),
}
