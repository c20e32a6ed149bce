"""Tables of beliefs, of what to settle next, and of tables with more columns than rows."""

import time
from functools import cache
from itertools import combinations, product

import cases
import numpy as np
from chances import judged_edges
from joblib import Memory
from ours import ONE_THREAD
from pages import markdown, share, table

from castle_rit import (
    Knowledge,
    NotearsRIT,
    beliefs_from_language_model,
    beliefs_from_names,
    datasets,
)

LANGUAGE_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"


def learnt(data, knowledge=None):
    model = NotearsRIT(priori_knowledge=knowledge, **ONE_THREAD)
    model.learn(data)
    return model


def faults(model, truth):
    """SHD; edges that point the wrong way; and those of them called decided or believed."""
    graph, edges = np.asarray(model.causal_matrix) != 0, model.result.edges
    at = model.result.nodes.index
    wrong = [row.direction for row in edges.itertuples() if truth[at(row.effect), at(row.cause)]]
    shd = np.triu((graph != truth) | (graph != truth).T).sum()
    return shd, len(wrong), wrong.count("decided"), wrong.count("believed")


def guessed(case, right, seed):
    """A belief of 0.8 in each pair. A true edge's is right with the chance `right`."""
    rng, beliefs = np.random.default_rng(seed), {}
    for (i, a), (j, b) in combinations(enumerate(case.nodes), 2):
        forward = right if case.truth[i, j] else 1 - right if case.truth[j, i] else 0.5
        beliefs[(a, b) if rng.random() < forward else (b, a)] = 0.8
    return beliefs


@table
def beliefs(full):
    def random(kind):
        return [
            ("any", kind, d, d * k // 2, 1000, s)
            for d, k, s in product((10, 20), (2, 3), range(15))
        ]

    named = [
        key
        for kind in ("gaussian", "linear", "nonlinear")
        for key in cases.on_networks(kind, 2, names=["barley", "hailfinder"])
    ]
    rows = []
    for label, keys, right in [
        ("linear Gaussian, 80% right", random("unequal"), 0.8),
        ("the same with equal noises", random("gauss"), 0.8),
        ("linear Gaussian, random", random("unequal"), 0.5),
        ("mixed, random", random("mixed")[::3], 0.5),
        ("barley and hailfinder, their names", named, None),
    ]:
        found = []
        for seed, case in enumerate(map(cases.load, keys)):
            own = guessed(case, right, seed) if right else beliefs_from_names(case.data)
            both = None, Knowledge(beliefs=own)
            found.append([faults(learnt(case.data, known), case.truth) for known in both])
        rows.append([label, len(keys), *(f"{a} to {b}" for a, b in np.sum(found, axis=0).T)])
    header = ["data and beliefs", "graphs", "SHD", "wrong directions", "decided", "believed"]
    return markdown(header, rows)


def answered(case, pair):
    i, j = map(case.nodes.index, pair)
    if case.truth[i, j] or case.truth[j, i]:
        return Knowledge([pair if case.truth[i, j] else pair[::-1]])
    return Knowledge(unlinked=[pair])


def tried(case, name):
    """An experiment shows which way each of a concept's true edges points."""
    edges = [(case.nodes[i], case.nodes[j]) for i, j in np.argwhere(case.truth)]
    return Knowledge(forbidden=[edge[::-1] for edge in edges if name in edge])


def steps_to_halve(case, by_experiment, among):
    """Until half of the wrong directions are gone. Given `among`, the order is random among the
    edges of those kinds, or their ends."""
    rng = np.random.default_rng(0)
    knowledge, done, model = Knowledge(), [], learnt(case.data)
    goal = faults(model, case.truth)[1] / 2
    while faults(model, case.truth)[1] > goal:
        result = model.result
        if among:
            pairs = result.edges.query("direction in @among")[["cause", "effect"]].to_numpy()
            choices = rng.permutation(np.unique(pairs) if by_experiment else pairs).tolist()
        elif by_experiment:
            choices = result.experiments()["concept"].tolist()
        else:
            choices = result.questions()[["one", "other"]].to_numpy().tolist()
        if not (choices := [choice for choice in choices if choice not in done]):
            break
        done.append(choices[0])
        knowledge |= tried(case, done[-1]) if by_experiment else answered(case, tuple(done[-1]))
        model = learnt(case.data, knowledge)
    return len(done), faults(model, case.truth)[1] <= goal


@table
def settling(full):
    keys = [("any", "unequal", d, d, 1000, seed) for d in (12, 24) for seed in range(10)]
    orders = {"in its order": [], "random: any edge": ["decided", "undecided"]}
    orders |= {"random: an undecided edge": ["undecided"]}
    rows = []
    for label, by_experiment in ("`questions`", False), ("`experiments`", True):
        sums = (
            np.sum([steps_to_halve(cases.load(key), by_experiment, among) for key in keys], axis=0)
            for among in orders.values()
        )
        rows.append([label, *(f"{steps} ({done} of {len(keys)})" for steps, done in sums)])
    return markdown(["steps (graphs that reach the goal)", *orders], rows)


@table
def wide_noise(full):
    rows = []
    for (n, d), law in product([(20, 100), (30, 200), (60, 300)], ["normal", "exponential"]):
        counts = []
        for seed in range(10, 15):
            x = getattr(np.random.default_rng(seed), law)(size=(n, d))
            edges = learnt(x).result.edges
            x[:, 5:10] = x[:, :5] + 0.35 * x[:, 5:10]
            graph = np.asarray(learnt(x).causal_matrix)
            strong = np.trace((graph + graph.T)[:5, 5:10])
            counts.append([len(edges), sum(edges["direction"] == "decided"), strong])
        edges, decided, strong = np.array(counts, dtype=int).T
        rows.append([f"{n} x {d}", law, f"{edges.mean():.1f}", edges.max(), decided.sum()])
        rows[-1].append(f"{strong.sum()} of 25")
    return markdown(["table", "noise", "edges", "most", "decided", "strong edges found"], rows)


@table
def advice_speed(full):
    def seconds(work, *arguments):
        start = time.process_time()
        work(*arguments)
        return time.process_time() - start

    rows = []
    names = [f"{word} {k}" for k in range(25) for word in ("age", "dose", "income", "deaths")]
    for d in 10, 100:
        graph = datasets.random_dag(d, 3 * d // 2, seed=0)
        data = datasets.simulate_linear(graph, 1000, 0, noise="gauss")[0].set_axis(
            names[:d], axis=1
        )
        result = learnt(data).result
        works = [
            (learnt, data),
            (lambda data: learnt(data, Knowledge(beliefs=beliefs_from_names(data))), data),
            (result.sample_graphs, 1000),
            (result.questions,),
            (result.experiments,),
        ]
        rows.append([d, *(f"{min(seconds(*work) for _ in range(5)):.3f}" for work in works)])
    header = ["concepts", "`learn`", "with names", "1,000 graphs", "`questions`", "`experiments`"]
    return markdown(header, rows)


@cache
def _generator():
    from transformers import pipeline

    return pipeline("text-generation", LANGUAGE_MODEL, dtype="float32")


@Memory(cases.SCRATCH / "replies" / LANGUAGE_MODEL, verbose=0).cache
def ask(prompt):
    chat = [{"role": "user", "content": prompt}]
    reply = _generator()(chat, max_new_tokens=40, do_sample=False)
    return reply[0]["generated_text"][-1]["content"]


@table
def slow_language_model(full):
    """The first ten ordered tables of at most five columns."""
    small = [key for key in cases.ordered_keys() if cases.load(key).data.shape[1] <= 5][:10]
    failed, right, edges = 0, [], []
    for case in map(cases.load, small):
        try:
            own = beliefs_from_language_model(ask, case.data)
        except ValueError:
            own, failed = {}, failed + 1
        cells = [tuple(map(case.nodes.index, pair)) for pair in own]
        right += [case.truth[cell] for cell in cells if (case.truth | case.truth.T)[cell]]
        edges += [[a[1], b[1]] for a, b in zip(judged_edges(case), judged_edges(case, own))]
    cells = [share(sum(found), len(found)) for found in (right, *zip(*edges))]
    header = ["tables with no usable reply", "beliefs right", "arrows right: data", "with beliefs"]
    return markdown(header, [[f"{failed} of {len(small)}", *cells]])
