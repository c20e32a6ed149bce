"""From a question and what to adjust for, to estimates with their intervals and notes."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from castle_rit._runtime.notices import listing
from castle_rit._runtime.progress import Tick
from castle_rit.effects.adjustment import LearntGraph, Plan
from castle_rit.effects.estimator import Estimated, Estimator
from castle_rit.effects.intervals import Estimate, pooled
from castle_rit.effects.preparation import Preparation
from castle_rit.effects.question import AMONG, Question, figure
from castle_rit.effects.readings import Reading, lines_of, rival_readings
from castle_rit.effects.rows import Rows
from castle_rit.effects.sensitivity import Sensitivity, sensitivity_of
from castle_rit.effects.treatment import labels_of
from castle_rit.inputs.dependence import NOTICED
from castle_rit.values.blocks import EncodedTable

# The user is told if more than this share of an answer is extrapolated.
UNSUPPORTED = 0.05


class Answers:
    """One for each comparison: in the whole table, and then in each subgroup."""

    def __init__(
        self,
        table: EncodedTable,
        question: Question,
        plan: Plan,
        doubts: LearntGraph | None,
        is_within: bool,
        tick: Tick,
    ) -> None:
        self._question, self._plan, self._doubts = question, plan, doubts
        q, self._rows = question, Rows(table, question, plan.mediators, is_within)
        self._prepared = Preparation(q, self._rows, plan.adjusted)
        # These are adjusted for under any reading of the graph.
        self._always = {*self._prepared.context, *q.holding * (not plan.entangled)}
        self._always |= {j for j in range(len(table.blocks)) if j == q.by}
        self._draws, self._adjusted = list[list[Estimated]](), list[int]()
        for study in self._prepared.studies():
            self.study, wanted = study, plan.adjusted | self._always
            if plan.is_zero:
                return
            if plan.entangled:
                self.study = study.without(q.holding, study.strongest(wanted | plan.entangled))
            self._adjusted = study.strongest(wanted)
            self._estimator = Estimator(self.study, self._adjusted, q.among, tick)
            self._draws.append(list(self._estimator.answers()))

    def doubted_by(self, other: Answers, chance: float) -> None:
        """Takes in the answers that compare subjects the other way, which has this `chance`."""
        ours, theirs = self._readings[0].found, other._readings[0].found
        if len(ours) == len(theirs) and abs(ours[0].value - theirs[0].value) > theirs[0].error:
            self._readings.append(Reading(theirs, chance))
            within, between = (ours, theirs) if self._rows.is_within else (theirs, ours)
            self._rows.notes.append(
                "Few subjects change. If those changes are real, the effect is "
                f"{figure(within[0].value, 3)}; if they are entry errors in a trait, "
                f"{figure(between[0].value, 3)}. The interval covers both. "
                "Mend the errors, or keep only the subjects that change."
            )

    @property
    def contrast(self) -> tuple | None:
        return self.study.treatment.comparisons[0].labels

    @property
    def words(self) -> str:
        event = self._prepared.event
        label = None if event is None else labels_of(self._rows.effect)[event]
        return self._question.words(self.contrast, label, self.study.rows)

    @property
    def adjusted(self) -> list[int]:
        return [
            j for j in self._adjusted if j not in (*self._prepared.context, *self._question.holding)
        ]

    def tables(self, level: float) -> tuple[pd.Series, pd.DataFrame]:
        """The answer to quote; and a row for each level, dose or subgroup."""
        ends = np.array([reading.ends(level) for reading in self._readings])
        found = pd.DataFrame(
            {
                "estimate": [one.value for one in self._readings[0].found],
                "low": -np.inf if self._plan.is_blocked else np.fmin.reduce(ends[..., 0]),
                "high": np.inf if self._plan.is_blocked else np.fmax.reduce(ends[..., 1]),
                "standard_error": [one.error for one in self._readings[0].found],
                "overlap": 1 - self._unsupported,
            }
        )
        q, comparisons = self._question, self.study.treatment.comparisons
        values = pd.Index(
            [one.labels[1] for one in comparisons if one.labels],
            name=q.names[q.cause],
            tupleize_cols=False,
        )
        if q.by is None:
            return found.iloc[0], found.tail(len(values)).set_axis(values)
        groups = pd.Index(self._prepared.subgroups, name=q.names[q.by], tupleize_cols=False)
        index = pd.MultiIndex.from_product([values, groups]) if len(values) > 1 else groups
        rows = found if len(groups) == 1 else found[found.index % (len(groups) + 1) > 0]
        return found.iloc[0], rows.set_axis(index)

    def sensitivity(self) -> Sensitivity | None:
        if self._plan.is_zero or self._plan.is_blocked:
            return None
        spans = dict(zip(self._adjusted, self.study.spans(self._adjusted)))
        shares = self._estimator.line.shares([spans[j] for j in self.adjusted], self._targets[0])
        exposure = np.mean([draw[0].exposure for draw in self._draws]) + 1e-300
        names = [self._question.names[j] for j in self.adjusted]
        return sensitivity_of(self._readings[0].found[0].value / exposure, shares, names)

    def notes(self) -> Iterator[str]:
        yield from self._rows.notes + self._prepared.notes
        if not self._plan.is_zero:
            yield from self._notes_on_rows()
            yield from self._notes_on_overlap()
        yield from self._plan.notes
        yield from _notes_on_doubts(self._question, self._readings[0].found[0], self._readings[1:])

    @cached_property
    def _readings(self) -> list[Reading]:
        """The likeliest comes first."""
        if self._plan.is_zero:
            answers = product(self.study.treatment.comparisons, self.study.populations())
            return [Reading([Estimate(0.0, 0.0) for _ in answers])]
        best = [
            pooled([one.estimate for one in same], self._rows.seen) for same in zip(*self._draws)
        ]
        lines = lines_of(self.study, self._targets, self._always)
        return [Reading(best), *(rival_readings(self._doubts, best, lines) if self._doubts else ())]

    @property
    def _targets(self) -> list[np.ndarray]:
        return [one.target for one in self._draws[-1]]

    @cached_property
    def _unsupported(self) -> np.ndarray:
        shares = [[one.unsupported for one in draw] for draw in self._draws]
        return np.mean(shares, axis=0) if shares else np.zeros(len(self._readings[0].found))

    def _notes_on_rows(self) -> Iterator[str]:
        study, rows = self.study, self._rows
        if (self._plan.adjusted | self._always) & study.covariates.keys() != {*self._adjusted}:
            yield "The rows are too few to adjust for all, so the least related are left out."
        if rows.sample.lagged:
            yield (
                "This is the effect of a change in one time step, with earlier steps held fixed."
                + " Pass lag= for the effect that comes later." * (not self._question.lag)
            )
        if (inflation := study.clusterings[-1].inflation) > NOTICED:
            count = figure(inflation, 2)
            yield f"For this pair, {count} rows count as one, which widens the interval."
        changing = (
            pd.Series(study.treatment.values).groupby(study.clusterings[0].clusters).nunique() > 1
        )
        if rows.is_within and changing.sum() == 1 < len(changing):
            yield (
                "The cause changes in only one subject. A clustered interval then leaves out that "
                "subject's own chance swings, and is too narrow."
            )

    def _notes_on_overlap(self) -> Iterator[str]:
        """A dose's curve has its own in the table."""
        is_curve = self.contrast is None and self._question.by is None
        shares = self._unsupported[: 1 if is_curve else None]
        if (worst := shares.max()) <= UNSUPPORTED:
            return
        note = (
            f"Poor overlap: {'up to ' * (len(shares) > 1)}{worst:.0%} of the rows asked about have "
            "no like rows to compare with. The estimate is the regression's, an extrapolation, "
            "and the interval is widened for that."
        )
        others = [among for among in AMONG if self._estimator.unsupported(among) <= UNSUPPORTED]
        if self.study.treatment.levels and others and worst < 1:
            note += f" The data can support among={' or '.join(map(repr, others))}."
        yield note


def _notes_on_doubts(q: Question, best: Estimate, rivals: Sequence[Reading]) -> Iterator[str]:
    def changed(readings: Sequence[Reading]) -> str:
        found = [one.found[0].value for one in readings]
        if max(abs(value - best.value) for value in found) <= best.error:
            return "some rows of the table, and their intervals cover that"
        values = " or ".join(dict.fromkeys(figure(end(found), 3) for end in (min, max)))
        return f"the answer to {values}, and the interval covers that"

    if mediated := [one for one in rivals if one.mediators]:
        names = listing(sorted({q.names[j] for one in mediated for j in one.mediators}, key=str))
        yield (
            f"No edge says whether the cause leads to {names}. Counting such concepts as "
            f"mediators changes {changed(mediated)}. Settle it with tiers."
        )
    if turned := [one for one in rivals if one.turned]:
        edges = "; ".join(f"{q.quoted(i)} - {q.quoted(j)}" for i, j in turned[0].turned)
        yield (
            f"Undecided directions change {changed(turned)}. Settle these with Knowledge, the "
            f"weightiest first: {edges}."
        )
