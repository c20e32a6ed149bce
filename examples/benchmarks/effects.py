"""Tables for `estimate_effect` on simulations, and the times of a result's answers."""

import tempfile
import time
from pathlib import Path

import cases
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import statsmodels.api as sm
from ours import ONE_THREAD
from pages import markdown, percent, table
from records import measure
from studies import STUDIES

from castle_rit import Knowledge, NotearsRIT, estimate_effect

CONFOUNDERS = [f"c{j}" for j in range(12)]
TIERS = [CONFOUNDERS, ["cause"], ["mediator"], ["effect"], ["collider"]]
# Along the direct edge, and through the mediator.
TRUE_EFFECT = 0.5 + 0.7 * 0.6
TRIALS = 100
QUESTION_SEEDS = 200


def study(kind, seed, n=1000):
    """Each confounder is too weak for an edge of its own, and they all push the same way."""
    rng = np.random.default_rng(seed)
    c, noise = rng.uniform(-1.7, 1.7, (n, len(CONFOUNDERS))), rng.uniform(-1.7, 1.7, (4, n))
    shapes = np.where(np.arange(c.shape[1]) % 3 == 0, c**2 - 1, c) if kind == "curves" else c
    push, pull = (shapes @ rng.uniform(0.03, 0.2, c.shape[1]) for _ in range(2))
    cause = 1.0 * (2 * push > rng.logistic(size=n)) if kind == "yes/no cause" else push + noise[0]
    mediator = 0.7 * cause + noise[1]
    effect = 0.5 * cause + 0.6 * mediator + pull + noise[2]
    rest = {"cause": cause, "mediator": mediator, "effect": effect}
    data = pd.DataFrame(c, columns=CONFOUNDERS).assign(**rest, collider=cause + effect + noise[3])
    return data, shapes


def interval(data, held):
    fit = sm.OLS(data["effect"].to_numpy(), sm.add_constant(np.column_stack([data["cause"], held])))
    return fit.fit(cov_type="HC1").conf_int()[1].tolist()


def intervals(kind):
    def method(case):
        found = []
        for seed in range(TRIALS):
            data, shapes = study(kind, seed)
            plain = NotearsRIT(**ONE_THREAD)
            told = NotearsRIT(priori_knowledge=Knowledge(tiers=TIERS), **ONE_THREAD)
            plain.learn(data)
            parents = plain.result.edges.query("effect == 'cause' and cause != 'effect'")["cause"]
            found.append([
                interval(data, shapes),
                *(estimate_effect(m, data, "cause", "effect").interval for m in (told, plain)),
                interval(data, data[parents]),
            ])  # fmt: skip
        return {"intervals": found}

    method.__name__ = f"intervals, {kind}"
    return method


@table
def coverage(full):
    rows = []
    for kind in "lines", "curves", "yes/no cause":
        low, high = np.transpose(measure(intervals(kind), cases.SACHS)["intervals"])
        covered = ((low <= TRUE_EFFECT) & (high >= TRUE_EFFECT)).sum(axis=1)
        widths = np.median((high - low) / (high - low)[0], axis=1)
        rows.append([kind, *(f"{percent(n, TRIALS)} ({w:.2f})" for n, w in zip(covered, widths))])
    header = ["data", "the true graph", "`estimate_effect`, with tiers", "with no knowledge"]
    return markdown([*header, "the learnt parents"], rows)


def answers_to(name):
    def method(case):
        found = []
        for seed in range(QUESTION_SEEDS):
            study = STUDIES[name](seed)
            tiers = [..., ["t"], *[["m"]] * ("m" in study.data), ["y"]]
            learner = NotearsRIT(
                priori_knowledge=Knowledge(tiers=tiers), **study.rows, **ONE_THREAD
            )
            effect = estimate_effect(learner, study.data, "t", "y", **study.question)
            ends = (
                effect.interval
                if study.row is None
                else effect.table.iloc[study.row][["low", "high"]]
            )
            found.append((np.array([ends, study.right_interval()]) - study.truth).tolist())
        return {"intervals": found}

    method.__name__ = f"answers, {name}"
    return method


@table
def questions(full):
    rows = []
    for name in STUDIES:
        low, high = np.transpose(measure(answers_to(name), cases.SACHS)["intervals"])
        covered = [percent(n, QUESTION_SEEDS) for n in ((low <= 0) & (high >= 0)).sum(axis=1)]
        rows.append([name, *covered, np.median((high - low)[0] / (high - low)[1])])
    return markdown(["question", "we cover", "the right regression covers", "times as wide"], rows)


def answer_times(case):
    model = NotearsRIT(**ONE_THREAD)
    model.learn(case.data)
    result, times = model.result, {}
    outcome = result.edges["effect"].mode()[0]
    with tempfile.TemporaryDirectory() as folder:
        calls = {
            "pair": lambda: result.pair(*result.nodes[:2]),
            "drivers": lambda: result.drivers(outcome),
            "plot": lambda: result.plot().figure.canvas.draw(),
            "to_html": lambda: result.to_html(Path(folder, "graph.html")),
        }
        for name, call in calls.items():
            start = time.process_time()
            call()
            times[f"`{name}`"] = time.process_time() - start
    plt.close("all")
    return {"times": times}


@table
def answer_speed(full):
    times = measure(answer_times, ("random linear", 50, 100, 1000, 0))["times"]
    return markdown(list(times), [list(times.values())])
