"""What every learner does: an encoded table and frozen settings in, findings out."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from castle_rit._runtime.progress import Tick
from castle_rit._runtime.threads import Workers, workers
from castle_rit.evidence.findings import judged, untested
from castle_rit.evidence.measures import Measures, measure
from castle_rit.evidence.pairwise import pairwise
from castle_rit.evidence.verdicts import verdicts_of
from castle_rit.gradient.acyclicity import Aggregation
from castle_rit.gradient.problem import Problem, Solution
from castle_rit.mechanisms.design import Design
from castle_rit.scoring.computed import computations, constrained
from castle_rit.scoring.full import FullScore
from castle_rit.scoring.stages import best_graph
from castle_rit.scoring.steep import with_steep_edges
from castle_rit.values.blocks import EncodedTable, subsample
from castle_rit.values.evidence import Findings
from castle_rit.values.knowledge import Constraints

# An edge out of a computed column pays this much more, so that its inputs win a tie.
COMPUTED_RELUCTANCE = 1.5
# The wide exploration sees this many rows. Every concept then chooses its parents on all of them.
SAMPLE_ROWS = 2000


@dataclass(frozen=True)
class Settings:
    """The learners' keywords of the same names, but for the first three."""

    phase1: Callable[[EncodedTable, Problem, int, Tick], Solution]
    threshold: float
    unscaled: bool
    """Whether phase 1 gets the columns in their own units."""
    aggregation: Aggregation
    orientation: Literal["search", "pairwise"] | None
    edge_penalty: float
    alpha: float
    regressor: Any
    seed: int
    n_jobs: int


@dataclass(frozen=True, eq=False)
class Outcome:
    problem: Problem | None
    solution: Solution
    start: np.ndarray
    """Phase 1's graph: a DAG that obeys the constraints."""
    findings: Findings
    weights: np.ndarray
    measures: Measures | None = None


def discover(
    table: EncodedTable, constraints: Constraints, settings: Settings, tick: Tick
) -> Outcome:
    size = len(table.blocks)
    if size < 2:
        empty, weights = np.zeros((size, size), dtype=bool), np.zeros((size, size))
        return Outcome(
            None, Solution(weights), empty, Findings(empty, (), {}, weights, ("",) * size), weights
        )
    draft = settings.orientation == "search"
    problem = Problem.of(table.blocks, constraints, settings.aggregation, settings.unscaled, draft)
    solution = settings.phase1(table, problem, settings.seed, tick)
    problem = replace(problem, columns=problem.columns[:0].copy())  # a long table's are large
    weights = problem.concept_weights(solution.weights)
    strong = np.abs(weights) > settings.threshold
    start = constraints.nearest_dag(np.abs(weights) * strong, settings.orientation is not None)
    with workers(settings.n_jobs, tick) as threads:
        findings, measures = _phase2(table, start, constraints, settings, threads)
    if settings.orientation is None:
        return Outcome(problem, solution, start, findings, np.where(strong & ~start, 0.0, weights))
    # Whoever reads the weights as a graph must find every edge.
    slopes = np.where(findings.dag & (findings.slopes == 0), np.finfo(float).tiny, findings.slopes)
    return Outcome(problem, solution, start, findings, slopes, measures)


def _phase2(
    table: EncodedTable, start: np.ndarray, knowledge: Constraints, settings: Settings, threads: Workers
) -> tuple[Findings, Measures | None]:
    computed = computations(table.blocks, knowledge, table.positions)
    reluctance = np.ones(len(start))
    reluctance[[computation.child for computation in computed]] = COMPUTED_RELUCTANCE
    design = sample = Design(subsample(table.blocks, SAMPLE_ROWS), settings.edge_penalty, reluctance)
    if table.rows > SAMPLE_ROWS:
        design = Design(table.blocks, settings.edge_penalty, reluctance)
    if settings.orientation is None:
        return untested(FullScore(design), start, knowledge, computed), None
    if settings.orientation == "pairwise":
        options = settings.regressor, settings.alpha, threads.tick
        return pairwise(FullScore(sample), FullScore(design), start, knowledge, computed, *options), None
    constraints = constrained(knowledge, computed) if computed else knowledge
    constraints = with_steep_edges(sample, constraints, threads)
    searched = best_graph(
        sample, design, constraints.nearest_dag(1.0 * start, True), constraints, settings.seed, threads
    )
    measures = measure(searched, knowledge, threads)
    verdicts = verdicts_of(measures)
    return judged(searched.whole.score, measures, verdicts, knowledge, computed, settings.alpha), measures
