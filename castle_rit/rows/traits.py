"""Concepts that describe a group of rows, as sex does a subject and an interest rate a period."""

import numpy as np
import pandas as pd

from castle_rit.features.charges import base_charge_for
from castle_rit.inputs.repeats import row_keys
from castle_rit.kernels.charges import edge_charge
from castle_rit.values.blocks import Block, complete_mask
from castle_rit.values.series import left_by

# A concept is wholly a trait if it changes within groups less than the first share of how often it
# differs between them. From the second share on, it is none.
ERROR_SHARES = (0.01, 0.02)
# A short table is judged as if it had this many more rows, so that it too may have a typing error.
PRIOR_ROWS = 50


def trait_weight(block: Block, groups: np.ndarray) -> float:
    """1 for a concept that is the same throughout each group, and 0 for one that varies in them."""
    return _weight_and_changes(block, groups)[0]


def chance_of_varying(block: Block, groups: np.ndarray) -> float:
    """That its changes within groups are real. Many may be, however small their share."""
    weight, changes = _weight_and_changes(block, groups)
    return max(1 - weight, changes / (changes + PRIOR_ROWS))


def _weight_and_changes(block: Block, groups: np.ndarray) -> tuple[float, int]:
    """A lone row that differs from the rest of its group counts less, the larger the group."""
    seen = complete_mask([block])
    values = pd.factorize(row_keys([block])[0][seen])[0]
    commonest = np.argmax(np.bincount(values, minlength=1))
    cells = pd.DataFrame({"group": groups[seen], "unusual": values != commonest, "value": values})
    counts = cells.value_counts(sort=False).sort_index().sort_values(ascending=False, kind="stable")
    counts = counts.reset_index().groupby("group")
    sizes, modes = counts["count"].sum(), counts.first()
    changed = sizes - modes["count"]
    within = changed.where(changed > 1, changed / sizes).sum()
    between = sizes[modes["unusual"]].sum()
    weight = np.interp(within / (between + PRIOR_ROWS), ERROR_SHARES, (1, 0)) if between else 0
    return float(weight), int(changed.sum())


def left_by_traits(levels: np.ndarray, traits: list[tuple[np.ndarray, float]]) -> np.ndarray:
    """The groups' levels, less what those traits explain that pay for an edge among the groups.

    Each trait comes as its value in each group, and its weight.
    """
    n, chosen = len(levels), np.zeros((len(levels), 0))
    base_charge, left = base_charge_for(n, len(traits), 0.5), levels - levels.mean(axis=0)
    for trait, weight in traits:
        if chosen.shape[1] + trait.shape[1] < n / 2:
            other = left_by(wider := np.hstack([chosen, trait]), left)
            ratios = (left.var(axis=0) + 1e-30) / (other.var(axis=0) + 1e-30)
            gain = (n - wider.shape[1]) / 2 * np.log(ratios).sum()
            if gain > edge_charge(base_charge, trait.shape[1] * levels.shape[1], 1.0):
                chosen, left = wider, left + weight * (other - left)
    return left
