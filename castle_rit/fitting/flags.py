"""The mechanism of a vector that has 0/1 columns, such as a list of labels.

A normal density would credit a well-predicted flag with more than its whole entropy, and so turn
every edge towards it.
"""

from collections.abc import Iterator

import numpy as np

from castle_rit.features.design import NO_ROWS, Design, Inputs
from castle_rit.fitting.family import Family, Mechanism, Regression, drawn_noise
from castle_rit.fitting.softmax import fit_softmax, softmax
from castle_rit.kernels.noise import noise_cost


class Flags(Mechanism):
    """A logit for each flag, given the parents and the flags before it.

    Any other columns are normal, given the parents and all the flags.
    """

    has_noise = False

    def __init__(
        self, family: Family, regression: Regression, terms: np.ndarray, charge: float
    ) -> None:
        self.family, self.regression, self._terms = family, regression, terms
        losses, self._residual = _fit(family.design, family.child, terms)
        self._losses = losses - family.design.kept(_root, family.child)
        self.cost = float(self._losses.sum()) + charge

    @classmethod
    def fits(cls, family: Family, best: Mechanism | None) -> Iterator[Mechanism]:
        if family.block.kind == "flags":
            regression = family.best_regression(family.design.views[0, family.child])
            for terms, charge in family.designs(regression):
                yield cls(family, regression, terms, charge)

    def losses(self) -> np.ndarray:
        return self._losses

    def residual(self) -> np.ndarray:
        return self._residual

    def noise(self) -> np.ndarray:
        noise, is_flag = self._residual.copy(), self.family.design.kept(_flags, self.family.child)
        missed = noise[is_flag]  # the chance of the other outcome, negative where the flag is off
        noise[is_flag] = drawn_noise(np.maximum(missed, 0), 1 - abs(missed), self.family.child)
        return noise

    def predict(self, inputs: Inputs) -> np.ndarray:
        """Each column given the parents alone."""
        design = self.family.design
        known = design.expand(self._terms)
        asked = design.expand(self._terms, of=design.encoded(self.regression.view, inputs))
        means = []
        for column, is_flag in zip(
            self.family.block.cells.T, design.kept(_flags, self.family.child)
        ):
            if is_flag:
                weights = fit_softmax(known, _outcomes(column))[0]
                chance = softmax(weights[:, 1:] @ asked + weights[:, :1])[1]
                means.append(column.min() + np.ptp(column) * chance)
            else:
                weights = np.linalg.lstsq(np.vstack([np.ones(len(column)), known]).T, column)[0]
                means.append(weights[0] + weights[1:] @ asked)
        return np.array(means)


def _fit(design: Design, child: int, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    own, is_flag = design.expand(design.own(design.views[0, child])), design.kept(_flags, child)
    features, losses, residual = design.expand(terms), np.zeros(design.rows), own.copy()
    for c in np.flatnonzero(is_flag):
        outcomes = _outcomes(own[c])
        chances = fit_softmax(features, outcomes)[1]
        losses -= np.log((chances * outcomes).sum(axis=0))
        residual[c] = outcomes[1] - chances[1]
        features = np.vstack([features, own[c]])
    if (rest := ~is_flag).any():
        features -= features.mean(axis=1, keepdims=True)
        errors = own[rest] - np.linalg.lstsq(features.T, own[rest].T)[0].T @ features
        residual[rest] = errors
        noise_cost(errors, errors, 0.0, 0.0, np.inf, losses, NO_ROWS)
    return losses, residual


def _root(design: Design, child: int) -> np.ndarray:
    return _fit(design, child, np.zeros(0, np.int64))[0]


def _flags(design: Design, child: int) -> np.ndarray:
    return np.array([len(np.unique(column)) <= 2 for column in design.blocks[child].cells.T])


def _outcomes(flag: np.ndarray) -> np.ndarray:
    return np.array([flag == flag.min(), flag > flag.min()], dtype=float)
