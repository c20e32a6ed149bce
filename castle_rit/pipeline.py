"""What every learner does: an encoded table and frozen settings in, findings out."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from castle_rit._runtime.progress import Tick
from castle_rit._runtime.threads import Workers, workers
from castle_rit.evidence.binning import summarised
from castle_rit.evidence.description import described
from castle_rit.evidence.findings import edges_without_tests, judged
from castle_rit.evidence.measures import Measures, measure
from castle_rit.evidence.pairwise import pairwise
from castle_rit.features.design import Design
from castle_rit.gradient.acyclicity import Aggregation
from castle_rit.gradient.problem import Problem, Solution
from castle_rit.rows.gaps import completed
from castle_rit.rows.sample import Sample, sample_of
from castle_rit.search.computed import computations, constrained
from castle_rit.search.full import Fitter, FullScore
from castle_rit.search.stages import best_graph
from castle_rit.search.state import SearchResult
from castle_rit.search.steep import with_steep_edges
from castle_rit.values.blocks import EncodedTable, subsample
from castle_rit.values.evidence import Description, Findings
from castle_rit.values.knowledge import Constraints
from castle_rit.values.sizes import SAMPLE_ROWS


@dataclass(frozen=True)
class Settings:
    """From `aggregation` to `n_jobs`, these are the learners' keywords of the same names."""

    phase1: Callable[[EncodedTable, Problem, int, Tick], Solution]
    threshold: float
    """The least weight of an edge in phase 1."""
    unscaled: bool
    """Whether phase 1 gets the columns in their own units."""
    aggregation: Aggregation
    orientation: Literal["search", "pairwise"] | None
    edge_penalty: float
    alpha: float
    regressor: Any
    seed: int
    n_jobs: int
    beliefs: np.ndarray | None = None
    """The log-odds of each direction between two blocks."""


@dataclass(frozen=True, eq=False)
class Outcome:
    start: np.ndarray
    """Phase 1's graph: a DAG that obeys the constraints."""
    solution: Solution
    findings: Findings
    description: Description
    weights: np.ndarray
    problem: Problem | None = None
    sample: Sample | None = None
    measures: Measures | None = None


def discover(
    table: EncodedTable, knowledge: Constraints, settings: Settings, tick: Tick
) -> Outcome:
    d = len(table.blocks)
    if d < 2 - (table.structure.steps is not None):
        empty, zeros = np.zeros((d, d), dtype=bool), np.zeros((d, d))
        findings = Findings(empty, probability=zeros)
        return Outcome(
            empty, Solution(zeros), findings, Description(zeros, zeros, ("",) * d), zeros
        )
    with workers(settings.n_jobs, tick) as threads:
        sample = sample_of(table, computations(table.blocks, knowledge, table.positions))
        among = constrained(knowledge, sample.computed) if sample.computed else knowledge
        sample = completed(sample, sample.constraints(among), threads)
    plain = replace(table, blocks=sample.without_context(), rows=sample.rows)
    draft = settings.orientation == "search"
    problem = Problem.of(plain.blocks, knowledge, settings.aggregation, settings.unscaled, draft)
    solution = (
        settings.phase1(plain, problem, settings.seed, tick)
        if d > 1
        else Solution(np.zeros(problem.free.shape))
    )
    problem = replace(problem, columns=problem.columns[:0].copy())  # a long table's are large
    weights = problem.concept_weights(solution.weights)
    strong = np.abs(weights) > settings.threshold
    start = knowledge.nearest_dag(np.abs(weights) * strong, settings.orientation is not None)
    with workers(settings.n_jobs, tick) as threads:
        measures = None
        if draft:
            hints = start * solution.nonlinear
            search = _search(sample, start, hints, sample.constraints(among), settings, threads)
            measures = measure(search, sample, sample.constraints(knowledge), threads)
            score: Fitter = search.whole.score
            findings = judged(measures, settings.beliefs, settings.alpha)
        else:
            score, findings = _unsearched(sample, plain, start, knowledge, settings, threads)
        summaries = summarised(sample, score.design, findings.dag)
        if table.structure.inflation is not None:  # the rows' order must not change a slope
            score = FullScore(score.design.with_inflation(sample.dependence[0, 0]))
        description = replace(described(sample, score, findings.dag, threads), summaries=summaries)
    if settings.orientation is None:
        weights = np.where(strong & ~start, 0.0, weights)
    else:  # whoever reads the weights as a graph must find every edge
        slopes = description.slopes[:d, :d]
        weights = np.where(findings.dag[:d, :d] & (slopes == 0), np.finfo(float).tiny, slopes)
    return Outcome(start, solution, findings, description, weights, problem, sample, measures)


def _search(
    sample: Sample,
    start: np.ndarray,
    hints: np.ndarray,
    constraints: Constraints,
    settings: Settings,
    threads: Workers,
) -> SearchResult:
    whole = some = sample.design(settings.edge_penalty, whole=False)
    if sample.rows > some.rows:
        whole = sample.design(settings.edge_penalty, whole=True)
    constraints = with_steep_edges(some, constraints, threads)
    start, hints = (
        np.pad(graph, (0, len(sample.blocks) - sample.size)) for graph in (start, hints)
    )
    start = constraints.nearest_dag(1.0 * start, True)
    return best_graph(some, whole, start, hints, constraints, settings.seed, threads)


def _unsearched(
    sample: Sample,
    plain: EncodedTable,
    start: np.ndarray,
    knowledge: Constraints,
    settings: Settings,
    threads: Workers,
) -> tuple[Fitter, Findings]:
    """Phase 1's graph, or the pairwise step's. Each concept then chooses only its context."""
    findings, d = Findings(start), sample.size
    if settings.orientation == "pairwise":
        some = FullScore(Design(subsample(plain.blocks, SAMPLE_ROWS), settings.edge_penalty))
        findings = pairwise(
            some, start, knowledge, settings.regressor, settings.alpha, threads.tick
        )
    dag = findings.dag
    if sample.has_context:
        fixed = sample.constraints(Constraints(dag, dag, np.zeros_like(dag), knowledge.later))
        found = _search(sample, dag, np.zeros_like(dag), fixed, settings, threads).whole
        score: Fitter = found.score
        dag = found.ordering.dag()
    else:
        score = FullScore(sample.design(settings.edge_penalty, whole=True))
    causes = np.arange(len(dag))[:, None]
    shown = (causes >= d * (settings.orientation is not None)) & (causes < d + len(sample.lagged))
    edges = edges_without_tests(score, dag, shown, sample.constraints(knowledge))
    return score, replace(findings, dag=dag, edges=findings.edges + edges)
