"""Keeps the rounding of a measurement from passing for the shape of its noise."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from castle_rit.values.blocks import Block

# However coarse a column is, a pair does not agree unless it leaves less variance than this.
CLOSE = 0.25


def tie_jitter(column: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Noise that spreads tied values over the range that they stand for.

    Ties look like a sharp density, and regression blurs them, so without it every rounded or
    zero-inflated column would score best as a root.
    """
    draws = rng.random(len(column)) - 0.5
    distinct, index, counts = np.unique(column, return_inverse=True, return_counts=True)
    if len(distinct) < 2:
        return np.zeros(len(column))
    gaps = np.diff(distinct)
    nearest = np.minimum(np.append(gaps, np.inf), np.append(np.inf, gaps))
    # A normal law needs 2.5 times this width for the same share of the rows.
    crowded = np.mean(np.abs(column - np.median(column))) * counts / len(column) * 2.5
    return draws * (np.maximum(nearest, crowded) * (counts > 1))[index]


def mark_unresolved(blocks: Sequence[Block]) -> list[Block]:
    """Disregard the densities of two scalars that agree to within the rounding of either.

    Their residual then shows how the two grids fall on each other, and nothing of cause and effect.
    """
    scalars = [j for j, block in enumerate(blocks) if block.is_scalar and block.has_density]
    unresolved = set()
    if len(scalars) > 1:
        columns = np.hstack([blocks[j].values for j in scalars])
        left = 1 - (columns.T @ columns / len(columns)) ** 2
        np.fill_diagonal(left, np.inf)
        coarse = left < np.minimum([_step(column) ** 2 for column in columns.T], CLOSE)
        unresolved = set(np.array(scalars)[(coarse | coarse.T).any(axis=0)].tolist())
    return [replace(b, has_density=False) if j in unresolved else b for j, b in enumerate(blocks)]


def _step(column: np.ndarray) -> float:
    """The usual distance between neighbouring values, if most of them are tied."""
    distinct = np.unique(column)
    return float(np.median(np.diff(distinct))) if 1 < len(distinct) < len(column) / 2 else 0.0
