"""VAR-LiNGAM (Hyvärinen and others, 2010) on rows that need not be one unbroken series.

causal-learn's class takes each row to follow the one before, even across a gap or from one subject
to the next. These are its steps, with its DirectLiNGAM and its pruning, on whole windows only.
"""

from collections.abc import Callable

import numpy as np
from causallearn.search.FCMBased.lingam.utils import predict_adaptive_lasso

from castle_rit.inputs.limits import MIN_ROWS
from castle_rit.rows.lags import DEEPEST, windows
from castle_rit.rows.panels import drawn_levels
from castle_rit.values.series import group_means, left_by
from castle_rit.values.sizes import EXACT
from castle_rit.values.structure import Structure


def var_lingam(
    data: np.ndarray, structure: Structure, order_of: Callable[[np.ndarray, np.ndarray], list[int]]
) -> np.ndarray:
    """The edges within one time. `order_of(innovations, columns)` is their causal order.

    A subject's traits have no innovations, so they come first.
    """
    steps, subjects, d = structure.steps, structure.subjects, data.shape[1]
    assert steps is not None
    lags, is_trait = 1 if structure.lags == "auto" else int(structure.lags), np.zeros(d, bool)
    if (usable := windows(steps, range(1, lags + 1)).shape[1]) < _rows_needed(d, lags):
        raise ValueError(f"Only {usable} complete rows have all their history up to lag {lags}.")
    if subjects is not None:
        is_trait = (data - group_means(data, subjects)[subjects]).var(axis=0) < EXACT
        data = _less_levels(data, is_trait, steps, np.unique(subjects, return_inverse=True)[1])
    traits, moving = np.flatnonzero(is_trait).tolist(), np.flatnonzero(~is_trait)
    if structure.lags == "auto":
        lags = _best_lags(data[:, moving], steps)
    now, *earlier = data[windows(steps, range(1, lags + 1))]
    stacked = np.hstack([now, *(rows[:, moving] for rows in earlier)])
    past, graph = [*range(d, stacked.shape[1])], np.zeros((d, d), bool)
    innovations = left_by(stacked[:, traits + past], now[:, moving])
    order = traits + moving[order_of(innovations, moving)].tolist()
    for rank, effect in enumerate(order):
        if rank and not is_trait[effect]:
            slopes = predict_adaptive_lasso(stacked, order[:rank] + past, effect)
            graph[order[:rank], effect] = slopes[:rank] != 0
    return graph


def _rows_needed(columns: int, lags: int) -> int:
    return max(columns * (lags + 1) + 2, MIN_ROWS)


def _less_levels(
    data: np.ndarray, is_trait: np.ndarray, steps: np.ndarray, subjects: np.ndarray
) -> np.ndarray:
    """Without each subject's own level, as our learners see it. What the traits explain stays."""
    moving, pairs = data[:, ~is_trait], windows(steps, [1])
    # One step of a subject cannot tell its level from its past.
    if np.median(np.bincount(subjects[pairs[0]], minlength=subjects.max() + 1)[subjects]) <= 1:
        return data
    levels = drawn_levels(moving, np.ones(moving.shape, bool), subjects, pairs)
    data = data.copy()
    data[:, ~is_trait] -= left_by(data[:, is_trait], levels[subjects])
    return data


def _best_lags(data: np.ndarray, steps: np.ndarray) -> int:
    """By BIC. Each number meets the best so far on the rows that both can use."""
    d, best = data.shape[1], 1
    for lags in range(2, DEEPEST + 1):
        now, *earlier = data[windows(steps, range(1, lags + 1))]
        if (n := len(now)) < 2 * _rows_needed(d, lags):
            break
        residuals = (left_by(np.hstack(earlier[:k]), now) for k in (best, lags))
        fewer, more = (np.linalg.slogdet(left.T @ left).logabsdet for left in residuals)
        if n * (fewer - more) > np.log(n) * (lags - best) * d**2:
            best = lags
    return best
