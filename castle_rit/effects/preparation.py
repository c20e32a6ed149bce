"""From a question and its rows to the studies that answer it: one for each filling of the gaps."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from castle_rit.effects.columns import covariate_columns, restored, subgroups_of
from castle_rit.effects.question import Question
from castle_rit.effects.rows import Rows
from castle_rit.effects.study import Study
from castle_rit.effects.treatment import MAX_COMPARED, Treatment, code_of, ordered_codes
from castle_rit.inputs.limits import check_limit
from castle_rit.rows.gaps import DRAWS, fillings
from castle_rit.values.blocks import Block, complete_mask, standardise

# A few whole numbers are taken level by level if a line is rejected at the first level, and
# explains less than the second share of the differences between them.
FAR_FROM_LINE = (1e-3, 0.9)


class Preparation:
    def __init__(self, question: Question, rows: Rows, adjusted: frozenset[int]) -> None:
        self._question, self._rows, self._adjusted = question, rows, adjusted
        self.context = range(rows.sample.size, len(rows.sample.blocks))
        self.event = None
        """The level of a yes/no effect whose chance is meant."""
        if rows.effect.kind == "categorical":
            self.event = ordered_codes(rows.effect, question.categories.get(question.effect, ()))[1]
        self.notes, self.subgroups = list[str](), list[Hashable]()
        if rows.switches and question.lag:
            self.notes.append("The cause starts once and stays, so steps count from its start.")
        if rows.cause.is_date:
            self.notes.append(
                f"{rows.cause.name!r} is a date, so it counts in seconds from 1970. For the effect "
                "of a day or a year, make it a number of those."
            )

    def studies(self) -> Iterator[Study]:
        q, sample, is_stepped = self._question, self._rows.sample, None
        has_gaps = [block.gaps is not None for block in sample.recorded]
        links = [(q.cause, q.effect)] * (not q.lag) + [
            (j, end)
            for j in sorted(self._adjusted)
            for end in (q.cause, q.effect)
            if j != end and (has_gaps[j] or has_gaps[end])
        ]
        for filled in fillings(sample, links, DRAWS):
            blocks = [restored(*pair, sample.structure) for pair in zip(sample.recorded, filled)]
            if sample.structure.subjects is not None:
                blocks[q.cause], blocks[q.effect] = self._rows.cause, self._rows.effect
            study, cause = self._study([*blocks, *filled[sample.size :]]), blocks[q.cause]
            if cause.kind == "ordered" and not study.treatment.levels and q.contrast is None:
                stepped = replace(study, treatment=self._levels(cause))
                is_stepped = (
                    self._is_far_from_line(study, stepped) if is_stepped is None else is_stepped
                )
                study = stepped if is_stepped else study
            yield study

    def _study(self, blocks: Sequence[Block]) -> Study:
        q, rows, effect = self._question, self._rows, blocks[self._question.effect]
        outcome = (
            effect.raw[:, 0] if self.event is None else np.equal(effect.cells[:, 0], self.event)
        )
        wanted = [j for j in range(len(blocks)) if j != q.cause and (q.lag or j != q.effect)]
        covariates = {j: covariate_columns(blocks[j], rows.now) for j in wanted}
        for j in self.context[len(rows.sample.lagged) :]:
            if blocks[j].kind == "numeric":  # a trend
                covariates[j] = standardise(covariates[j] ** np.arange(1, 4))
        return Study(
            treatment := self._treatment(blocks[q.cause]),
            1.0 * outcome[rows.later],
            {j: columns for j, columns in covariates.items() if columns.size},
            self._subgroups(blocks),
            rows.levels,
            rows.is_within,
            rows.clusterings,
            np.zeros((len(rows.now), 0)),
            self._phases(treatment),
        )

    def _treatment(self, cause: Block) -> Treatment:
        q, rows = self._question, self._rows
        if rows.switches and q.lag:
            return self._event_study(self._levels(cause))
        named = q.contrast and all(code_of(cause, level) is not None for level in q.contrast)
        is_worded = cause.kind == "categorical" or bool(cause.spelling)
        if cause.levels and (is_worded or named or q.among != "all"):
            return self._levels(cause)
        if q.among != "all":
            raise ValueError(
                f"among={q.among!r} needs a cause with levels, and {cause.name!r} is a dose. Leave "
                "it out, or cut the dose into levels."
            )
        is_seen = complete_mask([rows.cause])[rows.now]
        return Treatment.of_doses(cause, rows.now, is_seen, q.contrast, with_curve=q.by is None)

    def _levels(self, cause: Block) -> Treatment:
        q = self._question
        order = ordered_codes(cause, q.categories.get(q.cause, ()))
        return Treatment.of_levels(cause, self._rows.now, q.contrast, order)

    def _is_far_from_line(self, straight: Study, stepped: Study) -> bool:
        adjusted = straight.strongest({*self._adjusted, *self.context})
        idle = replace(straight, treatment=Treatment(np.zeros(straight.rows), (), 2))
        fits = [study.line(adjusted) for study in (idle, straight, stepped)]
        none, line, steps = (straight.levels.weights @ fit.residual**2 + 1e-300 for fit in fits)
        # What clustering does to the slope's variance, it does to this test.
        scores = fits[1].balancing(np.ones(1)) * fits[1].residual
        sums = np.bincount(straight.clusterings[0].clusters, scores)
        worth = straight.rows * min(scores @ scores / (sums @ sums + 1e-300), 1)
        chance = chdtrc(stepped.treatment.levels - 2, worth * np.log(line / steps))
        if is_far := chance < FAR_FROM_LINE[0] and none - line < FAR_FROM_LINE[1] * (none - steps):
            self.notes.append("The effects are far from a line, so each value is taken as a level.")
        return is_far

    def _steps_since_start(self, treatment: Treatment) -> np.ndarray | None:
        """From 1 in the first treated row, if subjects leave the control once and for good."""
        structure, is_on = self._rows.structure, treatment.values == 1
        if not self._rows.switches or treatment.levels != 2:
            return None
        steps = pd.Series(structure.steps)
        since = steps - steps.where(is_on).groupby(structure.subjects).transform("min")
        return None if (since[~is_on] > 0).any() else np.where(is_on, 1 + since, 0).astype(int)

    def _phases(self, treatment: Treatment) -> np.ndarray:
        """Indicators of the steps since the start, with mean 0 among the treated rows.

        An effect that grows would otherwise bias fixed effects, which take the early starters for
        controls of the late ones.
        """
        if (since := self._steps_since_start(treatment)) is None:
            return np.zeros((len(treatment.values), 0))
        since, weights = since.clip(0, MAX_COMPARED), self._rows.levels.weights * (since > 0)
        phases = since[:, None] == np.arange(1, since.max() + 1)
        return (phases - weights @ phases / weights.sum()) * (since[:, None] > 0)

    def _event_study(self, treatment: Treatment) -> Treatment:
        """A level for each step after the start."""
        if (since := self._steps_since_start(treatment)) is None:
            raise ValueError(
                f"lag= counts from the start of {self._rows.cause.name!r}, which must go from the "
                "control to one other level and stay there. Name the two in contrast=."
            )
        asked = self._question.lag + 1
        since = since.clip(0, max(MAX_COMPARED, asked + 1))
        comparison = treatment.comparisons[0]._replace(treated=asked)
        return Treatment(since, [comparison], max(since.max(), asked) + 1)

    def _subgroups(self, blocks: Sequence[Block]) -> np.ndarray:
        q, sample = self._question, self._rows.sample
        if q.by is None:
            return np.zeros(len(self._rows.now), int)
        if q.by == sample.size and sample.structure.environments is not None:
            codes, labels = sample.structure.environments, list(sample.structure.conditions)
        else:
            codes, labels = subgroups_of(
                sample.recorded[q.by], blocks[q.by], q.categories.get(q.by, ())
            )
        present, codes = np.unique(codes[self._rows.now], return_inverse=True)
        check_limit(len(present), MAX_COMPARED, f"subgroups in {q.quoted(q.by)}", "Merge them.")
        self.subgroups = [labels[code] for code in present]
        return codes
