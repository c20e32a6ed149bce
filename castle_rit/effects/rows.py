"""`Rows`: which rows answer a question, whose levels they lose, and how they are clustered."""

import re
from dataclasses import replace
from functools import cached_property

import numpy as np

from castle_rit._runtime.notices import listing
from castle_rit.effects.columns import values_apart
from castle_rit.effects.intervals import Clustering
from castle_rit.effects.question import Question
from castle_rit.effects.regression import FixedEffects
from castle_rit.inputs.limits import MIN_ROWS
from castle_rit.rows.lags import windows
from castle_rit.rows.levels import switches_once
from castle_rit.rows.periods import periods_of
from castle_rit.rows.sample import sample_of
from castle_rit.rows.traits import chance_of_varying
from castle_rit.values.blocks import Block, EncodedTable, complete_mask

# With fewer groups than this, their scatter gives no error at all.
LEAST_CLUSTERS = 3


def chance_of_within(table: EncodedTable, question: Question) -> float:
    """That subjects are to be compared with themselves. A trait's effect lies between them."""
    if (subjects := table.structure.subjects) is None:
        return 0.0
    return min(
        chance_of_varying(table.blocks[j], subjects) for j in (question.cause, question.effect)
    )


class Rows:
    def __init__(
        self, table: EncodedTable, question: Question, mediators: frozenset[int], is_within: bool
    ) -> None:
        self._question, self.is_within, self.notes = question, is_within, list[str]()
        structure, ends = table.structure, (question.cause, question.effect)
        subjects = structure.subjects
        self.switches = is_within and switches_once(table.blocks[ends[0]], structure)
        # The past of an outcome already holds the effect of a cause that was there before.
        if self.switches or (subjects is not None and not is_within):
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
        self.notes += [*_nines_apart(self.cause), *_nines_apart(self.effect)]
        usable = ~self._acted_on({question.effect, *mediators} - {*question.holding})[later]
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
    def levels(self) -> FixedEffects:
        subjects, weights, groupings = self.structure.subjects, self.structure.weights, []
        weights = np.ones(len(self.now)) if weights is None else weights
        if self.is_within and subjects is not None:
            groupings.append(_renumbered(subjects))
        if self._periods and not self._periods[1]:
            groupings.append(self._periods[0])
        return FixedEffects(weights / weights.mean(), groupings)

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
    def _periods(self) -> tuple[np.ndarray, bool] | None:
        """Each row's period, and whether the cause describes a period, as a national law does."""
        if (periods := periods_of(self.sample.structure)) is None:
            return None
        return _renumbered(periods[self.now]), chance_of_varying(self.cause, periods) < 0.5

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


def _nines_apart(block: Block) -> list[str]:
    """A 99 may be a code for a gap, or a price, so it is only named."""
    return [
        f"In {block.name!r}, {value:.15g} lies apart from all else. It is kept as a value: if it "
        "stands for a gap, replace it with NaN."
        for value in values_apart(block)
        if re.fullmatch(r"-?9+", f"{value:.15g}")
    ]


def _renumbered(groups: np.ndarray) -> np.ndarray:
    return np.unique(groups, return_inverse=True)[1]
