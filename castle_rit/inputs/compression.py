"""Shrinks a wide block to a size that the rows support. It sees no other concept."""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from castle_rit.values.sizes import EXACT


def supported_width(rows: int) -> int:
    """An edge between two blocks has width² coefficients: this leaves each about six rows."""
    return int(np.clip(round(np.sqrt(rows) / 2.5), 3, 16))


def compress(values: np.ndarray, gaps: np.ndarray, most: int) -> np.ndarray | None:
    """Principal components of standardised columns, or None if the columns can stay as they are.

    Gaps are filled from the components, again and again.
    """
    rows, width = values.shape
    if width <= most and np.linalg.eigvalsh(values.T @ values / rows)[0] > EXACT:
        return None
    values, fill = np.where(gaps, 0.0, values), 0.0
    for _ in range(5 if gaps.any() else 1):
        values = np.where(gaps, fill, values)
        components, singular, axes = randomized_svd(
            values, min(most, width), n_iter=4, random_state=0
        )
        fill = (
            components * (singular - singular[-1] ** 2 / (singular + 1e-30)) @ axes
            if gaps.any()
            else 0.0
        )
    variances = singular**2 / rows
    keep = variances > EXACT
    if width > most:
        # Independent columns give no eigenvalue above the Marchenko-Pastur edge. The components
        # under it are kept only while they are a fair share of all that the block holds.
        factors = variances > (1 + np.sqrt(width / rows)) ** 2
        if variances[factors].sum() > width / 2 or width > 4 * most:
            keep &= factors
            keep[0] = True
    # Each rises with its columns on the whole, which gives the slope of a lone one its sign.
    return (components * np.copysign(np.sqrt(rows), axes.sum(axis=1)))[:, keep]
