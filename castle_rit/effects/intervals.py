"""The uncertainty of an estimate that is a weighted sum of the outcome."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import stdtrit

from castle_rit.effects.regression import Regression

# A cluster with this leverage is fitted exactly, so its residuals say nothing.
FITTED = 1 - 1e-3


class Estimate(NamedTuple):
    value: float
    error: float
    freedom: float = np.inf
    """The degrees of freedom of `error`."""
    skew: float = 0.0
    bend: float = 0.0
    """If the true effect is d from `value`, the variance is error² + skew·d - bend·d²."""

    def ends(self, tail: float) -> tuple[float, float]:
        """The effects that a score test rejects at `tail` on each side. For one share of rare
        events, this is Wilson's interval."""
        squared = stdtrit(self.freedom, tail) ** 2
        squared /= 1 + squared * self.bend
        shift = squared * self.skew / 2
        reach = np.sqrt(shift**2 + squared * self.error**2)
        return float(self.value + shift - reach), float(self.value + shift + reach)


class Clustering(NamedTuple):
    clusters: np.ndarray
    inflation: float = 1.0
    """What multiplies the variance, for dependence between the clusters."""


def with_error(
    value: float,
    line: Regression,
    weights: np.ndarray,
    scores: tuple[np.ndarray, np.ndarray],
    clusterings: Sequence[Clustering],
) -> Estimate:
    """The widest under any clustering, with Bell and McCaffrey's corrections for few clusters.

    `weights` are the line's. The estimate's error is the sum of `scores`: those that come from the
    line's residuals, which its leverage has shrunk, and the others.
    """
    n, found = len(weights), []
    plain = weights / np.sqrt(line.levels.weights)
    for clusters, inflation in clusterings:
        members = csr_array((np.ones(n), (clusters, np.arange(n))))
        spread = members * plain
        sizes, fitted = members @ plain**2, ((spread @ line.basis) ** 2).sum(axis=1)
        for groups in line.levels.groupings or [np.zeros(n, int)]:
            units = np.sqrt(line.levels.weights / np.bincount(groups, line.levels.weights)[groups])
            fitted += (spread @ csr_array((units, (np.arange(n), groups)))).power(2).sum(axis=1)
        leverages = fitted / (sizes + 1e-300)
        left = np.where(leverages < FITTED, 1 - leverages, np.inf)
        sums = members @ scores[0] / np.sqrt(left) + members @ scores[1]
        sizes = sizes * (leverages < FITTED)
        freedom = sizes.sum() * (sizes @ (1 - leverages)) / (sizes @ sizes + 1e-300)
        found.append(Estimate(value, np.sqrt(inflation * sums @ sums), max(freedom, 1)))
    return max(found, key=lambda estimate: estimate.ends(0.025)[1])


def with_skew(
    estimate: Estimate, weights: np.ndarray, outcome: np.ndarray, residual: np.ndarray
) -> Estimate:
    """A few rows with no event have no variance, and would have some under another effect."""
    shifts = weights / (weights @ weights + 1e-300)  # of each row's mean, for one unit of effect
    if np.isin(outcome, (0, 1)).all():
        return estimate._replace(
            skew=weights**2 @ (shifts * (1 - 2 * outcome)), bend=weights**2 @ shifts**2
        )
    third = (residual**3).sum() / (residual @ residual + 1e-300)
    return estimate._replace(skew=third * weights**2 @ shifts)


def pooled(draws: Sequence[Estimate], seen: float) -> Estimate:
    """Rubin's rule over tables whose gaps were filled apart, or else the error of the share `seen`
    of the rows that have the outcome, whichever is the larger."""
    values, errors, freedoms, skews, bends = np.transpose(draws)
    between = values.var(ddof=1) * (1 + 1 / len(draws)) if len(draws) > 1 else 0.0
    within = np.mean(errors**2)
    error = np.sqrt(max(within + between, within / seen))
    return Estimate(float(values.mean()), float(error), freedoms.min(), skews.mean(), bends.mean())
