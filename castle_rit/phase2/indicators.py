"""The mechanism of a vector concept that has 0/1 columns, such as a list of labels.

A normal density would credit a well-predicted indicator with more than its whole entropy, and so
turn every edge towards it.
"""

import numpy as np

from castle_rit.phase2.additive import Additive, Regression
from castle_rit.phase2.categorical import PRECISION, logit_probabilities
from castle_rit.phase2.noise import Fit, whitening


class Indicators:
    """A logit for each indicator, given the parents and the indicators before it.

    Any other columns are normal, given the parents and all the indicators.
    """

    def __init__(self, additive: Additive) -> None:
        self._additive = additive

    def fit(self, regression: Regression) -> Fit | None:
        if not self._additive.features.blocks[regression.child].indicators:
            return None
        designs = self._additive.designs(regression)
        fits = [self._fit_on(regression.child, terms, charge) for terms, charge in designs]
        return min(fits, key=lambda fit: fit.cost)

    def _fit_on(self, child: int, terms: np.ndarray, charge: float) -> Fit:
        features = self._additive.features
        own, indicators = features.own(child), features.blocks[child].indicators
        design, losses, residual = features.matrix[terms], np.zeros(features.rows), own.copy()
        precision = PRECISION * max(charge, self._additive.charges.edge) / len(indicators)
        for column in indicators:
            outcomes = np.array([own[column] <= 0, own[column] > 0], dtype=float)
            probabilities = logit_probabilities(design, outcomes, precision)
            losses -= np.log((probabilities * outcomes).sum(axis=0))
            residual[column] = outcomes[1] - probabilities[1]
            design = np.vstack([design, own[column]])
        if rest := [column for column in range(len(own)) if column not in indicators]:
            residual[rest] -= np.linalg.lstsq(design.T, own[rest].T)[0].T @ design
            losses += self._additive.noise.fit(child, residual[rest], charge).losses
        return Fit(losses, charge, whitening(residual)[0] @ residual)
