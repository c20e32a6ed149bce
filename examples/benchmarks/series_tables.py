"""The table of real time series. Each method runs in turn, so it needs an idle machine."""

import time

import cases
import numpy as np
import pandas as pd
from causallearn.search.FCMBased.lingam import VARLiNGAM
from ours import ONE_THREAD, warm_up
from pages import markdown, table
from sklearn.metrics import f1_score, roc_auc_score

from castle_rit import NotearsRIT

# The peers look this far back.
LAGS = 3


def ours(case):
    """Each method gives its graph over all lags, and a score that ranks every ordered pair."""
    model = NotearsRIT(**case.keywords, **ONE_THREAD)
    model.learn(case.data)
    graph = pd.DataFrame(np.array(model.causal_matrix) != 0, case.nodes, case.nodes)
    chances = pd.DataFrame(np.array(model.result.probability_matrix), case.nodes, case.nodes)
    for edge in model.result.lagged_edges.itertuples():
        ends = edge.cause, edge.effect
        graph.loc[ends], chances.loc[ends] = True, max(chances.loc[ends], edge.probability)
    return graph.to_numpy(), chances.to_numpy()


def var_lingam(prune):
    def method(case):
        model, values = VARLiNGAM(LAGS, None, prune, random_state=0), case.variables.to_numpy()
        model.fit(values / values.std(axis=0))
        sizes = abs(np.array(model.adjacency_matrices_)).max(axis=0).T
        return sizes > 0.1, sizes

    return method


def pcmci_plus(case):
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.parcorr import ParCorr
    from tigramite.pcmci import PCMCI

    search = PCMCI(DataFrame(case.variables.to_numpy()), ParCorr())
    found = search.run_pcmciplus(tau_max=LAGS, pc_alpha=0.01)
    links = (found["graph"] != "") & (found["graph"] != "<--")
    return links.any(axis=2), (abs(found["val_matrix"]) + links).max(axis=2)


METHODS = {
    "`NotearsRIT`": ours,
    "PCMCI+": pcmci_plus,
    "VAR-LiNGAM, pruned": var_lingam(True),
    "VAR-LiNGAM": var_lingam(False),
}


@table
def real_series(full):
    rows = []
    warm_up()
    for name in cases.SERIES:
        case = cases.load(("real series", name))
        pairs = ~np.eye(len(case.truth), dtype=bool)
        for label, method in METHODS.items():
            start = time.process_time()
            (graph, scores), truth = (matrix[pairs] for matrix in method(case)), case.truth[pairs]
            sizes = f"{(graph & truth).sum()} of {truth.sum()}", (graph & ~truth).sum()
            quality = f1_score(truth, graph), roc_auc_score(truth, scores)
            rows.append([name, label, *sizes, *quality, time.process_time() - start])
    return markdown(["series", "method", "true edges found", "false", "F1", "AUROC", "CPU s"], rows)
