"""`edge_confidence`: how often each edge comes back when the rows are resampled."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from castle.common import BaseLearner

from castle_rit.analysis.fits import fit_learner
from castle_rit.analysis.workers import one_quiet_thread, run_all
from castle_rit.host.foreign import check_learner
from castle_rit.host.learner import ConceptLearner
from castle_rit.host.matrix import LabelledMatrix, labelled
from castle_rit.host.options import check_choice, check_count, check_number, drawn_seed
from castle_rit.inputs.table import read_table
from castle_rit.results.causal_graph import html_table
from castle_rit.values.blocks import EncodedTable
from castle_rit.values.graphs import edges_of, grow_dag
from castle_rit.values.stored import Stored

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Each fit gets this share of the rows, drawn without replacement. The bootstrap's duplicated rows
# look like dependence, and bring false edges (docs/benchmarks.md).
ROW_SHARE = 0.632
# A picture dashes an edge that points its way in less than this share of the fits that have it.
SETTLED_SHARE = 0.8


@dataclass(frozen=True, eq=False, repr=False)
class EdgeConfidence(Stored):
    """`table` has a row for each direction that any fit gave an edge.

    `adjacency` is the share of fits that join the pair, and `frequency` the share that point
    cause -> effect. A fit that leaves the edge undecided or undirected counts half for each
    direction; `undecided` is the share of those.
    """

    nodes: tuple[Hashable, ...]
    table: pd.DataFrame
    resamples: int

    def consensus(
        self, min_frequency: float = 0.5, by: Literal["frequency", "adjacency"] = "frequency"
    ) -> LabelledMatrix:
        """The DAG of the edges that reach `min_frequency`; the rarest edge of a cycle is left out.

        `by="adjacency"` also keeps the edges that are often found but seldom directed.
        """
        check_choice("by", by, ["frequency", "adjacency"])
        check_number("min_frequency", min_frequency)
        if min_frequency > 1:
            raise ValueError(f"min_frequency is a share from 0 to 1, not {min_frequency!r}.")
        at = {name: i for i, name in enumerate(self.nodes)}
        kept = self.table[self.table[by] >= min_frequency]
        edges = [(at[row.cause], at[row.effect]) for row in kept.itertuples()]
        return labelled(grow_dag(np.zeros((len(at),) * 2, dtype=int), edges), self.nodes)

    def plot(
        self, min_frequency: float = 0.5, *, truth: Any = None, ax: "Axes | None" = None
    ) -> "Axes":
        """Draw the pairs joined in at least `min_frequency` of the fits, wider if more often."""
        from castle_rit.plotting.graph_plot import Arrow, draw_graph

        dag = self.consensus(min_frequency, by="adjacency")
        shown = {(self.nodes[i], self.nodes[j]) for i, j in edges_of(dag)}
        arrows = [
            Arrow(
                row.cause,
                row.effect,
                row.adjacency**2,
                row.frequency < SETTLED_SHARE * row.adjacency,
            )
            for row in self.table.itertuples()
            if (row.cause, row.effect) in shown
        ]
        return draw_graph(self.nodes, arrows, "width: frequency", truth, ax)

    def __repr__(self) -> str:
        return f"Edges over {self.resamples} resampled fits\n{self.table}"

    def _repr_html_(self) -> str:
        return html_table(self.table, f"Edges over {self.resamples} resampled fits")


def edge_confidence(
    learner: BaseLearner,
    data: Any,
    *,
    resamples: int = 40,
    n_jobs: int | None = None,
    seed: int | None = 0,
    progress: bool = True,
) -> EdgeConfidence:
    """Fit copies of any gCastle learner to `resamples` random subsets of the rows."""
    check_learner(learner)
    check_count("resamples", resamples)
    table = learner.read(data) if isinstance(learner, ConceptLearner) else read_table(data)
    seeds = np.random.SeedSequence(drawn_seed(seed)).generate_state(resamples).tolist()
    fits = run_all(
        [partial(_fit, learner, table, s) for s in seeds], n_jobs, "resampling", progress
    )

    pointed, marked, undecided = np.zeros((3, len(table.names), len(table.names)))
    for graph_edges, partial_edges in fits:
        partial_graph = np.zeros(marked.shape, dtype=bool)
        partial_graph[partial_edges] = True
        pointed[graph_edges] += 1
        marked += partial_graph
        undecided += partial_graph & partial_graph.T
    counts = marked - undecided / 2
    # Equal frequencies go by the direction that the fits' own DAGs took.
    edges = sorted(edges_of(counts), key=lambda edge: (-counts[edge], -pointed[edge]))
    rows = [
        (
            table.names[i],
            table.names[j],
            *np.array([counts[i, j], counts[i, j] + counts[j, i], undecided[i, j]]) / resamples,
        )
        for i, j in edges
    ]
    columns = {"cause": object, "effect": object} | dict.fromkeys(
        ["frequency", "adjacency", "undecided"], float
    )
    frame = pd.DataFrame(rows, columns=list(columns), dtype=object).astype(columns)
    return EdgeConfidence(table.names, frame, resamples)


def _fit(learner: BaseLearner, table: EncodedTable, seed: int) -> list[tuple[np.ndarray, ...]]:
    rows = _draw_rows(table.rows, np.random.default_rng(seed))
    with one_quiet_thread():
        return [graph.nonzero() for graph in fit_learner(learner, table.take(rows), seed)]


def _draw_rows(rows: int, rng: np.random.Generator) -> np.ndarray:
    return np.sort(rng.choice(rows, round(ROW_SHARE * rows), replace=False))
