"""The rows that phase 2 works on, with each concept expanded into linear and smooth features."""

from collections.abc import Sequence

import numpy as np

from castle_rit.values.blocks import Block, standardise

# Smooth features of a scalar, of a whole vector concept, and all features together. The last keeps
# the Gram matrix under 1 GB.
SMOOTH_PER_COLUMN = 8
SMOOTH_PER_CONCEPT = 18
MAX_FEATURES = 10_000
# The kernel whose leading eigenfunctions are the smooth features, in robust deviations.
LENGTH_SCALE = 1.5
KNOTS = 16
# Every feature is taken to carry noise of this variance, so an exact relation has a finite score.
NOISE_FLOOR = 1e-10


class Features:
    """Concept j owns the rows `starts[j]` to `starts[j + 1]` of `matrix`.

    Its own columns come first, and its smooth features follow, smoothest first, `widths[j]` at a
    time. So any mechanism from linear to wiggly is a prefix.
    """

    def __init__(self, blocks: Sequence[Block]) -> None:
        self.blocks = blocks
        self.rows = len(blocks[0].values)
        self.widths = np.array([block.width for block in blocks])
        most = min(SMOOTH_PER_COLUMN, MAX_FEATURES // self.widths.sum() - 1)
        counts = [
            min(most, SMOOTH_PER_CONCEPT // block.width) * (block.codes is None) for block in blocks
        ]
        self.starts = np.append(0, np.cumsum(self.widths * (np.array(counts) + 1)))
        self.matrix = np.empty((self.starts[-1], self.rows))
        for j, (block, count) in enumerate(zip(blocks, counts)):
            owned = self.matrix[self.starts[j] : self.starts[j + 1]]
            for c, column in enumerate(standardise(block.values).T):
                owned[c] = column
                if count:
                    owned[block.width + c :: block.width] = _smooth_features(column, count)
        self.leading = self.matrix[self.starts[:-1]]
        """The first column of every concept."""
        self.gram = self.matrix @ self.matrix.T
        self.gram /= self.rows
        self.gram.flat[:: len(self.gram) + 1] += NOISE_FLOOR

    def span(self, concept: int) -> slice:
        """The rows that hold the concept's own columns."""
        return slice(self.starts[concept], self.starts[concept] + self.widths[concept])

    def own(self, concept: int) -> np.ndarray:
        """(width, n)"""
        return self.matrix[self.span(concept)]

    def linear(self, concepts: Sequence[int]) -> np.ndarray:
        """The row numbers of the own columns of several concepts."""
        rows = [self.starts[j] + c for j in concepts for c in range(self.widths[j])]
        return np.array(rows, dtype=np.int64)


def softened(columns: np.ndarray) -> np.ndarray:
    """Each row about linear in its bulk and logarithmic in its tails, with variance 1."""
    centred = columns - np.median(columns, axis=-1, keepdims=True)
    spread = np.mean(np.abs(centred), axis=-1, keepdims=True) + 1e-12
    return standardise(np.arcsinh(centred / (3 * spread)).T).T


def _smooth_features(column: np.ndarray, count: int) -> np.ndarray:
    """The leading eigenfunctions of a Gaussian kernel, once the linear part is taken out."""
    position = softened(column)
    low, high = np.quantile(position, [0.002, 0.998])
    knots = np.linspace(low, high, KNOTS)

    def kernel(points: np.ndarray) -> np.ndarray:
        return np.exp(-0.5 * ((knots[:, None] - points) / LENGTH_SCALE) ** 2)

    spectrum, vectors = np.linalg.eigh(kernel(knots))
    kept = spectrum > 1e-12
    basis = (vectors[:, kept] / np.sqrt(spectrum[kept])).T @ kernel(position)
    basis -= basis.mean(axis=1, keepdims=True)
    basis -= np.outer(basis @ column / len(column), column)
    variances, vectors = np.linalg.eigh(basis @ basis.T / len(column))
    usable = np.flatnonzero(variances > 1e-11)[::-1][:count]
    features = np.zeros((count, len(column)))
    features[: len(usable)] = (vectors[:, usable] / np.sqrt(variances[usable])).T @ basis
    return features
