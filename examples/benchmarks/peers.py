"""The methods that are not ours. Each takes a `Case` and returns a dict with its "graph"."""

import castle.algorithms
import numpy as np
import torch
from causallearn.search.ConstraintBased.PC import pc
from causallearn.search.FCMBased.lingam import DirectLiNGAM
from causallearn.search.ScoreBased.GES import ges

from castle_rit.analysis import peers
from castle_rit.analysis.peers import from_causallearn
from castle_rit.inputs.table import read_table
from castle_rit.values.knowledge import Constraints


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


def on_encoding(run, encode):
    """A peer on a mixed table, with each concept encoded by `encode`."""

    def method(case):
        table = read_table(case.data)
        parts, free = [encode(block) for block in table.blocks], Constraints.none(len(table.blocks))
        return {"graph": table.in_user_order(peers.on_columns(run, parts, free))}

    return method


def level_codes(block):
    """Integer columns: a categorical block's levels, or a numeric one's thirds."""
    if block.codes is not None:
        return block.codes[:, None]
    thirds = np.quantile(block.values, [1 / 3, 2 / 3])
    return np.unique(np.digitize(block.values[:, 0], thirds), return_inverse=True)[1][:, None]


ENCODINGS = {
    "one-hot": lambda block: block.values,
    "codes as numbers": lambda block: (
        block.values if block.codes is None else 1.0 * level_codes(block)
    ),
    "binned": level_codes,
}
ON_MIXED = {
    f"{name}, {encoding}": on_encoding(run, encode)
    for name, run in {
        "PC": peers.run_pc,
        "GES": peers.run_ges,
        "DirectLiNGAM": peers.run_lingam,
    }.items()
    for encoding, encode in ENCODINGS.items()
    if (name, encoding) != ("DirectLiNGAM", "binned")
}
PEERS = ON_MIXED | {
    "empty graph": lambda case: {"graph": np.zeros(case.truth.shape)},
    "Notears": gcastle("Notears"),
    "Notears, with a limit": gcastle("Notears"),
    "NotearsNonlinear": gcastle("NotearsNonlinear"),
    "DAG_GNN": gcastle("DAG_GNN"),
    "PC": lambda c: {"graph": from_causallearn(pc(c.data.to_numpy(), show_progress=False).G.graph)},
    "GES": lambda c: {"graph": from_causallearn(ges(c.data.to_numpy())["G"].graph)},
    "DirectLiNGAM": lambda c: {"graph": DirectLiNGAM().fit(c.data.to_numpy()).adjacency_matrix_.T},
    "DAGMA": dagma,
    "FLOP": flop,
}
