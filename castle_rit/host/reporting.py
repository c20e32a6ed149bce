"""From findings over blocks to what the user reads: names, their order and their units."""

from collections.abc import Hashable
from dataclasses import asdict

import numpy as np
import pandas as pd

from castle_rit._runtime.notices import listing
from castle_rit.gradient.problem import Problem, Solution
from castle_rit.host.matrix import labelled
from castle_rit.pipeline import Outcome
from castle_rit.results.causal_graph import CausalGraph
from castle_rit.values.blocks import EncodedTable
from castle_rit.values.evidence import Findings
from castle_rit.values.graphs import edges_of

EDGE_COLUMNS = {
    "cause": object,
    "effect": object,
    "strength": float,
    "coefficient": float,
    "direction": object,
    "change": object,
    "hsic_forward": float,
    "hsic_backward": float,
    "p_forward": float,
    "p_backward": float,
    "poor_fit": bool,
}
FORMULAS = {
    "copy": "computed from {}: a copy",
    "sum": "computed from {}: a weighted sum",
    "product": "computed from {}: a product of powers",
    "function": "determined by {}",
}


def causal_graph(table: EncodedTable, outcome: Outcome, orientation: str | None) -> CausalGraph:
    findings, start = outcome.findings, outcome.start
    names, position = [block.name for block in table.blocks], table.positions
    partial, rows = findings.dag.copy(), []
    for edge in sorted(findings.edges, key=lambda e: (position[e.cause], position[e.effect])):
        i, j = edge.cause, edge.effect
        partial[j, i] = edge.direction == "undecided"
        change = "kept" if start[i, j] else "reversed" if start[j, i] else "added"
        tests = edge.forward.hsic, edge.backward.hsic, edge.forward.p_value, edge.backward.p_value
        sizes = edge.strength, findings.slopes[i, j]
        rows.append((names[i], names[j], *sizes, edge.direction, change, *tests, edge.poor_fit))
    dropped = edges_of(table.in_user_order(start & ~findings.dag & ~findings.dag.T))
    return CausalGraph(
        nodes=table.names,
        edges=pd.DataFrame(rows, columns=list(EDGE_COLUMNS), dtype=object).astype(EDGE_COLUMNS),
        dropped=pd.DataFrame(
            [(table.names[i], table.names[j]) for i, j in dropped], columns=["cause", "effect"]
        ),
        columns=_columns(table, findings),
        column_weights=_column_weights(table, outcome.problem, outcome.solution),
        partial_matrix=labelled(table.in_user_order(partial).astype(int), table.names),
        orientation=orientation,
        rows=table.rows,
        rows_used=table.rows,
        views={(names[i], names[j]): view for (i, j), view in findings.views.items()},
    )


def _columns(table: EncodedTable, findings: Findings) -> pd.DataFrame:
    names, position = [block.name for block in table.blocks], table.positions
    scales, formulas = dict(zip(names, findings.scales)), {}
    for child, parents, formula in findings.computed:
        inputs = listing(names[j] for j in sorted(parents, key=position.__getitem__))
        formulas[names[child]] = FORMULAS[formula].format(inputs)
    rows = []
    for reading in table.readings:
        used = reading.read_as != "constant"
        detail = [reading.detail, formulas.get(reading.concept, "") * used]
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
