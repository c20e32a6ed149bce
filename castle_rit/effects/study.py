"""`Study`: the rows that answer a question, as the arrays that the estimators take."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from castle_rit.effects.intervals import Clustering
from castle_rit.effects.regression import FixedEffects, Regression
from castle_rit.effects.treatment import Contrast, Treatment
from castle_rit.values.blocks import standardise

# The line has at most one column for this many rows, and at most this many in all.
ROWS_PER_COLUMN = 4
MAX_COLUMNS = 1200
# With this many rows for each column of the covariates, it has their squares too.
ROWS_PER_SQUARE = 40


@dataclass(frozen=True, eq=False)
class Study:
    treatment: Treatment
    outcome: np.ndarray
    covariates: Mapping[int, np.ndarray]
    """The standardised columns of each concept, and then of the context."""
    subgroups: np.ndarray
    """Each row's code. Without `by`, they are all 0."""
    levels: FixedEffects
    is_within: bool
    """Whether subjects are compared with themselves."""
    clusterings: Sequence[Clustering]
    mediated: np.ndarray
    """(rows, columns): the errors of what held mediators add, if that has left the outcome."""
    phases: np.ndarray
    """(rows, columns): the time since a treatment started, with which its effect may vary."""

    @property
    def rows(self) -> int:
        return len(self.outcome)

    def populations(self) -> Iterator[np.ndarray]:
        """The weights of the rows in the whole table, and then in each subgroup."""
        yield self.levels.weights
        for code in range(self._memberships.shape[1] + 1 if self.subgroups.any() else 0):
            yield self.levels.weights * (self.subgroups == code)

    def cause_at(self, at: np.ndarray | float) -> np.ndarray:
        """The line's columns for the cause: in all the rows, and again in each later subgroup."""
        line = self.treatment.line(at)
        return np.hstack([line, products(line, self._memberships)])

    def target(self, comparison: Contrast, shares: np.ndarray) -> np.ndarray:
        """How far a comparison moves those columns, on average over rows with these `shares`."""
        moves = self.cause_at(comparison.treated) - self.cause_at(comparison.control)
        return (shares / comparison.run) @ moves

    def held(self, adjusted: Collection[int]) -> np.ndarray:
        return np.hstack([self._memberships, *(self.covariates[j] for j in adjusted)])

    def line(self, adjusted: Collection[int]) -> Regression:
        """The outcome on the cause and the covariates, and last on the squares of those.

        Many faint bends add up to a bias that no test would see, and squares cost next to nothing
        where rows are plentiful. Within subjects it stays the usual fixed-effects regression.
        """
        cause, held = self.cause_at(self.treatment.values), self.held(adjusted)
        if not self.is_within and self.rows > ROWS_PER_SQUARE * held.shape[1]:
            between = (held > held.min(axis=0)) & (held < held.max(axis=0))
            held = np.hstack([held, standardise(held[:, between.any(axis=0)].clip(-3, 3) ** 2)])
        # Where the covariates determine the cause, their ridge leaves the cause its link.
        ridges = np.r_[np.zeros(cause.shape[1]), np.full(held.shape[1], 1e-7 * self.rows)]
        features = self.levels.removed(np.hstack([cause, held]))
        return Regression(features, self._left, self.levels, ridges)

    def spans(self, adjusted: Sequence[int]) -> list[slice]:
        """Where each of them stands among the line's features."""
        widths = [self.covariates[j].shape[1] for j in adjusted]
        start = self.cause_at(0).shape[1] + self._memberships.shape[1]
        return [slice(*ends) for ends in pairwise(np.cumsum([start, *widths]))]

    def without(self, held: Sequence[int], given: Sequence[int]) -> Study:
        """The outcome less what the mediators `held` add, given the cause and `given`.

        A mediator that confounds a held one can be neither adjusted for nor left out. This is
        sequential g-estimation (Vansteelandt, 2009).
        """
        line = self.line([*given, *held])
        spans = self.spans([*given, *held])
        at = slice(spans[len(given)].start, spans[-1].stop)
        influences = line.features @ line.solve(np.eye(len(line.gram))[:, at])
        errors = np.linalg.qr(influences * (self.levels.weights * line.residual)[:, None]).R
        outcome = self.outcome - line.features[:, at] @ line.slopes[at]
        return replace(self, outcome=outcome, mediated=line.features[:, at] @ errors.T)

    def strongest(self, adjusted: Collection[int]) -> list[int]:
        """As many as the rows can carry, from those most closely related to both ends."""
        ends = standardise(
            np.column_stack([self._left, self.treatment.line(self.treatment.values)])
        )

        def related(j: int) -> float:
            correlations = abs(ends.T @ self.covariates[j]).max(axis=1) / self.rows
            return correlations[0] * (correlations[1:].max() + 0.1)

        ranked = sorted(self.covariates.keys() & set(adjusted), key=lambda j: -related(j))
        widths = np.cumsum([self.covariates[j].shape[1] for j in ranked])
        return np.compress(widths < min(self.rows / ROWS_PER_COLUMN, MAX_COLUMNS), ranked).tolist()

    @cached_property
    def _left(self) -> np.ndarray:
        return self.levels.removed(self.outcome)

    @cached_property
    def _memberships(self) -> np.ndarray:
        return 1.0 * (self.subgroups[:, None] == np.arange(1, self.subgroups.max() + 1))


def products(ones: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Of each column of `ones` with each of `others`."""
    return (ones[:, None] * others[:, :, None]).reshape(len(ones), -1)
