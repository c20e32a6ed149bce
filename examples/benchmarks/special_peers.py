"""The peers for hidden causes, gaps, time series and experiments."""

import andrey
import numpy as np
from causallearn.search.ConstraintBased.PC import pc
from causallearn.search.FCMBased.lingam import VARLiNGAM
from peers import Peer

# The series have lags up to this, which the peers are told and we are not.
LAGS = 2
LIMIT = 600


def marked(marks):
    """From Andrey's marks, where a tail is 1, a head 2 and a circle 3. Two heads are no edge."""
    heads = marks == 2
    return (marks != 0) & ~heads, heads & heads.T


def for_hidden_causes(search, **options):
    def method(case):
        graph, both = marked(search(case.data.to_numpy(), **options).structure.to_numpy())
        arrows, found = graph & ~graph.T, sum(int(both[i, j]) for i, j in case.confounded)
        return {
            "graph": graph,
            "reports": int(both.sum()) // 2,
            "found": found,
            "directed": sum(int(arrows[i, j] | arrows[j, i]) for i, j in case.confounded),
        }

    return Peer("andrey-core", method, LIMIT)


def missing_value_pc(alpha):
    def method(case):
        x = case.data.to_numpy()
        marks = pc(x, alpha, "mv_fisherz", mvpc=True, show_progress=False).G.graph
        return {"graph": (marks != 0) & (marks <= marks.T)}

    return Peer("causal-learn", method, LIMIT)


def with_lags(case, links):
    """`links` is (cause, effect, lag)."""
    names = case.nodes
    found = {(names[i], names[j], int(lag) + 1) for i, j, lag in np.argwhere(links[..., 1:])}
    return {"graph": links[..., 0], "lagged_errors": len(found ^ case.lagged)}


def pcmci_plus(alpha):
    def method(case):
        from tigramite.data_processing import DataFrame
        from tigramite.independence_tests.parcorr import ParCorr
        from tigramite.pcmci import PCMCI

        search = PCMCI(DataFrame(case.variables.to_numpy()), ParCorr())
        marks = search.run_pcmciplus(tau_max=LAGS, pc_alpha=alpha)["graph"]
        return with_lags(case, (marks != "") & (marks != "<--"))

    return Peer("tigramite", method, LIMIT)


def var_lingam(threshold):
    def method(case):
        model = VARLiNGAM(LAGS, criterion=None, prune=True, random_state=0)
        model.fit(case.variables.to_numpy())
        return with_lags(case, threshold < abs(np.array(model.adjacency_matrices_)).T)

    return Peer("causal-learn", method, LIMIT)


def gies(penalty, logs=False):
    def method(case):
        targets = case.keywords["interventions"]
        conditions = case.data[case.keywords["environment"]]
        acted = np.array([[node in targets[c] for node in case.nodes] for c in conditions])
        x = case.variables.to_numpy(float)
        x = np.log(x - x.min(axis=0) + 1) if logs else x
        return {
            "graph": marked(andrey.gies(x, acted, lambda_value=penalty).structure.to_numpy())[0]
        }

    return Peer("andrey-core", method, LIMIT)


HIDDEN = {f"FCI {a}": for_hidden_causes(andrey.fci, alpha=a) for a in (0.05, 0.01)}
HIDDEN["RCD"] = for_hidden_causes(andrey.rcd)
GAPS = {f"missing-value PC {a}": missing_value_pc(a) for a in (0.05, 0.01)}
PCMCI = {f"PCMCI+ {a}": pcmci_plus(a) for a in (0.01, 0.001)}
VAR_LINGAM = {f"VAR-LiNGAM over {t}": var_lingam(t) for t in (0, 0.1)}
PENALTIES = [2**power for power in range(8)]
GIES = {f"GIES λ{p}": gies(p) for p in PENALTIES}
GIES_ON_LOGS = {f"GIES λ{p} logs": gies(p, logs=True) for p in PENALTIES}
