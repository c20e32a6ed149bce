"""The mechanism of a vector that has 0/1 columns, such as a list of labels.

A normal density would credit a well-predicted flag with more than its whole entropy, and so turn
every edge towards it.
"""

from collections.abc import Iterator

import numpy as np

from castle_rit.features.design import NO_ROWS, Design
from castle_rit.features.encoders import Linear
from castle_rit.fitting.family import Family, Mechanism, Regression
from castle_rit.fitting.roots import noise_of
from castle_rit.kernels.arrays import GIVEN
from castle_rit.kernels.logit import fit_logit
from castle_rit.kernels.noise import noise_cost
from castle_rit.models.composite import Chain
from castle_rit.models.conditional import Conditional
from castle_rit.models.continuous import Continuous
from castle_rit.models.discrete import Discrete, Softmax
from castle_rit.models.laws import drawn_scores


class Flags(Mechanism):
    """A logit for each flag, given the parents and the flags before it.

    Any other columns are normal, given the parents and all the flags.
    """

    has_noise = False

    def __init__(
        self, family: Family, regression: Regression, terms: np.ndarray, charge: float
    ) -> None:
        self.family, self.regression, self._terms = family, regression, terms
        losses, self._residual, self._weights = _fit(family.design, family.child, terms)
        self._losses = losses - family.design.kept(_root, family.child)
        self.cost = float(self._losses.sum()) + charge

    @classmethod
    def fits(cls, family: Family, best: Mechanism | None) -> Iterator[Mechanism]:
        if family.block.kind == "flags":
            regression = family.best_regression(family.design.views[GIVEN, family.child])
            for terms, charge in family.term_sets(regression):
                yield cls(family, regression, terms, charge)

    def losses(self) -> np.ndarray:
        return self._losses

    def residual(self) -> np.ndarray:
        return self._residual

    def noise(self) -> np.ndarray:
        noise, is_flag = self._residual.copy(), self.family.design.kept(_flags, self.family.child)
        missed = noise[is_flag]  # the chance of the other outcome, negative where the flag is off
        draws = np.random.default_rng(self.family.child).random(missed.shape)
        noise[is_flag] = drawn_scores(np.maximum(missed, 0), 1 - abs(missed), draws)
        return noise

    def conditional(self) -> Chain:
        return _chain(self.family.design, self.family.child, self._terms, self._weights)

    def margin(self) -> Chain:
        return root_of_flags(self.family.design, self.family.child)


def root_of_flags(design: Design, concept: int) -> Chain:
    nothing = np.zeros(0, np.int64)
    return _chain(design, concept, nothing, _fit(design, concept, nothing)[2])


def _fit(
    design: Design, child: int, terms: np.ndarray
) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
    """The losses; the residual; and the weights of each flag and of the rest, intercepts last."""
    own, is_flag = design.expand(design.own(design.views[GIVEN, child])), design.kept(_flags, child)
    features, weights = design.expand(terms), []
    losses, residual = np.zeros(design.rows), own.copy()
    for c in np.flatnonzero(is_flag):
        is_on = (own[c] > own[c].min()).astype(np.int64)
        logit, chances, _ = fit_logit(features, is_on, np.ones(design.rows), 2)
        losses -= np.log(chances[is_on, design.every_row])
        residual[c] = is_on - chances[1]
        features = np.vstack([features, own[c]])
        weights.append(logit)
    if (rest := ~is_flag).any():
        features = np.vstack([features, np.ones(design.rows)])
        weights.append(np.linalg.lstsq(features.T, own[rest].T)[0].T)
        residual[rest] = errors = own[rest] - weights[-1] @ features
        noise_cost(errors, errors, 0.0, 0.0, np.inf, losses, NO_ROWS)
    return losses, residual, weights


def _chain(design: Design, child: int, terms: np.ndarray, weights: list[np.ndarray]) -> Chain:
    version, is_flag = design.views[GIVEN, child], design.kept(_flags, child)
    cells = design.blocks[child].cells
    lines, parts = design.own(version), list[tuple[list[int], Conditional]]()
    for c, own in zip(np.flatnonzero(is_flag).tolist(), weights):
        logit = Softmax(Linear(design.encoder(terms), own))
        values = np.array([cells[:, c].min(), cells[:, c].max()])
        parts.append(([c], Discrete(values, logit, 1 / (design.rows + 1))))
        terms = np.append(terms, lines[c])
    if rest := np.flatnonzero(~is_flag).tolist():
        location = Linear(design.encoder(terms), weights[-1])
        slopes, intercepts = weights[-1][:, :-1], weights[-1][:, -1:]
        errors = design.expand(lines[rest]) - slopes @ design.expand(terms) - intercepts
        (noise, mixing), axes = noise_of(design, version, errors), design.versions[version].unfenced
        parts.append((rest, Continuous(tuple(axes[c] for c in rest), location, (noise,), mixing)))
    return Chain(child, tuple(parts))


def _root(design: Design, child: int) -> np.ndarray:
    return _fit(design, child, np.zeros(0, np.int64))[0]


def _flags(design: Design, child: int) -> np.ndarray:
    return np.array([len(np.unique(column)) <= 2 for column in design.blocks[child].cells.T])
