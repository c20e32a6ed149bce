"""What phase 1 is given and what it returns."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from castle_rit.gradient.acyclicity import Acyclicity, Aggregation
from castle_rit.values.blocks import Block
from castle_rit.values.knowledge import Constraints

# Raw values beyond this range overflow h, or leave nothing for the threshold to keep.
MAX_RAW_SIZE = 1e15


@dataclass(frozen=True, eq=False)
class Problem:
    """p columns to be explained by each other. Matrices in phase 1 are (effect, cause)."""

    columns: np.ndarray
    """(n, p)"""
    labels: tuple[Hashable, ...]
    groups: np.ndarray
    """The concept of each column."""
    free: np.ndarray
    """(p, p): the weights that may be non-zero. Those inside a concept may not."""
    acyclicity: Acyclicity
    draft: bool = False
    """Whether the answer only starts a search."""

    @classmethod
    def of(
        cls,
        blocks: Sequence[Block],
        constraints: Constraints,
        aggregation: Aggregation,
        raw: bool,
        draft: bool = False,
    ) -> Problem:
        parts = [block.raw if raw else block.values for block in blocks]
        for block, part in zip(blocks, parts):
            if raw and np.abs(part).max() > MAX_RAW_SIZE:
                raise ValueError(
                    f"{block.name!r} holds values beyond {MAX_RAW_SIZE:g}, too large to fit "
                    "unscaled. Rescale it, or use standardize=True with the l2 loss."
                )
        groups = np.repeat(np.arange(len(blocks)), [part.shape[1] for part in parts])
        return cls(
            np.hstack(parts, dtype=float),
            tuple(label for b in blocks for label in (b.raw_labels if raw else b.labels)),
            groups,
            np.ascontiguousarray(constraints.allowed.T[groups][:, groups]),
            Acyclicity(groups, aggregation, np.ascontiguousarray(constraints.required.T)),
            draft,
        )

    def concept_weights(self, weights: np.ndarray) -> np.ndarray:
        """Between one-column concepts the weight itself; otherwise the root of A's entry."""
        one_column = np.bincount(self.groups) == 1
        first = np.searchsorted(self.groups, np.arange(len(one_column)))
        norms = np.sqrt(self.acyclicity.aggregate(weights**2))
        return np.where(one_column & one_column[:, None], weights[np.ix_(first, first)], norms)


@dataclass(frozen=True, eq=False)
class Solution:
    weights: np.ndarray
    """(p, p) as (cause, effect): coefficients, or the norm of all weights between two columns."""
    h: float = 0.0
    converged: bool = True
    nonlinear: bool = False
    """Whether the model sees curves and interactions, so that its parents merit a costly fit."""
