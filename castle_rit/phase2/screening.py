"""Cheap looks at a residual that say which costly fits are worth making."""

import numpy as np

from castle_rit.phase2.additive import Additive, Regression, ranked
from castle_rit.phase2.entropy import influence
from castle_rit.phase2.gram import COLLINEAR
from castle_rit.phase2.masks import mask_of
from castle_rit.phase2.noise import Fit, whitening
from castle_rit.values.blocks import standardise

# A suggestion must earn this share of an edge's charge; the real fit decides. The tests
# understate what a parent adds to a kernel fit or a logit.
LENIENCE = 0.8
FLEXIBLE_LENIENCE = 0.6
# Bounds on the columns that are multiplied together in the search for interactions.
MAX_PRODUCT_ROWS = 12
MAX_PAIR_COLUMNS = 120


def suggested_parents(
    additive: Additive, regression: Regression, fit: Fit, flexible: bool
) -> list[int]:
    """Masks of concepts that may explain the residual, most promising first."""
    single = (FLEXIBLE_LENIENCE if flexible else LENIENCE) * additive.charges.edge
    gains = _influence_gains(additive, regression, fit) / additive.charges.caution - single
    if not flexible:
        return [1 << concept for concept in dict.fromkeys(regression.additions + ranked(gains))]
    gains = np.maximum(gains, additive.gains_for(regression, fit.residual, single))
    gains = np.maximum(gains, _interaction_gains(additive, regression, fit, single))
    return [1 << concept for concept in ranked(gains)] + _hidden_pair(additive, regression, fit)


def interacting_parents(additive: Additive, regression: Regression, fit: Fit) -> int:
    """The concepts, if any, that seem to act on the child only through a product."""
    gains = _interaction_gains(additive, regression, fit, additive.charges.edge)
    found = [1 << concept for concept in ranked(gains)] or _hidden_pair(additive, regression, fit)
    return found[0] if found else 0


def _influence_gains(additive: Additive, regression: Regression, fit: Fit) -> np.ndarray:
    """Each scalar concept's linear gain by the score test for the residual's own density."""
    features, block = additive.features, additive.features.blocks[regression.child]
    if not block.is_scalar:
        return np.full(len(features.blocks), -np.inf)
    terms, leading = regression.terms, features.starts[:-1]
    target = standardise(influence(fit.residual[0]))
    shared = features.gram[np.ix_(terms, leading)]
    weights = np.linalg.solve(features.gram[np.ix_(terms, terms)], shared)
    cross = (features.leading @ target - features.matrix[terms] @ target @ weights) / features.rows
    left = np.maximum(1 - np.einsum("td,td->d", shared, weights), COLLINEAR)
    gains = np.where(features.widths == 1, features.rows / 2 * cross**2 / left, -np.inf)
    gains[[regression.child, *regression.parents]] = -np.inf
    return gains


def _interaction_gains(
    additive: Additive, regression: Regression, fit: Fit, single: float
) -> np.ndarray:
    """Each concept's gain from its products with the parents."""
    features = additive.features
    inputs = features.matrix[features.linear(regression.parents)]
    if not 0 < len(inputs) * len(fit.residual) <= MAX_PRODUCT_ROWS:
        return np.full(len(features.blocks), -np.inf)
    products = (np.tanh(inputs)[:, None] * fit.residual).reshape(-1, features.rows)
    products -= products.mean(axis=1, keepdims=True)
    return additive.gains_for(regression, whitening(products)[0] @ products, single)


def _hidden_pair(additive: Additive, regression: Regression, fit: Fit) -> list[int]:
    """Two concepts whose product explains the residual, as in XOR, where neither does alone."""
    features = additive.features
    taken = {regression.child, *regression.parents}
    others = [j for j in range(len(features.blocks)) if j not in taken]
    rows, owners = features.linear(others), np.repeat(others, features.widths[others])
    if len(taken) > 2 or not 1 < len(rows) <= MAX_PAIR_COLUMNS:
        return []
    columns, residual = features.matrix[rows], fit.residual[0]
    moment = (columns * residual) @ columns.T
    variance = (columns * residual) ** 2 @ (columns**2).T + 1.0
    gains = np.where(owners[:, None] != owners, moment**2 / (2 * variance), 0)
    a, b = np.unravel_index(np.argmax(gains), gains.shape)
    bar = 2 * additive.charges.edge * additive.charges.caution
    return [mask_of(owners[[a, b]])] if gains[a, b] > bar else []
