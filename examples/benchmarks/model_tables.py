"""Tables on `fit_model` and `check_graph`."""

import time

import cases
import incidents
import networkx as nx
import numpy as np
import older
import pandas as pd
import simulations
from joblib import Memory
from pages import markdown, percent, share, table
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import cross_val_score

from castle_rit import NotearsRIT, check_graph, datasets, fit_model

SHAPES = [np.tanh, np.sin, np.abs, lambda x: x, lambda x: np.logaddexp(0, 2 * x)]


@Memory(cases.SCRATCH / "gcm", verbose=0).cache
def gcm(function, *arguments):
    return older.call("gcm_peer", function, *arguments)[0]


def edges_of(truth):
    return [(truth.index[i], truth.columns[j]) for i, j in np.argwhere(np.asarray(truth))]


def frame_of(edges):
    return pd.DataFrame(edges, columns=["cause", "effect"])


def timed(function, *arguments, **keywords):
    start = time.process_time()
    return function(*arguments, **keywords), time.process_time() - start


class World:
    """Eight nodes: curves, a product, and noises of several shapes. Half the roots are labels,
    which is as mixed as `gcm` can invert."""

    def __init__(self, seed):
        self.truth, rng = datasets.random_dag(8, 12, seed=seed), np.random.default_rng(seed)
        self.names, self.families = list(self.truth.columns), list(simulations.families(self.truth))
        self.labels = [j for j, parents in self.families if not len(parents)][::2]
        self.shapes, self.laws = rng.integers(len(SHAPES), size=(8, 8)), rng.integers(3, size=8)
        self.weights = rng.uniform(0.6, 1.4, (8, 8)) * rng.choice([-1, 1], (8, 8))
        self.has_product, self.rng = rng.random(8) < 0.3, rng

    def noise(self, n):
        laws = self.rng.normal(size=(8, n)), self.rng.uniform(-1.7, 1.7, (8, n))
        return np.choose(self.laws[:, None], [*laws, self.rng.exponential(size=(8, n)) - 1])

    def rows(self, noise, do=None):
        x = np.empty(noise.shape)
        for j, parents in self.families:
            x[j] = noise[j] * (0.5 if len(parents) else 1)
            x[j] += sum(self.weights[k, j] * SHAPES[self.shapes[k, j]](x[k]) for k in parents)
            if len(parents) > 1 and self.has_product[j]:
                x[j] += np.tanh(x[parents[0]]) * x[parents[1]]
            if j in self.labels:
                x[j] = np.digitize(x[j], [-0.5, 0.5]) - 1
            x[j] = (do or {}).get(self.names[j], x[j])
        frame = pd.DataFrame(x.T, columns=self.names)
        return frame.assign(**{self.names[j]: [f"level {v:g}" for v in x[j]] for j in self.labels})


def against_gcm_on(seed):
    world = World(seed)
    graph, data = nx.DiGraph(edges_of(world.truth)), world.rows(world.noise(1000))
    numbers = [name for name in data.select_dtypes("number") if name in graph]
    cause = max(numbers, key=lambda name: len(nx.descendants(graph, name)))
    do, noise, faults, blamed = {cause: data[cause].quantile(0.8)}, world.noise(200), [], []
    rows, true = world.rows(noise), world.rows(noise, do)
    target = max(numbers, key=lambda name: len(nx.ancestors(graph, name)))
    suspects = sorted({target, *nx.ancestors(graph, target)} & {*numbers})
    while len(faults) < 4:  # a fault of 5 deviations of one noise, which the target feels
        name, noise = world.rng.choice(suspects), world.noise(1)
        before = world.rows(noise)[target][0]
        noise[world.names.index(name)] = world.rng.choice([-5, 5])
        if abs((row := world.rows(noise))[target][0] - before) > data[target].std():
            faults.append(row), blamed.append(name)
    model, fitting = timed(fit_model, frame_of(graph.edges), data)
    firsts, explaining = timed(lambda: [model.root_causes(r, target)["concept"][0] for r in faults])
    lists = [frame.to_dict("list") for frame in (data, rows, *faults)]
    asked = [(row, target) for row in lists[2:]]
    theirs = gcm("answers", list(graph.edges), *lists[:2], do, asked)
    moved = sorted(nx.descendants(graph, cause))
    for other, named, *seconds in (
        (model.counterfactual(rows, do), firsts, fitting, explaining),
        theirs,
    ):
        error = (abs(pd.DataFrame(other)[moved] - true[moved]) / data[moved].std()).mean(axis=None)
        yield error, np.not_equal(named, blamed).sum(), *seconds


@table
def against_gcm(full):
    count = 30 if full else 10
    fit_model(NotearsRIT(n_jobs=1), datasets.simulate_mixed("chain", 300)[0])  # loads the code
    sums = np.sum([list(against_gcm_on(seed)) for seed in range(count)], axis=0)
    rows = [
        [name, f"{error / count:.3f}", f"{missed:.0f} of {4 * count}"]
        + [f"{fitting / count:.3f}", f"{explaining / count / 4:.3f}"]
        for name, (error, missed, fitting, explaining) in zip(["ours", "`dowhy.gcm`"], sums)
    ]
    header = ["model", "counterfactual error", "causes missed", "s to fit", "s to explain a row"]
    return markdown(header, rows)


@table
def root_causes(full):
    rows = []
    for name, systems in incidents.SETS.items():
        ranks = []
        for normal, graph, cases_, target in systems():
            model, deviations = fit_model(graph, normal), normal.std()
            for own, causes in cases_:
                scores = [
                    abs(own - normal.mean()).mean() / (deviations + floor * abs(normal.mean()))
                    for floor in (0, 0.05)
                ]
                orders = [model.root_causes(own, target)["concept"]]
                orders += [score.sort_values(ascending=False).index for score in scores]
                ranks.append([np.argmax(order.isin(causes)) for order in orders])
        firsts, three = np.equal(ranks, 0).sum(axis=0), np.less(ranks, 3).sum(axis=0)[0]
        ours = share(firsts[0], len(ranks)), percent(three, len(ranks))
        rows.append([name, *ours, *(percent(first, len(ranks)) for first in firsts[1:])])
    header = ["incidents", "we rank the cause first", "in the first three", "the largest z-score"]
    return markdown([*header, "with a floor of 5% of the level"], rows)


@table
def tunnel_means(full):
    normal, edges, experiments = incidents.tunnel_experiments()
    (learner := NotearsRIT(n_jobs=1)).learn(normal)
    centred, sensors = normal - normal.mean(), sorted({*edges["effect"]})
    true = pd.DataFrame(0.0, normal.columns, normal.columns)
    for effect, causes in edges.groupby("effect")["cause"]:
        true.loc[causes, effect] = np.linalg.lstsq(centred[causes], centred[effect])[0]

    def by_model(graph):
        model = fit_model(graph, normal)
        return lambda doses: model.sample(20 * len(doses), {doses.name: np.tile(doses, 20)}).mean()

    def by_slopes(slopes):
        frame = pd.DataFrame(np.asarray(slopes), normal.columns, normal.columns)
        return lambda doses: (
            normal.mean() + frame.loc[doses.name] * (doses - normal[doses.name].mean()).mean()
        )

    methods = {
        "`sample`, with the true graph": by_model(edges),
        "`sample`, with the learnt graph": by_model(learner.result),
        "lines in the true graph": by_slopes(true),
        "`total_effects`": by_slopes(learner.result.total_effects),
        "a line in the one cause": by_slopes(normal.cov().div(normal.var(), axis=0)),
    }
    own = [(rows, cause) for rows, cause in experiments if cause not in sensors]
    errors = {
        name: [
            (abs(predict(rows[cause]) - rows.mean()) / normal.std())[sensors] for rows, cause in own
        ]
        for name, predict in methods.items()
    }
    return markdown(
        ["prediction", "mean error"], [[k, f"{np.mean(v):.3f}"] for k, v in errors.items()]
    )


def told_apart(real, drawn):
    """The AUROC of a boosted classifier, cross-validated. Chance is 0.5."""
    both = pd.concat([real, pd.DataFrame(drawn)[real.columns]], ignore_index=True)
    both = both.astype(dict.fromkeys(real.select_dtypes(exclude="number"), str))
    judge, is_real = HistGradientBoostingClassifier(max_iter=50), both.index < len(real)
    return cross_val_score(judge, pd.get_dummies(both), is_real, scoring="roc_auc").mean()


@table
def realism(full):
    rows = []
    tables = [(key[1], cases.load(key).data.dropna()) for key in cases.ordered_keys()]
    tables = [(name, data) for name, data in tables if len(data) >= 1000]
    for name, data in tables[:: 1 if full else len(tables) // 10][: None if full else 10]:
        data = data.sample(min(len(data), 3000), random_state=0)
        data = data.astype(dict.fromkeys(data.select_dtypes(exclude="number"), str))
        train, test = data[::2], data[1::2]
        (learner := NotearsRIT(n_jobs=1)).learn(train)
        ours = fit_model(learner.result, train).sample(len(test))
        edges = learner.result.edges[["cause", "effect"]].to_numpy().tolist()
        train, test = train[ours.columns], test[ours.columns]
        theirs = gcm("samples", edges, train.to_dict("list"), len(test))
        rounded = pd.DataFrame(theirs)
        for column in train.select_dtypes("number"):
            digits = [k for k in range(7) if np.allclose(train[column].round(k), train[column], 0)]
            rounded[column] = rounded[column].round(digits[0] if digits else 15)
        rows.append([name, *(told_apart(test, drawn) for drawn in (ours, theirs, rounded))])
    rows.append(["mean", *np.mean([row[1:] for row in rows], axis=0)])
    return markdown(["table", "ours", "`dowhy.gcm`", "its samples, rounded as the data is"], rows)


def with_moved_edges(edges, nodes, rng):
    graph = nx.DiGraph(edges)
    graph.add_nodes_from(nodes)
    graph.remove_edges_from(rng.permutation(edges)[: len(edges) // 5].tolist())
    while graph.size() < len(edges):
        a, b = rng.choice(nodes, 2, replace=False).tolist()
        if (a, b) not in edges and not nx.has_path(graph, b, a):
            graph.add_edge(a, b)
    return graph


@table
def graph_checks(full):
    rows, count = [], 400 if full else 100
    for kind in "gauss", "exponential", "cosine", "mixed", "categorical":
        rejected = np.zeros(2, int)
        for seed in range(count):
            data, truth = simulations.any_model(
                kind, datasets.random_dag(10, 15, seed=seed), 1000, seed
            )
            edges = edges_of(truth)
            moved = with_moved_edges(edges, list(data), np.random.default_rng(seed))
            rejected += [check_graph(graph, data).rejected for graph in (frame_of(edges), moved)]
        rows.append([kind, *(percent(own, count) for own in rejected)])
    return markdown(["data", "true graphs rejected", "with a fifth of the edges moved"], rows)


@table
def sampling_speed(full):
    graph, rows = datasets.random_dag(20, 30), []
    for kind in "uniform", "cosine", "mixed":
        data, truth = simulations.any_model(kind, graph, 2000, 0)
        model, start = fit_model(frame_of(edges_of(truth)), data), time.perf_counter()
        seconds = timed(model.sample, 10**6)[1]
        rows.append([kind, seconds, time.perf_counter() - start])
    return markdown(["a million rows of 20 columns", "CPU s", "s by the clock"], rows)
