"""gCastle's logistic and Poisson losses, with an intercept."""

from typing import Literal

import numpy as np
from scipy.special import expit, logit

from castle_rit.gradient.problem import Problem
from castle_rit.values.blocks import standardise


class GeneralisedLinear:
    """mean(b(M) - X·M) for M = inputs·Wᵀ + intercept; b is log(1 + exp) or exp.

    `scale_inputs` standardises the columns as causes. As effects they stay as they are.
    """

    terms = 1
    tolerance = 1e-7

    def __init__(
        self, problem: Problem, family: Literal["logistic", "poisson"], scale_inputs: bool
    ) -> None:
        targets = problem.columns
        self._logistic = family == "logistic"
        outside = (targets.min(axis=0) < 0) | (self._logistic & (targets.max(axis=0) > 1))
        if outside.any():
            raise ValueError(
                f"loss_type={family!r} needs values {'from 0 to 1' if self._logistic else '>= 0'}, "
                f"and column {problem.labels[outside.argmax()]!r} has others. Use loss_type='l2'."
            )
        mean = targets.mean(axis=0)
        self._targets = targets
        self._inputs = standardise(targets) if scale_inputs else targets - mean
        self._variances = self._inputs.var(axis=0)
        intercept = logit(mean) if self._logistic else np.log(mean)
        self.start = np.concatenate([np.zeros(len(mean) ** 2), intercept])

    def loss(self, x: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        n, p = self._targets.shape
        predictor = self._inputs @ x[:-p].reshape(p, p).T + x[-p:]
        if self._logistic:
            mean = expit(predictor)
            cumulant, variance = np.logaddexp(0, predictor), mean * (1 - mean)
        else:
            cumulant = mean = variance = np.exp(predictor)
        error, weight = (mean - self._targets) / n, variance.mean(axis=0) + 1e-12
        return (
            float(np.sum(cumulant - self._targets * predictor)) / n,
            np.append(error.T @ self._inputs, error.sum(axis=0)),
            np.append(np.outer(weight, self._variances), weight),
        )
