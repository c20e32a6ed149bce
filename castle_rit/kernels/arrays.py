"""A `Design` as compiled code sees it."""

from typing import NamedTuple

import numpy as np

from castle_rit.kernels.addresses import opener

# The views: the scales on which a family may take its numbers. `BULK` sets the extremes aside.
GIVEN, BULK, LOGS, RANKS = VIEWS = range(4)
# A feature's form is one of these two, or the level that it indicates.
CURVED, LINE = range(-2, 0)
# The bits of `aside`: a usual row; one that the concept leaves out as an effect; or as a cause too.
USUAL, ATOM, VOID = range(3)
# The columns of `spans`. `APART` counts the rows that are not usual, and `VOIDS` the void ones.
# `FORM` says whether a version has no density, a normal noise, or a noise of any shape.
START, STOP, WIDTH, APART, VOIDS, FORM = range(6)
DISCRETE, NORMAL, SHAPED = range(3)
# The entries of `numbers`, and the columns of `noises`.
ROWS, BASE_CHARGE, PARAMETER, CELLS = range(4)
STEP, COPIES, ROOT = range(3)
# A category with more levels than this is too costly a parent to act by an interaction alone.
COUNTED_LEVELS = 32


class Arrays(NamedTuple):
    """A version is one concept on one scale. Its features are a span of the Gram matrix."""

    gram: np.ndarray
    """(features, features): their covariance."""
    spans: np.ndarray
    """By version. Its own columns come first, then its curves, `WIDTH` at a time."""
    views: np.ndarray
    """(views, concepts): the version that each concept has in each view."""
    surcharges: np.ndarray
    """(child, parent)"""
    numbers: np.ndarray
    features: np.ndarray
    """(2, features): each one's row in `values` and `bins`, and its form."""
    means: np.ndarray
    """(1, features)"""
    curves: np.ndarray
    """(features, bins)"""
    values: np.ndarray
    bins: np.ndarray
    aside: np.ndarray
    """(versions, rows)"""
    noises: np.ndarray
    """By version: its rounding step, `entropy`'s `copies`, and its cost with no parents."""
    levels: np.ndarray
    """(1, concepts): for one that is categorical or ordered, the version that holds its levels."""
    correlations: np.ndarray
    """How closely each two concepts are related at the margin, from 0 to 1."""
    indicators: np.ndarray
    """(rows, levels): 0 or 1, for each level of each category that has few."""


DTYPES = [
    {"bins": np.uint16, "aside": np.int8, "indicators": np.uint8}.get(name)
    or (np.int64 if name in ("spans", "views", "features", "levels") else np.float64)
    for name in Arrays._fields
]
opened = opener(Arrays, DTYPES)
"""The arrays whose directory is at a given address."""
