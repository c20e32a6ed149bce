"""`Rows`: which rows answer a question, whose levels they lose, and how they are clustered."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from castle_rit._runtime.notices import listing
from castle_rit.effects.columns import codes_for_gaps
from castle_rit.effects.intervals import Clustering
from castle_rit.effects.question import Question
from castle_rit.effects.regression import Levels
from castle_rit.inputs.limits import MIN_ROWS
from castle_rit.rows.lags import windows
from castle_rit.rows.levels import mostly_alone, switches_once
from castle_rit.rows.periods import periods_of
from castle_rit.rows.sample import sample_of
from castle_rit.rows.traits import trait_weight
from castle_rit.values.blocks import Block, EncodedTable, complete_mask

# With fewer groups than this, their scatter gives no error at all.
LEAST_CLUSTERS = 3


class Rows:
    def __init__(self, table: EncodedTable, question: Question, mediators: frozenset[int]) -> None:
        self._question, self.notes = question, list[str]()
        structure, ends = table.structure, (question.cause, question.effect)
        subjects = structure.subjects
        self.within = 0.0
        """The share of a subject's level that is taken out. A trait's effect lies in the levels."""
        if subjects is not None and not mostly_alone(subjects):
            self.within = 1 - max(trait_weight(table.blocks[j], subjects) for j in ends)
        self.switches = bool(self.within) and switches_once(table.blocks[ends[0]], structure)
        # The past of an outcome already holds the effect of a cause that was there before.
        if self.switches or (subjects is not None and not self.within):
            structure = replace(structure, lags=0)
        self.sample = sample = sample_of(replace(table, structure=structure), ())
        self.cause, self.effect = (sample.recorded[j] for j in ends)
        now = later = np.arange(sample.rows)
        if question.lag and not self.switches:
            assert sample.structure.steps is not None
            now, later = windows(sample.structure.steps, [-question.lag])
        has_cause, has_effect = (
            complete_mask([self.cause])[now],
            complete_mask([self.effect])[later],
        )
        usable = ~self._coded(self.cause)[now] & ~self._coded(self.effect)[later]
        usable &= ~self._acted_on({question.effect, *mediators} - {*question.holding})[later]
        # A filled-in cause or effect would carry the error of its subject's level.
        usable &= has_cause & has_effect | (subjects is None)
        if sample.structure.weights is not None:
            usable &= sample.structure.weights[now] > 0
        self.now, self.later = now[usable], later[usable]
        """The sample's rows that hold the cause, and for each the one that holds the effect."""
        if (both := (has_cause & has_effect)[usable].sum()) < MIN_ROWS:
            raise ValueError(f"Only {both} rows have both the cause and the effect.")
        self.seen = both / len(self.now)
        self.structure = sample.structure.take(self.now)

    @cached_property
    def levels(self) -> Levels:
        subjects, weights, groupings = self.structure.subjects, self.structure.weights, []
        weights = np.ones(len(self.now)) if weights is None else weights
        if self.within and subjects is not None:
            groupings.append((_renumbered(subjects), self.within))
        if self._periods and self._periods[1] < 1:
            groupings.append((self._periods[0], 1 - self._periods[1]))
        return Levels(weights / weights.mean(), groupings)

    @cached_property
    def clusterings(self) -> list[Clustering]:
        """Subjects, or else stretches of a series; and last the single rows."""
        q, structure, n = self._question, self.structure, len(self.now)
        groupings = [] if structure.subjects is None else [_renumbered(structure.subjects)]
        groupings += [self._periods[0]] if self._periods and self._periods[1] else []
        found = [Clustering(groups) for groups in groupings if groups.max() + 1 >= LEAST_CLUSTERS]
        # Without subjects or lags to allow for the dependence, a row may be worth less than one.
        inflation = (
            1.0 if found or self.sample.lagged else self.sample.dependence[q.cause, q.effect]
        )
        if structure.steps is not None and not found:
            length = round(2 * (n ** (1 / 3) + q.lag))
            found = [Clustering(structure.steps.argsort().argsort() // length)]
        return [*found, Clustering(np.arange(n), inflation)]

    @cached_property
    def _periods(self) -> tuple[np.ndarray, float] | None:
        """Each row's period, and how far the cause describes a period, as a national law does."""
        if (periods := periods_of(self.sample.structure)) is None:
            return None
        return _renumbered(periods[self.now]), trait_weight(self.cause, periods)

    def _coded(self, block: Block) -> np.ndarray:
        if codes := codes_for_gaps(block):
            self.notes.append(
                f"In {block.name!r}, {listing(codes)} lies apart from all other values and is read "
                "as a code for a gap, so those rows are left out."
            )
        return np.isin(block.raw[:, 0], codes)

    def _acted_on(self, concepts: set[int]) -> np.ndarray:
        """The rows of the experiments that are said to act on any of these, or that hold one."""
        structure, codes = self.sample.structure, set[int]()
        if structure.environments is None:
            return np.zeros(self.sample.rows, bool)
        for block in (self.sample.recorded[j] for j in concepts):
            codes |= {code for code, names in structure.targets.items() if block.name in names}
            codes.update(() if block.held is None else structure.environments[block.held])
        left_out = sorted(codes) * (len(codes) < len(structure.conditions))
        if left_out:
            self.notes.append(
                f"The rows of {listing(structure.conditions[code] for code in left_out)} are left "
                "out, since an experiment acts there on the effect or on the way to it."
            )
        return np.isin(structure.environments, left_out)


def _renumbered(groups: np.ndarray) -> np.ndarray:
    return np.unique(groups, return_inverse=True)[1]
