"""The doubly robust estimate, drawn towards the line's as far as the line is right."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtr

from castle_rit._runtime.progress import Tick
from castle_rit.effects.flexible import FlexibleModel
from castle_rit.effects.intervals import Estimate, with_error, with_skew
from castle_rit.effects.learners import CrossFitting, propensities
from castle_rit.effects.overlap import Population, by_density, by_propensity
from castle_rit.effects.study import Study
from castle_rit.effects.treatment import Contrast

# Up to the first chi-square against the line the estimate is the line's, and from the second on
# wholly the doubly robust one.
AGAINST_LINE = (2.0, 10.0)


class Estimated(NamedTuple):
    estimate: Estimate
    unsupported: float
    """The share of the rows asked about for which it is an extrapolation."""
    exposure: float
    """The most that a hidden confounder of strength 1 could move it."""
    target: np.ndarray
    """As `Study.target` gives it."""


class Estimator:
    def __init__(self, study: Study, adjusted: Sequence[int], among: str, tick: Tick) -> None:
        self._among = among
        self.study, self.line, self._held = study, study.line(adjusted), study.held(adjusted)
        self._folds = CrossFitting(study.clusterings[0].clusters, study.treatment.values, tick)
        self._model = FlexibleModel(study, self.line, self._held, self._folds)

    def answers(self) -> Iterator[Estimated]:
        """For each comparison: in the whole table, and then in each subgroup."""
        for comparison in self.study.treatment.comparisons:
            moves, effects = self._model.differences(comparison)
            for weights in self.study.populations():
                population = self._population(comparison, self._among, weights)
                yield self._answer(comparison, population, moves, effects)

    def unsupported(self, among: str) -> float:
        """The greatest share in any answer, had the question been among those."""
        answers = product(self.study.treatment.comparisons, self.study.populations())
        return max(self._population(one, among, weights).unsupported for one, weights in answers)

    def _population(self, comparison: Contrast, among: str, weights: np.ndarray) -> Population:
        """Within subjects, the levels are additive by assumption, so overlap needs no check."""
        values = self.study.treatment.values
        if self._model.by_level:
            return by_propensity(values, self._propensities, comparison, among, weights)
        if self.study.treatment.levels:
            level = {"treated": comparison.treated, "untreated": comparison.control}.get(among)
            members = weights * (level is None or values == level)
            return Population(members / (members.sum() or 1), None, 0 if members.any() else np.inf)
        expected = values.std() * self._model.expected_cause[:, 0] * (not self.study.is_within)
        return by_density(values, values.mean() + expected, comparison, weights)

    def _answer(
        self, comparison: Contrast, population: Population, moves: np.ndarray, effects: np.ndarray
    ) -> Estimated:
        study, line, model, shares = self.study, self.line, self._model, population.shares
        target = study.target(comparison, shares)
        if np.array_equal(comparison.control, comparison.treated):  # a curve's median dose
            return Estimated(Estimate(0.0, 0.0), min(population.unsupported, 1), 0.0, target)
        straight = line.balancing(target)
        balanced = model.ridge.balancing(shares @ moves, population.inverse)
        values = straight @ line.outcome, shares @ effects + balanced @ model.residual
        scores = (
            straight * line.residual,
            balanced * model.residual + shares * (effects - shares @ effects),
        )
        gap = values[1] - values[0]
        share = self._robust_share(self._chi_square(gap, scores[1] - scores[0]), straight)
        blended = (1 - share) * scores[0], share * scores[1]
        found = with_error(values[0] + share * gap, line, straight, blended, study.clusterings)
        weights = (1 - share) * straight + share * balanced
        residual = (1 - share) * line.residual + share * model.residual
        unsupported = population.unsupported if line.can_balance(target) else np.inf
        errors = [
            found.error,
            np.sqrt(share * (1 - share)) * gap,  # not knowing which of the two is right
            share * model.ridge.shrinkage(shares @ moves, balanced) * residual.std(),
            # Where nothing shows the other outcome, its mean may be as far off as one row's is.
            unsupported * line.outcome.std(),
            *weights @ study.mediated,
        ]
        estimate = with_skew(
            found._replace(error=np.hypot.reduce(errors)), weights, study.outcome, residual
        )
        exposure = np.hypot.reduce(weights) * np.hypot.reduce(residual)
        return Estimated(estimate, min(unsupported, 1), exposure, target)

    def _robust_share(self, disagreement: float, straight: np.ndarray) -> float:
        """From the chi-square between the two estimates, and the line's weights."""
        nothing, clusters = (0 * straight,) * 2, self.study.clusterings[:1]
        freedom = with_error(0.0, self.line, straight, nothing, clusters).freedom
        tail = stdtr(freedom, -np.sqrt(max(self._misfit, disagreement)))  # few clusters say less
        return float(np.interp(ndtri(tail) ** 2, AGAINST_LINE, (0, 1)))

    def _chi_square(self, total: float, scores: np.ndarray) -> float:
        sums = np.bincount(self.study.clusterings[0].clusters, scores)
        return float(total**2 / (sums @ sums + 1e-300))

    @cached_property
    def _misfit(self) -> float:
        """The chi-square of the flexible model against the line, on rows that neither has seen."""
        weights, model = self.study.levels.weights, self._model
        before, after = weights * model.line_residual**2, weights * model.residual**2
        likelihood = self.study.rows * np.log((before.sum() + 1e-300) / (after.sum() + 1e-300))
        # Between nested models, the ratio of likelihoods is four times Vuong's chi-square.
        gains = before - after
        return np.clip(likelihood, 0, 4 * self._chi_square(gains.sum(), gains - gains.mean()))

    @cached_property
    def _propensities(self) -> np.ndarray:
        treatment = self.study.treatment
        return propensities(self._held, treatment.values, treatment.levels, self._folds)
