"""Sets of concepts as the bits of an int: hashable, and quick to intersect."""

from collections.abc import Iterable, Sequence

import numpy as np


def members(mask: int) -> list[int]:
    found = []
    while mask:
        lowest = mask & -mask
        found.append(lowest.bit_length() - 1)
        mask ^= lowest
    return found


def mask_of(nodes: Iterable[int]) -> int:
    return sum(1 << int(node) for node in set(nodes))


def parent_masks(matrix: np.ndarray) -> list[int]:
    """For each effect, the causes that a (cause, effect) matrix marks."""
    packed = np.packbits(matrix.T, axis=1, bitorder="little")
    return [int.from_bytes(row.tobytes(), "little") for row in packed]


def matrix_of(parents: Sequence[int]) -> np.ndarray:
    matrix = np.zeros((len(parents),) * 2, dtype=bool)
    for child, mask in enumerate(parents):
        matrix[members(mask), child] = True
    return matrix
