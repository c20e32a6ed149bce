"""Draws each subject's levels from their posterior under a vector autoregression.

A subject's mean holds its own shocks, and taking it out would link each row to its past (Nickell,
1981). Taking out a draw leaves rows with the law that they would have had with no levels.
"""

import numpy as np

from castle_rit.values.series import group_means, group_sums

# Short series take longest to tell a level from persistence. The sweeps are this many over a
# subject's usual number of rows, within these bounds.
SWEPT_ROWS = 300
SWEEPS = (5, 60)
# With more lags than this, the autoregression could stand in for the levels.
LAGS = 2


def drawn_levels(
    columns: np.ndarray, seen: np.ndarray, subjects: np.ndarray, windows: np.ndarray
) -> np.ndarray:
    """(subjects, columns), by Gibbs sampling. A gap counts as its subject's mean."""
    counts, windows = group_sums(seen, subjects), windows[: LAGS + 1]
    centre, scale = columns.mean(axis=0, where=seen), columns.std(axis=0, where=seen) + 1e-30
    x = (columns - centre) / scale * seen
    levels = group_sums(x, subjects) / counts.clip(1)
    x, whose = np.where(seen, x, levels[subjects]), subjects[windows[0]]
    size, p = levels.shape
    lengths = np.bincount(whose, minlength=size)
    used, ridge, rng = lengths > 0, 1e-4 * np.eye(p), np.random.default_rng(0)
    stacked = np.hstack([x[rows] for rows in windows])
    means = group_means(stacked, np.searchsorted(np.flatnonzero(used), whose))
    within = stacked.T @ stacked - means.T * lengths[used] @ means
    # The first row of each unbroken stretch has no past, and lies round its level as any row does.
    firsts = np.ones(len(x), bool)
    firsts[windows[:-1]] = False
    starts = group_sums(x * firsts[:, None], subjects)[used]
    shapes = np.column_stack([lengths, np.bincount(subjects, firsts)])[used]
    shapes, kinds = np.unique(shapes, axis=0, return_inverse=True)
    own, lengths = levels[used], lengths[used]
    # Few subjects cannot show how their levels are related, so each level is then taken alone.
    related = len(own) / (len(own) + p)
    for _ in range(int(np.clip(SWEPT_ROWS / np.median(lengths), *SWEEPS))):
        offsets = means - np.tile(own, len(windows))
        moments = (within + offsets.T * lengths @ offsets) / len(whose)
        moments += 1e-6 * np.eye(len(moments))
        past = np.linalg.solve(moments[p:, p:], moments[p:, :p])
        noise = np.linalg.inv(moments[:p, :p] - moments[:p, p:] @ past + ridge)
        # Each subject's mean innovation is its level times `carried`, plus noise.
        carried = np.eye(p) - past.reshape(-1, p, p).sum(axis=0)
        usual = np.linalg.inv(moments[-p:, -p:] + ridge)
        spread = np.atleast_2d(np.cov(own.T, bias=True))
        prior = np.linalg.inv(related * spread + (1 - related) * np.diag(spread.diagonal()) + ridge)
        pulls = lengths[:, None] * (means[:, :p] - means[:, p:] @ past) @ noise @ carried.T
        pulls += starts @ usual + own.mean(axis=0) @ prior
        own, information = np.empty(own.shape), carried @ noise @ carried.T
        for kind, (length, stretches) in enumerate(shapes):
            at = kinds == kind
            covariance = np.linalg.inv(prior + stretches * usual + length * information)
            draws = rng.standard_normal((at.sum(), p)) @ np.linalg.cholesky(covariance).T
            own[at] = pulls[at] @ covariance + draws
    levels[used] = own
    return centre + scale * levels
