"""How much less the rows say about each pair of columns, if they follow the order of the rows.

The order can mislead only about two columns that both follow it once the others are regressed
out. In a table sorted by its outcome, the residuals of the causes do not.
"""

import numpy as np

from castle_rit.inputs.sorting import curves_in, disorders, left_by_keys
from castle_rit.values.blocks import standardise
from castle_rit.values.series import (
    CHANCE,
    LEFT_OVER,
    autocorrelations,
    bartlett_excess,
    follows_order,
    left_by,
    left_by_others,
)

# So many columns, those most like their neighbours, are tried as the keys of a sort.
KEYS = 4
# Twice the share of a column's steps that go its rarer way is near 0 in a sort and 1 in noise. The
# column counts as unsorted from the first value on, and in full from the second.
UNSORTED = (0.1, 0.3)
# A residual's correlation with the next row's is misfit up to the first value, and dependence from
# the second.
MISFIT = (0.2, 0.5)


def order_inflation(
    columns: np.ndarray, is_label: np.ndarray | None = None, groups: np.ndarray | None = None
) -> np.ndarray:
    """By pair of columns: how many rows are worth one independent row.

    Given `is_label`, the rows may have been sorted by some of the columns, within `groups`.
    """
    (n, d), columns = columns.shape, standardise(columns)
    correlations = autocorrelations(columns)
    if np.count_nonzero(alone := _following(columns, _places(n))) < 2:
        return np.ones((d, d))
    disorder, keys = np.ones(d), list[int]()
    if is_label is not None:
        keys = [j for j in np.argsort(-correlations[0], kind="stable").tolist() if alone[j]][:KEYS]
        groups = np.zeros(n, int) if groups is None else groups
        disorder = disorders(columns, is_label, groups)
    following, residuals = _beyond_keys(columns, keys, is_label)
    # If two columns follow the order though their steps go up and down, no sort explains it. All
    # such columns are then suspect, since many with one trend explain nearly all of it away.
    ups, downs = ((way * np.diff(columns, axis=0) > 0).mean(axis=0) for way in (1, -1))
    unsorted = np.interp(2 * np.minimum(ups, downs), UNSORTED, (0, 1))
    alone *= unsorted
    weights = np.maximum(
        np.outer(following, following), np.outer(alone, alone) * np.sort(following * alone)[-2]
    )
    # Unless a link holds from one row to the next, the other columns excuse none of the two's
    # autocorrelation, and what neighbours share counts as one standard error.
    shared = np.maximum(_shared_with_neighbours(columns), _shared_with_neighbours(residuals))
    shared = (weights * shared) ** 2
    spurious = weights**2 * bartlett_excess(correlations, correlations)
    spurious += n * shared / (1 + 1 / n - shared)
    left = autocorrelations(residuals)
    excess = bartlett_excess(left, left) + spurious * _absence_in_differences(columns)
    # Two keys of one sort follow the order together because they were put so. With one key, a
    # faint autocorrelation in the other column is only the misfit of its regression on the keys.
    excess *= np.maximum(disorder, disorder[:, None]) ** 2
    clear = np.interp(left[0], MISFIT, (0, 1))
    excess *= np.maximum(np.outer(unsorted, unsorted), np.outer(clear, clear))
    np.fill_diagonal(excess, 0)
    return 1 + excess


def _places(rows: int) -> np.ndarray:
    """A cubic in the row's number."""
    return np.vander(np.linspace(-1, 1, rows), 4)[:, :3]


def _following(columns: np.ndarray, context: np.ndarray) -> np.ndarray:
    """From 0 to 1: how clearly each standardised column follows its own past, or `context`."""
    explained = columns.var(axis=0) - left_by(context, columns).var(axis=0) - LEFT_OVER
    by_context = np.interp(len(columns) * explained - context.shape[1], np.square(CHANCE), (0, 1))
    return np.maximum(follows_order(autocorrelations(columns)), by_context)


def _beyond_keys(
    columns: np.ndarray, keys: list[int], is_label: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """How clearly each column follows the order, given the other keys; and what all the other
    columns leave of it. It may follow the row's place, or the keys of the rows next to it.
    """
    (n, d), beside = columns.shape, np.pad(columns[:, keys], ((1, 1), (0, 0)))
    both = np.hstack([columns, _places(n), beside[2:] + beside[:-2]])
    following, residuals = np.empty(d), np.empty((n, d))
    curves = {
        j: None if is_label is None or is_label[j] else curves_in(columns[:, j]) for j in keys
    }
    for own in None, *keys:
        others = [key for key in keys if key != own]
        left = both if is_label is None else left_by_keys(both, {j: curves[j] for j in others})
        left, context = np.split(left.round(6), [d], axis=1)  # the keys may leave nothing
        rest = np.delete(np.arange(d), others)
        at = rest if own is None else np.array([own])
        residuals[:, at] = left_by_others(left[:, rest])[:, rest.searchsorted(at)]
        following[at] = _following(standardise(left[:, at]), context)
    return following, standardise(residuals)


def _shared_with_neighbours(columns: np.ndarray) -> np.ndarray:
    """The size of the correlation between one column and another's next row."""
    products = columns[1:].T @ columns[:-1] / len(columns)
    return abs(products + products.T) / 2


def _absence_in_differences(columns: np.ndarray) -> np.ndarray:
    """1 for a pair whose first differences are unrelated, given the other columns' differences.

    It is a half where a line or a parabola in them would just pay for an edge.
    """
    (n, d), squares = columns.shape, standardise(columns**2)
    squares -= columns * np.mean(squares * columns, axis=0)
    steps = np.diff(np.hstack([columns, squares.round(6)]), axis=0)
    left = left_by_others(left_by(_places(n - 1), steps))
    # Bartlett's factor between the first differences of two white noises is 3/2.
    factors = 3 / 2 + bartlett_excess(*[autocorrelations(left)] * 2)
    statistics = (left.T @ left) ** 2 / (factors * ((left**2).T @ left**2) + 1e-30)
    paid = statistics.reshape(2, d, 2, d).max(axis=(0, 2)) / np.log(n * d * d)
    return np.interp(paid - 1, (-0.5, 0.5), (1, 0))
