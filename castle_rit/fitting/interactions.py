"""Which pairs of parents may interact, and how much of a residual they explain."""

from itertools import combinations, product

import numpy as np

from castle_rit.features.design import Design
from castle_rit.fitting.family import Family, Mechanism
from castle_rit.kernels.arrays import RANKS
from castle_rit.kernels.interactions import GROUPS, pair_tests

# The groups of a number are cut at these normal scores.
CUTS = (-0.8, 0.0, 0.8)
# More products than this could not pay for their parameters in a table of ordinary length.
MAX_PRODUCTS = 40


def groups_of(design: Design) -> tuple[np.ndarray, np.ndarray]:
    """Each row's group, for each numeric column or category; and the concept that each is of."""
    groups, owners = [], []
    for j, version in enumerate(design.views[RANKS]):
        if design.versions[version].axes:
            rows = np.searchsorted(CUTS, design.expand(design.own(version)))
        else:
            rows = design.codes(version)[None] % GROUPS
        groups.append(rows.astype(np.uint8))
        owners += [j] * len(rows)
    return np.vstack(groups), np.array(owners)


def product_pairs(family: Family, view: int) -> np.ndarray:
    """(2, pairs): the own columns of each two parents, or none if they are too many."""
    spans = [family.design.lines(view, [j]).tolist() for j in family.parents]
    blocks = list(combinations(spans, 2))
    few = sum(len(one) * len(other) for one, other in blocks) <= MAX_PRODUCTS
    pairs = [pair for block in blocks * few for pair in product(*block)]
    return np.array(pairs, dtype=np.int64).reshape(-1, 2).T


def interaction_share(fit: Mechanism) -> float:
    """The share of a fit's residual that pairs of parent columns explain beyond chance."""
    (groups, owners), residual = fit.family.design.kept(groups_of), fit.unscaled_residual()
    columns = np.flatnonzero((owners[:, None] == fit.family.members).any(axis=1))
    one, other = (np.arange(len(columns))[:, None] < np.arange(len(columns))).nonzero()
    total = np.zeros(2)
    for row in np.where(residual == residual, residual, 0.0):
        total += pair_tests(groups, columns[one], columns[other], row).sum(axis=0)
    excess = total[0] - total[1]
    return excess / residual.size if excess > 3 * np.sqrt(2 * total[1]) else 0.0
