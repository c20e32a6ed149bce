"""Which rows have others like them at both of the values that are compared."""

from typing import NamedTuple

import numpy as np

from castle_rit.effects.treatment import Contrast


class Population(NamedTuple):
    """The rows that an effect is averaged over."""

    shares: np.ndarray
    """Each row's part in the average. They add up to 1."""
    inverse: np.ndarray | None = None
    """Inverse-propensity weights that compare the two levels in it."""
    unsupported: float = 0.0
    """The share of it that those weights do not reach."""


def by_propensity(
    codes: np.ndarray, chances: np.ndarray, comparison: Contrast, among: str, weights: np.ndarray
) -> Population:
    pair = np.array([comparison.control, comparison.treated], int)
    (in_control, in_treated), (control, treated) = codes == pair[:, None], chances.T[pair]
    # By `among`: each row's membership, and its mean given the covariates.
    leaning = treated / (control + treated)
    members, tilt = {
        "all": (np.ones(len(codes)),) * 2,
        "treated": (in_treated, treated),
        "untreated": (in_control, control),
        "overlap": (in_treated * (1 - leaning) + in_control * leaning, 2 * control * leaning),
    }[among]
    total = (weights * members).sum()
    if not (weights @ in_control and weights @ in_treated):
        return Population(weights / weights.sum(), None, np.inf)
    inverse, reached = np.zeros(len(codes)), np.ones(len(codes))
    for sign, rows, chance in (-1, in_control, control), (1, in_treated, treated):
        mean = total / (weights @ rows)  # under 1 where only some of these rows are needed
        most = max(mean, 1) * _largest_ratio(int(np.count_nonzero(weights * rows)) * min(mean, 1))
        inverse += sign * rows * np.minimum(tilt / chance, most)
        reached = np.minimum(reached, most * chance / tilt)
    shares = weights * members / total
    return Population(shares, weights * inverse / total, float(shares @ (1 - reached)))


def by_density(
    doses: np.ndarray, expected: np.ndarray, comparison: Contrast, weights: np.ndarray
) -> Population:
    """The dose is taken as normal round its `expected` value. A slope stays near each row's own."""
    shares, reached = weights / weights.sum(), np.ones(len(doses))
    spread = (doses - expected).std() + 1e-300
    for dose in (comparison.control, comparison.treated) if comparison.labels else ():
        if not doses.min() <= dose <= doses.max():
            return Population(shares, None, np.inf)
        logs = -(((dose - expected) / spread) ** 2) / 2
        densities = np.exp(logs - logs.max())
        reached = np.minimum(reached, _largest_ratio(len(doses)) * densities / (shares @ densities))
    return Population(shares, None, float(shares @ (1 - reached)))


def _largest_ratio(rows: float) -> float:
    """Of one weight to the mean, where so many rows share them (Gruber and others, 2022)."""
    return np.sqrt(rows) * np.log(max(rows, 1)) / 5
