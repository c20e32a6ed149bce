"""What is measured of columns whose rows have an order or fall into groups."""

import numpy as np
from scipy import fft

# A sign of dependence starts to count at the first number of standard errors, and counts in full
# from the second.
CHANCE = (3.0, 5.0)
# An autocorrelation under this may be what an imperfect regression has left of a sort.
LEFT_OVER = 0.01
# Two sets of levels are fitted in turn until they move by less than this share of a deviation.
TOLERANCE, TURNS = 1e-9, 500


def autocorrelations(columns: np.ndarray) -> np.ndarray:
    """(lags from 1, columns), up to a quarter of the rows."""
    n, centred = len(columns), (columns - columns.mean(axis=0)).astype(np.float32)
    size = fft.next_fast_len(n + n // 4, real=True)
    sums = fft.irfft(abs(fft.rfft(centred, size, axis=0)) ** 2, size, axis=0)[: n // 4 + 1]
    return sums[1:] / (sums[0] + 1e-30)


def follows_order(correlations: np.ndarray) -> np.ndarray:
    """From 0 to 1 for each column: how clearly its `autocorrelations` are beyond chance.

    They are tested together up to each lag, which finds a faint trend, and one at a time, which
    finds a cycle. The largest of many is discounted.
    """
    lags = np.arange(1, len(correlations) + 1)[:, None]
    scores = (correlations - LEFT_OVER) * np.sqrt(4 * len(correlations))
    together, alone = scores.cumsum(axis=0) / np.sqrt(lags), scores - np.sqrt(np.log(lags))
    return np.interp(np.maximum(together, alone).max(axis=0, initial=0), CHANCE, (0, 1))


def bartlett_excess(ones: np.ndarray, others: np.ndarray) -> np.ndarray:
    """What their `autocorrelations` add to the variance of each pair's correlation, as a share."""
    return (2 * (ones * follows_order(ones)).T @ (others * follows_order(others))).clip(0)


def group_sums(columns: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """(groups, columns)"""
    return np.column_stack([np.bincount(groups, column) for column in columns.T])


def group_means(columns: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return group_sums(columns, groups) / np.bincount(groups).clip(1)[:, None]


def usual_length(groups: np.ndarray) -> float:
    """The median, over the rows, of the number of rows in their group."""
    return float(np.median(np.bincount(groups)[groups]))


def two_way_levels(
    columns: np.ndarray, weights: np.ndarray, one: np.ndarray, other: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each column's level in each group of two crossed groupings, by weighted least squares."""
    sizes = [group_sums(weights, groups).clip(1e-300) for groups in (one, other)]
    second, bar = np.zeros((other.max() + 1, columns.shape[1])), TOLERANCE * columns.std(axis=0)
    for _ in range(TURNS):
        first = group_sums(weights * (columns - second[other]), one) / sizes[0]
        second, before = group_sums(weights * (columns - first[one]), other) / sizes[1], second
        if (abs(second - before) <= bar).all():
            break
    return first, second


def likeness(columns: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each column's correlation between two rows of one group."""
    centred, sizes = columns - columns.mean(axis=0), np.bincount(groups)
    squares = (centred**2).sum(axis=0)
    products = (group_sums(centred, groups) ** 2).sum(axis=0) - squares
    return (products / max(sizes @ (sizes - 1), 1) / (squares / len(groups) + 1e-30)).clip(-1, 1)


def has_levels(columns: np.ndarray, groups: np.ndarray) -> bool:
    """Whether the rows of a group are more alike than chance would make them, in some column."""
    sizes = np.bincount(groups)
    return bool(likeness(columns, groups).max() * np.sqrt(sizes @ (sizes - 1) / 2) > CHANCE[0])


def left_by(inputs: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """What least squares on `inputs` and a constant leaves of `columns`."""
    inputs, columns = inputs - inputs.mean(axis=0), columns - columns.mean(axis=0)
    gram = inputs.T @ inputs
    gram.flat[:: len(gram) + 1] += 1e-9 * gram.diagonal() + 1e-12
    return columns - inputs @ np.linalg.solve(gram, inputs.T @ columns)


def left_by_others(columns: np.ndarray) -> np.ndarray:
    """What the other columns leave of each, up to scale. A test of an edge looks at no more."""
    (n, p), centred = columns.shape, columns - columns.mean(axis=0)
    centred /= centred.std(axis=0) + 1e-12
    return centred @ np.linalg.inv(centred.T @ centred / n + (1e-3 + 4 * (p / n) ** 2) * np.eye(p))
