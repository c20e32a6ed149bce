"""The outcome's flexible model: a ridge regression on curves and interactions, plus boosting."""

from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.optimize import lsq_linear

from castle_rit.effects.learners import CrossFitting, boosted
from castle_rit.effects.regression import Regression
from castle_rit.effects.study import Study, products
from castle_rit.effects.treatment import Contrast
from castle_rit.features.axes import Axis
from castle_rit.features.scales import scales_of
from castle_rit.kernels.arrays import GIVEN
from castle_rit.values.blocks import standardise

# A number gets this many curves. Curves, products of covariates, and products with the cause each
# get at most this many columns, and fewer in a table that would have more cells than this.
CURVES = 4
COLUMNS = 120
CELLS = 20_000_000


class FlexibleModel:
    """A blend of the line and both additions, by how well each predicts rows that it has not seen.

    `held` has the covariates' columns, the most relevant first.
    """

    def __init__(self, study: Study, line: Regression, held: np.ndarray, folds: CrossFitting):
        self._study, self._line, self._held, self._folds = study, line, held, folds
        self._width = min(COLUMNS, CELLS // study.rows)
        self.by_level = bool(study.treatment.levels) and not study.is_within
        """Whether the cause has propensities. Otherwise it is additive in boosting's part."""
        self.ridge = self._fit_ridge()
        self._fits, predictions = list[tuple](), np.zeros((3, study.rows))
        for fitted, rows in folds:
            slopes = [one.slopes_without(rows) for one in (line, self.ridge)]
            left = line.outcome[fitted] - self.ridge.features[fitted] @ slopes[1]
            boost = boosted(self._inputs(study.treatment.values, fitted), left)
            predictions[0, rows] = line.features[rows] @ slopes[0]
            predictions[1, rows] = self.ridge.features[rows] @ slopes[1] - predictions[0, rows]
            predictions[2, rows] = boost(self._inputs(study.treatment.values, rows))
            self._fits.append((rows, *slopes, boost))
        roots, additions = np.sqrt(study.levels.weights), study.levels.removed(predictions[1:].T)
        self.line_residual = line.outcome - predictions[0]
        scale = roots / (self.line_residual.std() + 1e-300)
        self._blend = lsq_linear(additions * scale[:, None], self.line_residual * scale, (0, 1)).x
        self.residual = self.line_residual - additions @ self._blend

    def differences(self, comparison: Contrast) -> tuple[np.ndarray, np.ndarray]:
        """By row: how far the ridge's first features move, and the effect."""
        control, treated, run, _ = comparison
        moves, effects = self._moving(treated) - self._moving(control), np.empty(self._study.rows)
        shared = self._study.cause_at(control).shape[1]
        for rows, line, ridge, boost in self._fits:
            effects[rows] = (1 - self._blend[0]) * moves[rows, :shared] @ line[:shared]
            effects[rows] += self._blend[0] * moves[rows] @ ridge[: moves.shape[1]]
            if self.by_level:
                rise = boost(self._inputs(treated, rows)) - boost(self._inputs(control, rows))
                effects[rows] += self._blend[1] * rise
        return moves / np.reshape(run, (-1, 1)), effects / run

    @cached_property
    def expected_cause(self) -> np.ndarray:
        """The mean of each of the cause's columns given the covariates, less any levels."""
        levels, treatment = self._study.levels, self._study.treatment
        columns, held = levels.removed(treatment.line(treatment.values)), levels.removed(self._held)
        expected = np.zeros(columns.shape)
        for column, own in zip(columns.T, expected.T):
            line = Regression(held, column, levels, np.ones(held.shape[1]))
            for fitted, rows in self._folds:
                own[rows] = boosted(self._held[fitted], line.residual[fitted])(self._held[rows])
            own[:] = levels.removed(own)
            own *= np.clip(own @ line.residual / (own @ own + 1e-300), 0, 1)
            own += column - line.residual
        return expected

    def _fit_ridge(self) -> Regression:
        study, few = self._study, self._held[:, : int(np.sqrt(2 * self._width))]
        blocks = [*self._moving_blocks(study.treatment.values)]
        blocks += [self._held if self.by_level else np.hstack([self._held, self.expected_cause])]
        blocks += [_curves(self._held, self._width)]
        blocks += [standardise(np.multiply(*few.T[np.array(np.triu_indices(few.shape[1], 1))]).T)]
        features = study.levels.removed(np.hstack(blocks))
        spans = [slice(*ends) for ends in pairwise(np.cumsum([0, *(b.shape[1] for b in blocks)]))]
        ridge = Regression(features, self._line.outcome, study.levels, np.zeros(features.shape[1]))
        ridge.ridges[spans[4]] += 1e-3
        # A dose's square is not shrunk: a bend too faint to pay its charge still biases a contrast.
        ridge.tune([*spans[2:4], *spans[5:]])
        return ridge

    def _moving_blocks(self, at: np.ndarray | float) -> tuple[np.ndarray, ...]:
        """The cause's line, its curves, and its products with the covariates."""
        study, line = self._study, self._study.treatment.line(at)
        modifiers = np.hstack([study.phases, self._modifiers[:, : self._width // line.shape[1]]])
        return study.cause_at(at), *study.treatment.curves(at), products(line, modifiers)

    @cached_property
    def _modifiers(self) -> np.ndarray:
        """Within subjects, the effect may vary only with their traits."""
        if not self._study.is_within:
            return self._held
        return self._held[:, self._study.levels.removed(self._held).std(axis=0) < 1e-3]

    def _moving(self, at: np.ndarray | float) -> np.ndarray:
        return np.hstack(self._moving_blocks(at))

    def _inputs(self, at: np.ndarray | float, rows: np.ndarray) -> np.ndarray:
        if not self.by_level:
            return self._held[rows]
        codes = np.broadcast_to(at, self._study.rows)[rows, None]
        return np.hstack([codes == np.arange(1, self._study.treatment.levels), self._held[rows]])


def _curves(columns: np.ndarray, most: int) -> np.ndarray:
    curves = [np.zeros((len(columns), 0))]
    for column in columns.T:
        values, counts = np.unique(column, return_counts=True)
        if len(values) > 2 and len(curves) * CURVES <= most:
            axis = Axis(scales_of(values, counts, False)[GIVEN], values, counts, CURVES, False)
            curves.append(axis.curves[:, axis.encode(column)[1]].T)
    return np.hstack(curves)
