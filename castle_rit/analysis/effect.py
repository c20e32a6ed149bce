"""`estimate_effect`: how much one concept changes another, by all paths."""

from collections.abc import Callable, Hashable
from copy import copy
from dataclasses import dataclass, replace
from functools import cache
from math import inf
from typing import Any

import networkx as nx
import numpy as np
from castle.common import BaseLearner

from castle_rit._runtime.notices import kept_notices, listing
from castle_rit.analysis.adjustment import Adjustment, Question
from castle_rit.analysis.estimation import Estimate, adjusted_slope, pooled, strongest
from castle_rit.analysis.readings import Reading, rival_readings
from castle_rit.analysis.workers import one_quiet_thread
from castle_rit.host.learner import ConceptLearner
from castle_rit.host.options import check_number
from castle_rit.host.wrapper import RIT
from castle_rit.inputs.limits import MIN_ROWS
from castle_rit.mechanisms.design import Design
from castle_rit.pipeline import Outcome
from castle_rit.rows.gaps import fillings
from castle_rit.rows.sample import Sample
from castle_rit.values.blocks import EncodedTable, complete_mask
from castle_rit.values.graphs import digraph, grow_dag
from castle_rit.values.names import position_of
from castle_rit.values.stored import Stored

# Gaps are filled this many times.
DRAWS = 8
# Curves cost less here than in the search, since one that is left out biases the estimate.
LENIENCE = 0.5


@dataclass(frozen=True, repr=False)
class Effect(Stored):
    """The mean change in `effect` for one unit of `cause`, by all paths.

    A yes/no concept goes from 0 to 1, from False to True, or else in sorted order. As an effect,
    it is the chance of its second level.

    Attributes
    ----------
    cause, effect
    estimate : float
        Under the likeliest graph.
    interval : (float, float)
        It covers each reading of the doubtful edges, and has no ends if a hidden cause blocks it.
    adjusted_for : tuple
    notes : tuple of str

    Examples
    --------
    >>> from castle_rit import NotearsRIT, datasets, estimate_effect
    >>> estimate_effect(NotearsRIT(), datasets.simulate_lawn()[0], "wet", "slips").adjusted_for
    ('rain', 'sprinkler')
    """

    cause: Hashable
    effect: Hashable
    estimate: float
    interval: tuple[float, float]
    adjusted_for: tuple[Hashable, ...]
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        low, high = self.interval
        head = f"Effect of {self.cause} on {self.effect}: {self.estimate:.4g}"
        head += f" ({low:.4g} to {high:.4g})"
        return "\n".join(
            [head, f"Adjusted for {listing(self.adjusted_for, 20) or 'nothing'}.", *self.notes]
        )


def estimate_effect(
    learner: BaseLearner, data: Any, cause: Hashable, effect: Hashable, *, level: float = 0.95
) -> Effect:
    """Learn a graph with a copy of `learner`, choose what to adjust for, and estimate the effect.

    Parameters
    ----------
    learner : learner object
        Its concepts, knowledge and other keywords apply. One of gCastle's is wrapped in `RIT`.
    data : DataFrame or array
    cause, effect : concept names
        Each is one number, or has two levels.
    level : float
        Of the interval.

    Examples
    --------
    >>> from castle_rit import NotearsRIT, datasets, estimate_effect
    >>> data, _ = datasets.simulate_lawn()
    >>> low, high = estimate_effect(NotearsRIT(), data, "rain", "slips").interval
    >>> low < 1 < high
    True
    """
    check_number("level", level, below=1, strict=True)
    learner = copy(learner) if isinstance(learner, ConceptLearner) else RIT(learner)
    learner.orientation = "search"
    with kept_notices() as notes:
        table = learner.read(data)
    one, other = (
        _position(table, name, role) for name, role in [(cause, "cause"), (effect, "effect")]
    )
    if one == other:
        raise ValueError(f"The cause and the effect are both {cause!r}.")
    outcome, names = learner.learn_encoded(table), [block.name for block in table.blocks]
    assert outcome.sample is not None
    question = Question(one, other, outcome.findings, learner.constraints(table).allowed)
    with one_quiet_thread():
        estimate_under, kept = _estimator(
            outcome.sample, question, _usable_rows(outcome, question, notes)
        )
        adjustment = question.adjustment()
        best = estimate_under(adjustment)
        rivals = rival_readings(question, estimate_under)
    ends = [end for reading in [Reading(best), *rivals] for end in reading.ends(level)]
    if adjustment is None:
        notes.append(
            f"In the graph, {names[other]!r} comes before {names[one]!r}, so the effect is 0."
        )
    elif not nx.has_path(digraph(question.dag), one, other):
        notes.append(
            f"The graph has no path from {names[one]!r} to {names[other]!r}. The estimate takes "
            "any weak one to run that way."
        )
    if outcome.sample.lagged:
        notes.append(
            "This is the effect within one time, with the earlier times held fixed. "
            "result.drivers lists the effects that come later."
        )
    if rivals:
        doubts = dict.fromkeys(edge for rival in rivals for edge in rival.turned)
        edges = "; ".join(f"{names[i]!r} - {names[j]!r}" for i, j in doubts)
        values = ", ".join(dict.fromkeys(f"{rival.found.value:.3g}" for rival in rivals))
        notes.append(
            f"Undecided directions change the answer, to {values}, and the interval covers each. "
            f"Settle these with Knowledge: {edges}."
        )
    for i, j, chance in question.blocking():
        ends += [-inf, inf]
        notes.append(
            f"A hidden common cause of {names[i]!r} and {names[j]!r} (probability {chance:.2f}) "
            "blocks the answer: the estimate is only an association. Measure that cause, or "
            "experiment."
        )
    if any(
        edge.poor_fit and {edge.cause, edge.effect} == {one, other}
        for edge in outcome.findings.edges
    ):
        notes.append(
            "The edge between the two fits poorly, which a hidden cause or an "
            "interaction would explain."
        )
    adjusted = sorted(kept(adjustment or frozenset()), key=table.positions.__getitem__)
    if len(adjusted) < len(adjustment or ()):
        notes.append(
            "The rows are too few to adjust for every concept, so the least related are left out."
        )
    return Effect(
        names[one],
        names[other],
        best.value,
        (min(ends), max(ends)),
        tuple(names[j] for j in adjusted),
        tuple(notes),
    )


def _position(table: EncodedTable, name: Hashable, role: str) -> int:
    name = table.names[position_of(table.names, "concept", role)(name)]
    for j, block in enumerate(table.blocks):
        if block.name == name and block.width == 1 and (block.is_scalar or len(block.levels) == 2):
            return j
    raise ValueError(
        f"The {role} must be one number or have two levels, and {name!r} is constant or has more. "
        "Choose one column, or keep the rows of two levels."
    )


def _usable_rows(outcome: Outcome, question: Question, notes: list[str]) -> np.ndarray:
    """All but those of environments that cut or scale an edge on the way to the effect."""
    assert outcome.sample is not None
    structure, usable = outcome.sample.structure, np.ones(outcome.sample.rows, dtype=bool)
    cut = sorted(
        {
            shift.environment
            for shift in outcome.description.shifts
            if shift.change == "causes" and shift.concept in question.on_the_way
        }
    )
    if cut and structure.environments is not None and len(cut) < len(structure.conditions):
        usable = ~np.isin(structure.environments, cut)
        names = listing(structure.conditions[code] for code in cut)
        notes.append(
            f"The rows of {names} are left out, since the effect's own causes differ there."
        )
    return usable


def _estimator(
    sample: Sample, question: Question, usable: np.ndarray
) -> tuple[Callable[[Adjustment], Estimate], Callable[[frozenset[int]], list[int]]]:
    """The estimate under an adjustment, and the concepts that it has rows enough for.

    The context is always adjusted for. A trait's effect lies in the subjects' own levels, so it is
    estimated from the concepts as they were recorded.
    """
    cause, effect, d, dag = question.cause, question.effect, sample.size, question.findings.dag
    if sample.traits[[cause, effect]].any():
        at = [*range(d), *range(d + len(sample.lagged), len(dag))]
        blocks = sample.recorded + tuple(sample.blocks[j] for j in at[d:])
        cells = np.ix_(at, at)
        sample = replace(sample, blocks=blocks, lagged=(), dependence=sample.dependence[cells])
        dag = dag[cells]
    context, both = range(d, len(dag)), complete_mask([sample.blocks[j] for j in (cause, effect)])
    if both[usable].sum() < MIN_ROWS:
        raise ValueError(f"Only {both[usable].sum()} rows have both the cause and the effect.")
    # A gap is filled as if each link that the estimate looks at were real, or the link would fade.
    links = [(cause, effect)] + [
        (j, end)
        for j in question.adjustment() or ()
        for end in (cause, effect)
        if sample.blocks[j].gaps is not None or sample.blocks[end].gaps is not None
    ]
    designs = [Design(blocks, LENIENCE) for blocks in fillings(sample, grow_dag(dag, links), DRAWS)]

    def covariates(adjustment: frozenset[int]) -> list[int]:
        return strongest(designs[0], cause, effect, [*adjustment, *context])

    @cache
    def estimate(adjustment: Adjustment) -> Estimate:
        if adjustment is None:
            return Estimate(0.0, 0.0)
        asked = sample.structure, cause, effect, covariates(adjustment), usable
        return pooled([adjusted_slope(design, *asked) for design in designs], both[usable].mean())

    return estimate, lambda adjustment: [j for j in covariates(adjustment) if j < d]
