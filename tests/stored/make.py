"""Pickles one object of each kind, and records what it held.

Run it with the release whose format is to be kept, from outside the checkout:

    PYTHONPATH=RELEASE python make.py FOLDER
"""

import json
import pickle
import platform
import sys
import warnings
from functools import partial
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
from castle.algorithms import PC
from castle.common.priori_knowledge import PrioriKnowledge

import castle_rit
from castle_rit import (
    DAG_GNN_RIT,
    RIT,
    CDNotears,
    Knowledge,
    NotearsNonlinearRIT,
    NotearsRIT,
    compare,
    edge_confidence,
)

# dose -> level -> effect <- site
TRUTH = np.array([[0, 1, 0, 0], [0, 0, 0, 1], [0, 0, 0, 1], [0, 0, 0, 0]])


def table(rows=150):
    rng = np.random.default_rng(5)
    dose, level, effect = rng.uniform(-1, 1, (3, rows))
    site = rng.choice(["north", "south", "west"], rows)
    level += 1.5 * dose
    effect += 2 * (site == "west") - level
    return pd.DataFrame({"dose": dose, "level": level, "site": site, "effect": effect})


def knowledge():
    return Knowledge([("dose", "level")], [("dose", "site")], [["dose", "site"], ["effect"]])


def gcastles_knowledge():
    known = PrioriKnowledge(4)
    known.add_forbidden_edges([(1, 0)])
    return known


LEARNERS = {
    "linear": NotearsRIT,
    "knowledge": lambda: NotearsRIT(priori_knowledge=knowledge(), edge_penalty=1.5),
    "concepts": partial(NotearsRIT, concepts={"drug": ["dose", "level"]}),
    "pairwise": partial(NotearsRIT, orientation="pairwise", alpha=0.01),
    "edgeless": partial(NotearsRIT, orientation=None, w_threshold=50.0),
    "mlp": partial(NotearsNonlinearRIT, hidden_layers=(4, 1), seed=3),
    "cd_notears": partial(CDNotears, hidden_layers=(4, 1)),
    "gnn": partial(DAG_GNN_RIT, epochs=10),
    "wrapped_pc": lambda: RIT(PC(priori_knowledge=gcastles_knowledge())),
}


def objects():
    data = table()
    for name, build in LEARNERS.items():
        learner = build()
        yield f"unfitted_{name}", learner
        learner.learn(data)
        yield f"fitted_{name}", learner
    learner = NotearsRIT()
    learner.learn(data)
    yield "result", learner.result
    yield "knowledge", knowledge()
    for name, truth in ("comparison", TRUTH), ("agreement", None):
        yield name, compare(data, truth, methods=["NotearsRIT", "PC"], timeout=None, n_jobs=1)
    yield "confidence", edge_confidence(NotearsRIT(), data, resamples=5, n_jobs=1)
    if hasattr(castle_rit, "estimate_effect"):  # from format 2 on
        yield "effect", castle_rit.estimate_effect(NotearsRIT(), data, "dose", "effect")
        yield "pair", learner.result.pair("site", "effect")
        learner = NotearsRIT(lags=1, environment="site")
        learner.learn(data.assign(effect=data["effect"] + 2 * data["dose"].shift(fill_value=0)))
        yield "series", learner.result


def contents(value, path=""):
    """Everything inside `value`, as (path, text) pairs. An unlabelled array gives a summary."""
    if isinstance(value, pd.DataFrame):
        yield f"{path}.index", repr(value.index.tolist())
        for name, column in value.items():
            yield f"{path}[{name!r}]", f"{column.dtype} {column.tolist()}"
    elif isinstance(value, np.ndarray) and hasattr(value, "columns"):
        yield path, repr([list(value.index), list(value.columns), value.tolist()])
    elif isinstance(value, np.ndarray):
        yield path, f"{value.dtype} {value.shape} {value.ravel()[:: -(-value.size // 3)].tolist()}"
    elif isinstance(value, dict):
        yield path, repr(list(value))
        for key, item in value.items():
            yield from contents(item, f"{path}[{key!r}]")
    elif hasattr(value, "__dict__"):
        yield path, type(value).__name__
        for name, item in vars(value).items():
            yield from contents(item, f"{path}.{name}")
    else:
        yield path, repr(value)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    folder, recorded = Path(sys.argv[1]), {}
    folder.mkdir(exist_ok=True)
    for name, value in objects():
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(value))
        recorded[name] = dict(contents(value))
    made_with = {name: version(name) for name in ("gcastle", "numpy", "pandas", "pyarrow", "torch")}
    record = {"made_with": made_with | {"python": platform.python_version()}, "objects": recorded}
    (folder / "recorded.json").write_text(json.dumps(record, indent=0) + "\n")
