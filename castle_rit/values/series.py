"""What is measured of columns whose rows have an order or fall into groups."""

import numpy as np
from scipy import fft

# An autocorrelation under this many standard errors is taken for 0.
CHANCE = 3.0


def autocorrelations(columns: np.ndarray) -> np.ndarray:
    """(lags from 1, columns), up to a quarter of the rows, and 0 where chance could explain it."""
    n, centred = len(columns), (columns - columns.mean(axis=0)).astype(np.float32)
    size = fft.next_fast_len(n + n // 4, real=True)
    sums = fft.irfft(abs(fft.rfft(centred, size, axis=0)) ** 2, size, axis=0)[: n // 4 + 1]
    found = sums[1:] / (sums[0] + 1e-30)
    return found * (abs(found) > CHANCE / np.sqrt(n))


def serial_inflation(correlations: np.ndarray) -> np.ndarray:
    """Bartlett's factor on the variance of each pair's correlation, from `autocorrelations`."""
    return 1 + 2 * correlations.T @ correlations


def group_sums(columns: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """(groups, columns)"""
    return np.column_stack([np.bincount(groups, column) for column in columns.T])


def group_means(columns: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return group_sums(columns, groups) / np.bincount(groups).clip(1)[:, None]


def likeness(columns: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each column's correlation between two rows of one group."""
    centred, sizes = columns - columns.mean(axis=0), np.bincount(groups)
    squares = (centred**2).sum(axis=0)
    products = (group_sums(centred, groups) ** 2).sum(axis=0) - squares
    return (products / max(sizes @ (sizes - 1), 1) / (squares / len(groups) + 1e-30)).clip(-1, 1)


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
