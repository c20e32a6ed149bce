"""From findings over blocks to what the user reads: names, their order and their units."""

from collections.abc import Hashable, Sequence
from dataclasses import asdict

import numpy as np
import pandas as pd

from castle_rit.gradient.problem import Problem, Solution
from castle_rit.host.matrix import labelled
from castle_rit.results.causal_graph import CausalGraph
from castle_rit.values.blocks import Block, EncodedTable
from castle_rit.values.evidence import Findings
from castle_rit.values.graphs import edges_of

EDGE_COLUMNS = {
    "cause": object,
    "effect": object,
    "strength": float,
    "direction": object,
    "change": object,
    "hsic_forward": float,
    "hsic_backward": float,
    "p_forward": float,
    "p_backward": float,
    "poor_fit": bool,
}


def refitted_weights(blocks: Sequence[Block], findings: Findings, linear: bool) -> np.ndarray:
    """Strengths; for a `linear` model, least-squares coefficients wherever a family is scalar."""
    weights = np.zeros(findings.dag.shape)
    for edge in findings.edges:
        weights[edge.cause, edge.effect] = max(edge.strength, np.finfo(float).eps)
    for effect in np.flatnonzero(findings.dag.any(axis=0)).tolist():
        causes = np.flatnonzero(findings.dag[:, effect]).tolist()
        if linear and all(blocks[j].is_scalar for j in [effect, *causes]):
            inputs = np.hstack([blocks[j].values for j in causes])
            slopes = np.linalg.lstsq(inputs, blocks[effect].values[:, 0])[0]
            units = np.concatenate([blocks[j].units for j in causes])
            with np.errstate(over="ignore"):
                weights[causes, effect] = slopes * blocks[effect].units / units
    return weights


def causal_graph(
    table: EncodedTable,
    findings: Findings,
    start: np.ndarray,
    problem: Problem | None,
    solution: Solution,
    orientation: str | None,
) -> CausalGraph:
    names, position = [block.name for block in table.blocks], table.positions
    partial, rows = findings.dag.copy(), []
    for edge in sorted(findings.edges, key=lambda e: (position[e.cause], position[e.effect])):
        i, j = edge.cause, edge.effect
        partial[j, i] = edge.direction == "undecided"
        change = "kept" if start[i, j] else "reversed" if start[j, i] else "added"
        tests = edge.forward.hsic, edge.backward.hsic, edge.forward.p_value, edge.backward.p_value
        rows.append(
            (names[i], names[j], edge.strength, edge.direction, change, *tests, edge.poor_fit)
        )
    dropped = edges_of(table.in_user_order(start & ~findings.dag & ~findings.dag.T))
    return CausalGraph(
        nodes=table.names,
        edges=pd.DataFrame(rows, columns=list(EDGE_COLUMNS), dtype=object).astype(EDGE_COLUMNS),
        dropped=pd.DataFrame(
            [(table.names[i], table.names[j]) for i, j in dropped], columns=["cause", "effect"]
        ),
        columns=pd.DataFrame([asdict(reading) for reading in table.readings]),
        column_weights=_column_weights(table, problem, solution),
        partial_matrix=labelled(table.in_user_order(partial).astype(int), table.names),
        orientation=orientation,
        rows=table.rows,
        rows_used=findings.rows,
        views={(names[i], names[j]): view for (i, j), view in findings.views.items()},
    )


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
