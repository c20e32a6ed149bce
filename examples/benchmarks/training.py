"""The simulated tables that the probabilities are fitted on. No benchmark uses their seeds."""

from itertools import product

import numpy as np
from simulations import IID_NONLINEAR, TRAITS

FIRST_SEED = 1000
MODELS = ["uniform", "gauss", "unequal", "laplace", "exponential", "cosine", "smooth", "mixed"]
COARSE = ["counts", "often zero", "rounding"]
CONFOUNDED = ["uniform", "laplace", "exponential", "cosine", "smooth"]
LONG_OR_WIDE = [(12, 5000), (20, 12_000), (50, 400), (50, 1000), (60, 1000)]


def simulated_keys(first_seed=FIRST_SEED):
    rng, seeds = np.random.default_rng(first_seed), iter(range(first_seed, 2 * first_seed))

    def shape():
        d = int(rng.choice([3, 5, 8, 12, 20, 30]))
        edges = min(int(d * rng.choice([0.8, 1, 1.5, 2, 2, 3.5])), d * (d - 1) // 2 - 1)
        return d, edges, int(rng.choice([80, 150, 300, 600, 1000, 2000]))

    keys = [
        ("any", kind, *shape(), next(seeds))
        for kind in [*MODELS, "mixed", "categorical", "assorted", "assorted"] * 18
    ]
    keys += [
        ("trait", name, next(seeds), int(rng.choice([6, 15])), 1000)
        for name in TRAITS * 4 + COARSE * 8
    ]
    keys += [
        ("iid", kind, int(rng.choice([10, 20])), next(seeds))
        for kind in [*IID_NONLINEAR, "gauss", "gauss"] * 3
    ]
    keys += [("films", 1000, next(seeds)) for _ in range(3)]
    keys += [("vector", 10, 15, "ER", 3, 1000, next(seeds)) for _ in range(3)]
    keys += [
        ("hidden", kind, n, next(seeds)) for kind in CONFOUNDED for n in [400, 1000, 2000, 2000] * 4
    ]
    keys += [
        ("recorded", kind, d, 1500, next(seeds))
        for kind in CONFOUNDED + ["gauss"]
        for d in (2, 2, 3, 4, 6, 8)
    ]
    keys += [("noisy", d, n, next(seeds)) for d in (10, 25) for n in [400, 1000] * 8]
    for kind in ["gauss", "uniform", "nonlinear"] * 3:
        keys.append(
            ("series", kind, int(rng.choice([5, 12])), int(rng.choice([150, 400])), next(seeds))
        )
        keys.append(("subjects", kind, 8, 500, int(rng.choice([3, 10])), next(seeds)))
        keys.append(
            (
                "experiments",
                bool(rng.integers(2)),
                kind,
                8,
                int(rng.choice([600, 2000])),
                next(seeds),
            )
        )
    keys += [("gaps", False, "any", kind, *shape(), next(seeds)) for kind in MODELS * 2]
    keys += [("related", d, n, next(seeds)) for d in (8, 15) for n in [400, 1000] * 8]
    # Among columns that are mostly unrelated, a weak edge is mostly chance.
    keys += [
        ("any", kind, d, d // per, n, next(seeds))
        for kind, d, per, n in product(MODELS, (6, 12), (3, 20), (80, 150, 300, 600))
    ]
    keys += [
        ("any", kind, d, 3 * d // 2, n, next(seeds))
        for kind, (d, n) in product([*MODELS, "categorical"], LONG_OR_WIDE * 2)
    ]
    keys += [("misread", d, n, next(seeds)) for d in (2, 2, 3, 4, 6, 10) for n in [500, 2000] * 4]
    return keys + [
        ("any", kind, d, edges, n, next(seeds))
        for kind, (d, edges, n) in product(MODELS, [(60, 5, 30), (80, 40, 50)])
    ]
