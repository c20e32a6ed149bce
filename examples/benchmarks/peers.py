"""The fast peers, Andrey's searches and FLOP, each under every setting that suits a table.

A name spells out its settings, since the store knows a peer by it.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module

import andrey
import cases
import older
import readings
from scipy.stats import kurtosis


@dataclass(frozen=True)
class Peer:
    """`method` maps a `Case` to a dict with its "graph", within `limit` CPU seconds."""

    package: str
    method: Callable
    limit: float = 60


def on_matrix(search, reading):
    def method(case):
        matrix = readings.Matrix(case, reading)
        start = time.process_time()
        return _by_node(matrix, search(matrix), time.process_time() - start)

    return method


def _by_node(matrix, graph, seconds):
    votes = matrix.by_node(graph != 0)
    return {"graph": (votes > 0) & (votes >= votes.T), "seconds": seconds}


def from_andrey(function, reading, **options):
    def search(matrix):
        types = {"categorical": matrix.categorical} if reading is readings.typed else {}
        marks = function(matrix.values, **options, **types).structure.to_numpy()
        return (marks != 0) & (marks <= marks.T)  # a tail is 1 and a head 2

    return Peer("andrey-core", on_matrix(search, reading))


def from_flop(reading, penalty, restarts=50):
    def method(case):
        x = (matrix := readings.Matrix(case, reading)).values
        standard = (x - x.mean(0)) / x.std(0)
        found = older.call("flopsearch", "flop", standard, float(penalty), restarts=restarts)
        return _by_node(matrix, *found)

    return Peer("flopsearch", method)


SEARCHES = {"GES": andrey.ges, "BOSS": andrey.boss, "tabu": andrey.tabu}
SEARCHES["tabu-50"] = partial(andrey.tabu, tabu_length=50)


def linear(reading, note=""):
    """Each library's default level or penalty, and stricter ones."""
    peers = {f"PC {a}": from_andrey(andrey.pc, reading, alpha=a) for a in (0.05, 0.01)}
    for penalty in 1, 2, 4:
        options = {"score_func": "local_score_BIC_from_cov", "lambda_value": penalty}
        for name, search in SEARCHES.items():
            peers[f"{name} λ{penalty}"] = from_andrey(search, reading, **options)
        peers[f"FLOP λ{penalty}"] = from_flop(reading, penalty)
    if reading is not readings.normal_scores:  # which would hide the shapes that it relies on
        peers["DirectLiNGAM"] = from_andrey(andrey.direct_lingam, reading)
    return {name + note: peer for name, peer in peers.items()}


def discrete():
    peer = partial(from_andrey, reading=readings.binned)
    peers = {f"PC χ² {a}": peer(andrey.pc, indep_test="chisq", alpha=a) for a in (0.05, 0.01)}
    for name, search in SEARCHES.items():
        peers[f"{name} BDeu"] = peer(search, score_func="local_score_BDeu")
        peers[f"{name} BIC"] = peer(search, score_func="local_score_BIC_categorical")
    return peers


def mixed():
    peer, peers = partial(from_andrey, reading=readings.typed), {}
    for label, model in ("DG", "degen_gauss"), ("CG", "cond_gauss"):
        peers[f"PC {label}"] = peer(andrey.pc, indep_test=model)
        for name in "GES", "BOSS":
            peers[f"{name} {label}"] = peer(SEARCHES[name], score_func=f"local_score_{model}")
    return peers


SUITES = {
    "linear": linear(readings.numbers),
    "ranks": linear(readings.normal_scores, " ranks"),
    "discrete": discrete(),
    "mixed": mixed(),
}
PEERS = {name: peer for suite in SUITES.values() for name, peer in suite.items()}
# An excess kurtosis beyond this makes normal scores worth trying.
HEAVY_TAILS = 2


@cache
def suites_for(key):
    columns = [column.dropna() for _, column in cases.load(key).data.items()]
    numeric = [column for column in columns if not readings.is_categorical(column)]
    if not numeric:
        return {"discrete"}
    heavy = any(kurtosis(readings.numbers(column)).max() > HEAVY_TAILS for column in numeric)
    some_labels = len(numeric) < len(columns)
    return {"linear", *["ranks"] * heavy, *["discrete", "mixed"] * some_labels}


def suited(keys):
    """The peers to try on all of `keys`: those that suit any."""
    wanted = set().union(*map(suites_for, keys))
    return {
        name: peer for label in SUITES if label in wanted for name, peer in SUITES[label].items()
    }


@cache
def warm_up():
    """Andrey imports each method on first use, and torch on a large table: no timing should."""
    import_module("torch")
    case = cases.load(("mixed", 4, 3, 200, 0))
    for peer in PEERS.values():
        if peer.package == "andrey-core":
            peer.method(case)
