"""The scoreboard's cases. A group maps the label of each of its rows to the cases summed in it."""

from itertools import product

import cases
from cases import on_networks
from simulations import IID_LINEAR, IID_NONLINEAR, TRAITS

MIXED = [("mixed", 12, 18, 1000, seed) for seed in range(5)]
VECTOR = [("vector", d, per * d, "ER", 3, 1000, 0) for d, per in product((10, 20), (1, 2))]


def networks():
    kinds = {"linear": "linear", "nonlinear": "nonlinear", "linear-Gaussian": "gaussian"}
    return {label: on_networks(kind, 5) for label, kind in kinds.items()}


def iid():
    return {
        f"{kind}, d = {d}": [("iid", kind, d, seed) for seed in range(3)]
        for kind, d in product(IID_LINEAR + IID_NONLINEAR, (10, 20))
    }


def traits():
    return {trait: [("trait", trait, seed) for seed in range(5)] for trait in TRAITS}


def concepts():
    return {"mixed": MIXED, "vector": VECTOR, "films": [("films", 1000, s) for s in range(10)]}


def gaussian():
    return {
        f"d = {d}, {per * d} edges, n = {n:,}": [
            ("unequal noises", d, per * d, n, seed) for seed in range(seeds)
        ]
        for (d, seeds), per, n in product([(30, 3), (200, 1)], (2, 4), (200, 1000))
    }


def dense():
    return {
        f"d = {d}, {per * d} edges": [("random linear", d, per * d, 1000, s) for s in range(2)]
        for d, per in product((30, 50), (2, 4))
    }


def categorical():
    return {name: on_networks("categorical", 2, 5000, [name]) for name in cases.NETWORKS}


def public():
    return {key[1] + key[2][5:].replace("_", ", "): [key] for key in cases.public_keys()}


def ordered():
    return {"ordered": cases.ordered_keys()}


GROUPS = {
    group.__name__: group
    for group in (networks, iid, traits, concepts, gaussian, dense, categorical, public, ordered)
}
