"""The CD-NOTEARS authors' protocol on LUCAS and Asia, one difference from ours at a time."""

from dataclasses import dataclass, replace
from itertools import product

import cases
import numpy as np
import readings
import scoring
import torch
from pages import markdown, table
from papers import CATEGORICAL
from records import measure

from castle_rit.gradient.acyclicity import Acyclicity
from castle_rit.gradient.dual_ascent import Schedule
from castle_rit.gradient.mlp import MLP
from castle_rit.gradient.notears import solve
from castle_rit.gradient.problem import Problem

SEEDS = range(3)
GRID = list(product([0.0001], [0.001, 0.002, 0.01], [0.1, 0.2]))


@dataclass(frozen=True)
class Protocol:
    rows: int | None = 1000
    every_level: bool = False
    free_inside: bool = False
    h_tol: float = 1e-8
    rho_max: float = 1e16
    grid: tuple = ((0.001, 0.001, 0.2),)
    """Of (λ1, λ2, threshold). The best is reported."""
    by_column: bool = False
    """The paper's baseline: acyclicity on the columns, which are collapsed afterwards."""


DIFFERENCES = {
    "all the rows": {"rows": None},
    "a column for every level": {"every_level": True},
    "free weights inside a concept": {"free_inside": True},
    "`h_tol=1e-4`, `rho_max=1e8`": {"h_tol": 1e-4, "rho_max": 1e8},
    "the grid of λ1, λ2 and thresholds": {"grid": tuple(GRID)},
}


def block_means(case, protocol, lambda1, lambda2, seed):
    data = case.data.sample(protocol.rows or len(case.data), random_state=seed)
    reading = readings.every_level if protocol.every_level else readings.one_hot
    matrix = readings.Matrix(cases.Case(data, case.truth), reading)
    x, groups = matrix.values, matrix.membership.argmax(axis=1)
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    free = ~np.eye(len(groups), dtype=bool) if protocol.free_inside else groups[:, None] != groups
    problem = Problem(x, (), groups, free, Acyclicity(groups, "mean", np.zeros_like(case.truth)))
    model = MLP(x, (10, 1), True, lambda2, seed, torch.device("cpu"))
    schedule = Schedule(100, protocol.h_tol, protocol.rho_max)
    flat = Acyclicity(np.arange(len(groups)), "mean", np.zeros_like(free))
    posed = replace(problem, acyclicity=flat) if protocol.by_column else problem
    weights = solve(model, posed, lambda1, schedule, lambda stage: None).weights
    return problem.concept_weights(weights) * ~np.eye(len(case.truth), dtype=bool)


def under(protocol):
    def method(case):
        penalties, found = {setting[:2] for setting in protocol.grid}, []
        fits = {p: [block_means(case, protocol, *p, seed) for seed in SEEDS] for p in penalties}
        for *penalty, threshold in protocol.grid:
            scores = [scoring.metrics(w > threshold, case.truth) for w in fits[tuple(penalty)]]
            found.append([np.mean([s[name] for s in scores]) for name in ("shd", "nnz")])
        return {"best": min(found)}

    method.__name__ = repr(protocol)
    return method


@table
def cd_protocol(full):
    theirs = Protocol(**{k: v for change in DIFFERENCES.values() for k, v in change.items()})
    protocols = {"ours": Protocol()}
    protocols |= {
        f"ours, with {label}": Protocol(**change) for label, change in DIFFERENCES.items()
    }
    protocols |= {
        f"theirs, without {label}": replace(theirs, **{k: getattr(Protocol, k) for k in change})
        for label, change in DIFFERENCES.items()
    }
    protocols |= {"theirs": theirs, "theirs, column-level": replace(theirs, by_column=True)}
    keys = [("public", name, "truth") for name in ("lucas", "asia")]
    rows = [
        [label, *("{:.1f} ({:.0f})".format(*measure(under(p), key)["best"]) for key in keys)]
        for label, p in protocols.items()
    ]
    rows.append(["published", *("{:.1f} / {:.1f}".format(*CATEGORICAL[key[1]]) for key in keys)])
    rows.append(["empty graph", *(cases.facts(key).truth.sum() for key in keys)])
    return markdown(["protocol", "LUCAS", "Asia"], rows)
