"""`edge_confidence`: how often each edge comes back when the rows are resampled."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd
from castle.common import BaseLearner
lazy from matplotlib.axes import Axes

from castle_rit.analysis.fits import fit_learner
from castle_rit.analysis.workers import one_quiet_thread, run_all
from castle_rit.host.foreign import check_learner
from castle_rit.host.learner import ConceptLearner
from castle_rit.host.matrix import LabelledMatrix, labelled
from castle_rit.host.options import check_choice, check_count, check_number, drawn_seed
from castle_rit.inputs.graphs import truth_over
from castle_rit.inputs.table import read_table
from castle_rit.plotting.scene import Arrow, Scene
from castle_rit.results.tables import PAIR, html_table, typed
from castle_rit.values.blocks import EncodedTable
from castle_rit.values.graphs import edges_of, grow_dag
from castle_rit.values.stored import State, Stored
lazy from castle_rit.plotting.graph_plot import draw_graph

# Each fit gets this share of the rows, drawn without replacement. The bootstrap's duplicated rows
# look like dependence, and bring false edges (docs/benchmarks.md).
ROW_SHARE = 0.632
# A picture dashes an edge that points its way in less than this share of the fits that have it.
SETTLED_SHARE = 0.8
# A series is cut into this many blocks, and subjects are drawn whole if there are as many.
BLOCKS = 11
SHARES = PAIR | dict.fromkeys(["frequency", "adjacency", "undecided"], float)
LAGGED = PAIR | {"lag": int, "frequency": float}


@dataclass(frozen=True, eq=False, repr=False)
class EdgeConfidence(Stored):
    """What `edge_confidence` found.

    Attributes
    ----------
    table : DataFrame
        A row for each direction that any fit gave an edge. `adjacency` is the share of fits that
        join the pair, and `frequency` the share that point cause -> effect. A fit that leaves the
        edge undecided or undirected counts half for each direction; `undecided` is their share.
    lagged : DataFrame
        The `frequency` of each edge from an earlier time.
    nodes, concepts, resamples

    Examples
    --------
    >>> from castle_rit import NotearsRIT, datasets, edge_confidence
    >>> confidence = edge_confidence(NotearsRIT(), datasets.simulate_lawn()[0], resamples=3)
    >>> confidence.table["frequency"].tolist()
    [1.0, 1.0, 1.0]
    """

    nodes: tuple[Hashable, ...]
    table: pd.DataFrame
    resamples: int
    lagged: pd.DataFrame
    concepts: dict[Hashable, list[Hashable]]

    def consensus(
        self, min_frequency: float = 0.5, by: Literal["frequency", "adjacency"] = "frequency"
    ) -> LabelledMatrix:
        """The DAG of the edges that reach `min_frequency`; the rarest edge of a cycle is left out.

        Parameters
        ----------
        min_frequency : float
        by : "frequency" or "adjacency"
            The second also keeps the edges that are often found but seldom directed.

        Examples
        --------
        >>> from castle_rit import NotearsRIT, datasets, edge_confidence
        >>> confidence = edge_confidence(NotearsRIT(), datasets.simulate_lawn()[0], resamples=3)
        >>> int(confidence.consensus(0.9).sum())
        3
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
        self, min_frequency: float = 0.5, *, truth: Any = None, ax: Axes | None = None
    ) -> Axes:
        """Draw the pairs that are often joined, wider if more often.

        Parameters
        ----------
        min_frequency : float
            The least `adjacency`.
        truth : graph, optional
            Over concepts or over columns.
        ax : matplotlib Axes, optional

        Examples
        --------
        >>> from castle_rit import NotearsRIT, datasets, edge_confidence
        >>> confidence = edge_confidence(NotearsRIT(), datasets.simulate_lawn()[0], resamples=3)
        >>> ax = confidence.plot()
        """

        dag: np.ndarray = np.asarray(self.consensus(min_frequency, by="adjacency"))
        at = {name: i for i, name in enumerate(self.nodes)}
        arrows = [
            Arrow(
                at[row.cause],
                at[row.effect],
                row.adjacency**2,
                "undecided" if row.frequency < SETTLED_SHARE * row.adjacency else "decided",
            )
            for row in self.table.itertuples()
            if dag[at[row.cause], at[row.effect]]
        ]
        scene = Scene(self.nodes, tuple(arrows))
        if truth is not None:
            scene = scene.against(truth_over(self.nodes, truth, self.concepts))
        return draw_graph(scene, "width: frequency", ax)

    @classmethod
    def _upgraded(cls, state: State, target: int) -> State:
        return state | {"lagged": typed([], LAGGED), "concepts": {}} if target == 2 else state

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
    """Fit copies of a learner to random subsets of the rows.

    Subjects are drawn whole, a series in blocks of time, and each environment keeps its share.

    Parameters
    ----------
    learner : learner object
        Ours or gCastle's.
    data : DataFrame or array
    resamples : int
    n_jobs : int, optional
        joblib's workers.
    seed : int or None
    progress : bool

    Examples
    --------
    >>> from castle_rit import NotearsRIT, datasets, edge_confidence
    >>> confidence = edge_confidence(NotearsRIT(), datasets.simulate_lawn()[0], resamples=3)
    >>> confidence.resamples
    3
    """
    check_learner(learner)
    check_count("resamples", resamples)
    table = learner.read(data) if isinstance(learner, ConceptLearner) else read_table(data)
    seeds = np.random.SeedSequence(drawn_seed(seed)).generate_state(resamples).tolist()
    jobs = [partial(_fit, learner, table, own) for own in seeds]
    fits = run_all(jobs, n_jobs, "resampling", progress)

    pointed, marked, undecided = np.zeros((3, len(table.names), len(table.names)))
    for graph_edges, partial_edges, _ in fits:
        partial_graph = np.zeros(marked.shape, dtype=bool)
        partial_graph[partial_edges] = True
        pointed[graph_edges] += 1
        marked += partial_graph
        undecided += partial_graph & partial_graph.T
    counts = marked - undecided / 2
    # Equal frequencies go by the direction that the fits' own DAGs took.
    edges = sorted(edges_of(counts), key=lambda edge: (-counts[edge], -pointed[edge]))
    shares = np.dstack([counts, counts + counts.T, undecided]) / resamples
    rows = [(table.names[i], table.names[j], *shares[i, j]) for i, j in edges]
    lagged = Counter(edge for *_, found in fits for edge in found).most_common()
    return EdgeConfidence(
        table.names,
        typed(rows, SHARES),
        resamples,
        typed([(*edge, count / resamples) for edge, count in lagged], LAGGED),
        table.concepts,
    )


def _fit(learner: BaseLearner, table: EncodedTable, seed: int) -> tuple:
    with one_quiet_thread():
        fit = fit_learner(learner, table.take(_draw_rows(table, np.random.default_rng(seed))), seed)
    return fit.graph.nonzero(), fit.partial.nonzero(), fit.lagged


def _draw_rows(table: EncodedTable, rng: np.random.Generator) -> np.ndarray:
    structure, units = table.structure, np.arange(table.rows)
    if structure.subjects is not None and len(np.unique(structure.subjects)) >= BLOCKS:
        units = structure.subjects
    elif structure.steps is not None:
        ranks = np.argsort(np.argsort(structure.steps))
        units = (ranks + rng.integers(table.rows)) % table.rows * BLOCKS // table.rows
    strata = np.zeros(table.rows, int) if structure.environments is None else structure.environments
    names, firsts = np.unique(units, return_index=True)
    groups = [names[strata[firsts] == stratum] for stratum in np.unique(strata[firsts])]
    chosen = [
        rng.choice(group, max(1, round(ROW_SHARE * len(group))), replace=False) for group in groups
    ]
    return np.flatnonzero(np.isin(units, np.concatenate(chosen)))
