"""From findings over blocks to what the user reads: names, their order and their units."""

from collections.abc import Hashable, Iterator
from dataclasses import asdict

import numpy as np
import pandas as pd

from castle_rit._runtime.notices import listing
from castle_rit.gradient.problem import Problem, Solution
from castle_rit.host.matrix import labelled
from castle_rit.pipeline import Outcome
from castle_rit.results import tables
from castle_rit.results.causal_graph import CausalGraph
from castle_rit.values.blocks import EncodedTable
from castle_rit.values.graphs import edges_of

FORMULAS = {
    "copy": "computed from {}: a copy",
    "sum": "computed from {}: a weighted sum",
    "product": "computed from {}: a product of powers",
    "function": "determined by {}",
}


def causal_graph(
    table: EncodedTable, outcome: Outcome, orientation: str | None, settings: dict[str, str]
) -> CausalGraph:
    findings, description = outcome.findings, outcome.description
    names, d = [block.name for block in table.blocks], len(table.blocks)
    dag = findings.dag[:d, :d]
    partial = dag.copy()
    for edge in findings.edges:
        if edge.cause < d:
            partial[edge.effect, edge.cause] = edge.direction == "undecided"
    if findings.probability is None:
        chances = np.full(findings.dag.shape, np.nan)
        probabilities = np.full((len(table.names),) * 2, np.nan)
    else:
        chances = findings.probability
        probabilities = table.in_user_order(chances[:d, :d])
    dropped = edges_of(table.in_user_order(outcome.start & ~dag & ~dag.T))
    conflicts = [(names[i], names[j], what) for i, j, what in findings.conflicts]
    return CausalGraph(
        nodes=table.names,
        edges=tables.typed(_edges(table, outcome, chances), tables.EDGES),
        dropped=tables.typed([(table.names[i], table.names[j]) for i, j in dropped], tables.PAIR),
        columns=_columns(table, outcome),
        column_weights=_column_weights(table, outcome.problem, outcome.solution),
        partial_matrix=labelled(table.in_user_order(partial).astype(int), table.names),
        orientation=orientation,
        rows=table.rows_given,
        rows_used=outcome.sample.rows if outcome.sample else table.rows,
        views={
            (names[i], names[j]): view
            for (i, j), view in findings.views.items()
            if max(i, j) < d and (dag[i, j] or dag[j, i])
        },
        probability_matrix=labelled(probabilities, table.names),
        total_effects=labelled(table.in_user_order(description.totals), table.names),
        confounded=tables.typed(_confounded(table, outcome), tables.CONFOUNDED),
        lagged_edges=tables.typed(_lagged_edges(table, outcome, chances), tables.LAGGED_EDGES),
        shifts=tables.typed(_shifts(table, outcome), tables.SHIFTS),
        conflicts=tables.typed(conflicts, tables.CONFLICTS),
        cells_missing=table.cells_missing,
        summaries=description.summaries,
        settings=settings,
        model_holds=findings.holds,
    )


def _edges(table: EncodedTable, outcome: Outcome, chances: np.ndarray) -> Iterator[tuple]:
    blocks, position, start = table.blocks, table.positions, outcome.start
    found = [edge for edge in outcome.findings.edges if edge.cause < len(blocks)]
    for edge in sorted(found, key=lambda e: (position[e.cause], position[e.effect])):
        i, j = edge.cause, edge.effect
        sizes = edge.strength, outcome.description.slopes[i, j]
        probabilities = min(chances[i, j] + chances[j, i], 1), chances[i, j]
        verdict = edge.direction, "kept" if start[i, j] else "reversed" if start[j, i] else "added"
        tests = edge.forward.hsic, edge.backward.hsic, edge.forward.p_value, edge.backward.p_value
        ends = blocks[i].name, blocks[j].name
        yield *ends, *sizes, *probabilities, *verdict, *tests, edge.poor_fit


def _confounded(table: EncodedTable, outcome: Outcome) -> list[tuple]:
    at = table.positions
    pairs = [(min(at[i], at[j]), max(at[i], at[j]), p) for i, j, p in outcome.findings.confounded]
    return [(table.names[i], table.names[j], chance) for i, j, chance in sorted(pairs)]


def _lagged_edges(table: EncodedTable, outcome: Outcome, chances: np.ndarray) -> Iterator[tuple]:
    if outcome.sample is None:
        return
    d, position, lagged = len(table.blocks), table.positions, outcome.sample.lagged
    found = [(*lagged[edge.cause - d], edge) for edge in outcome.findings.edges if edge.cause >= d]
    found.sort(key=lambda row: (position[row[0]], position[row[2].effect], row[1]))
    for cause, lag, edge in found:
        cell = edge.cause, edge.effect
        ends = table.blocks[cause].name, table.blocks[edge.effect].name
        sizes = edge.strength, outcome.description.slopes[cell], chances[cell]
        yield *ends, lag, *sizes, edge.forward.p_value, edge.poor_fit


def _shifts(table: EncodedTable, outcome: Outcome) -> Iterator[tuple]:
    shifts = sorted(outcome.description.shifts, key=lambda s: (s.environment, -s.evidence))
    for code, concept, change, evidence in shifts:
        name = table.blocks[concept].name
        given = name in table.structure.targets.get(code, ())
        yield table.structure.conditions[code], name, change, evidence, given


def _columns(table: EncodedTable, outcome: Outcome) -> pd.DataFrame:
    names, position = [block.name for block in table.blocks], table.positions
    scales, formulas = dict(zip(names, outcome.description.scales)), {}
    computed = outcome.sample.computed if outcome.sample else ()
    for child, parents, formula in [*outcome.description.determined, *computed]:
        inputs = listing(names[j] for j in sorted(parents, key=position.__getitem__))
        formulas[names[child]] = FORMULAS[formula].format(inputs)
    rows, cycles = [], outcome.sample.cycles if outcome.sample else ()
    follows = {
        name: [c.block.name for c in cycles if c.concepts[j]] for j, name in enumerate(names)
    }
    for reading in table.readings:
        used = reading.read_as not in ("constant", "identifier")
        found = [formulas.get(reading.concept, ""), *follows.get(reading.concept, ())]
        detail = [reading.detail, *found * used]
        scale = scales.get(reading.concept, "") * used
        rows.append(asdict(reading) | {"detail": "; ".join(filter(None, detail)), "scale": scale})
    return pd.DataFrame(rows)


def _column_weights(
    table: EncodedTable, problem: Problem | None, solution: Solution
) -> pd.DataFrame:
    if problem is None:
        return pd.DataFrame()
    order = user_order(table, problem)
    labels = pd.Index([problem.labels[c] for c in order], tupleize_cols=False)
    return pd.DataFrame(solution.weights[np.ix_(order, order)], labels, labels)


def user_order(table: EncodedTable, problem: Problem) -> list[int]:
    """The problem's columns as the user had them: by concept, and within one by name or number."""
    given: dict[Hashable, int] = {r.column: at for at, r in enumerate(table.readings)}
    concept = table.positions[problem.groups]

    def key(c: int) -> tuple[int, int, int, str]:
        label = problem.labels[c]
        return concept[c], given.get(label, len(given)), len(str(label)), str(label)

    return sorted(range(len(concept)), key=key)
