"""`CausalGraph`: a learner's `result`."""

from collections.abc import Hashable, Iterable
from html import escape
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
lazy from causallearn.graph.GeneralGraph import GeneralGraph
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from castle_rit.inputs.graphs import truth_over
from castle_rit.inputs.limits import MAX_CELLS
from castle_rit.results import advice, answers, exports, summary, tables
from castle_rit.results.drawing import scene_of
from castle_rit.results.drivers import drivers
from castle_rit.results.page import page_of
from castle_rit.results.page_parts.findings import Finding
from castle_rit.results.record import Record
from castle_rit.values.names import members_of, position_of
from castle_rit.values.stored import State
lazy from castle_rit.plotting.graph_plot import draw_graph
lazy from castle_rit.plotting.pair_plot import draw_pair


class CausalGraph(Record):
    """A DAG over concepts with the evidence for each edge. It holds no rows of the data.

    docs/evidence.md explains the tables. In each matrix, rows are causes.

    Attributes
    ----------
    nodes : tuple
    edges, lagged_edges : DataFrame
        The edges within one time, and those from earlier times.
    probability_matrix, total_effects : Tensor
        For each ordered pair: the chance of that edge; the slope along all paths together.
    partial_matrix : Tensor
        `causal_matrix` with each undecided edge in both directions.
    confounded, shifts, conflicts : DataFrame
        Hidden common causes; what differs in which environment; knowledge that the data disputes.
    dropped, column_weights : DataFrame
        Phase 1's edges that the orientation step removed; its weights between encoded columns.
    columns : DataFrame
        How each column was read.
    rows, rows_used, cells_missing : int
    notices : tuple of str
        The warnings that `learn` gave.
    model_holds : float
        The chance that additive noise describes this table. Otherwise, directions rest on cues.

    Examples
    --------
    >>> from castle_rit.datasets import lawn_result
    >>> result = lawn_result()
    >>> result.edges[["cause", "effect", "direction"]]
           cause effect direction
    0       rain    wet   decided
    1  sprinkler    wet   decided
    2        wet  slips   decided
    """

    def pair(self, a: Hashable, b: Hashable) -> answers.Pair:
        """The evidence on any two concepts, joined or not.

        Parameters
        ----------
        a, b : concept names

        Examples
        --------
        >>> from castle_rit.datasets import lawn_result
        >>> pair = lawn_result().pair("rain", "wet")
        >>> pair.forward > 0.95, round(pair.slope, 1)
        (True, 2.0)
        """
        return answers.pair(self, *self._two(a, b, "pair"))

    def drivers(self, outcome: Hashable) -> pd.DataFrame:
        """An outcome's direct and indirect causes, by the size of their standardised total effects.

        Parameters
        ----------
        outcome : concept name

        Examples
        --------
        >>> from castle_rit.datasets import lawn_result
        >>> lawn_result().drivers("slips")[["cause", "direct"]]
               cause  direct
        0        wet    True
        1       rain   False
        2  sprinkler   False
        """
        return drivers(self, position_of(self.nodes, "concept", "drivers")(outcome))

    def sample_graphs(self, n: int, seed: int = 0) -> np.ndarray:
        """DAGs drawn in step with `probability_matrix`: booleans of shape (n, causes, effects).

        Parameters
        ----------
        n : int
        seed : int

        Examples
        --------
        >>> from castle_rit.datasets import lawn_result
        >>> lawn_result().sample_graphs(100).shape
        (100, 4, 4)
        """
        most = MAX_CELLS // len(self.nodes) ** 2
        if isinstance(n, bool) or not isinstance(n, Integral) or not 0 < n <= most:
            raise ValueError(f"n must be a whole number from 1 to {most:,}, not {n!r}.")
        return self._draws(int(n), seed).matrices()

    def questions(self, cause: Hashable = None, effect: Hashable = None) -> pd.DataFrame:
        """What to ask an expert, the most useful first, with the `Knowledge` for each answer.

        Parameters
        ----------
        cause, effect : concept names, optional
            Ranks by what an answer would settle of this effect, and not of the whole graph.

        Examples
        --------
        >>> from castle_rit.datasets import lawn_result
        >>> list(lawn_result().questions())
        ['question', 'value', 'one', 'other', 'if_forward', 'if_backward', 'if_neither']
        """
        if (cause is None) != (effect is None):
            raise ValueError("questions takes both a cause and an effect, or neither.")
        ends = None if cause is None else self._two(cause, effect, "questions")
        return advice.questions(self, ends)

    def experiments(self) -> pd.DataFrame:
        """Which concept to set at random, the most useful first, and what that would settle.

        Examples
        --------
        >>> from castle_rit.datasets import lawn_result
        >>> lawn_result().experiments()
        Nothing is left to settle.
        """
        return advice.experiments(self)

    def plot(self, truth: Any = None, *, focus: Hashable = None, ax: Axes | None = None) -> Axes:
        """Draw the graph in causal layers.

        Parameters
        ----------
        truth : graph, optional
            Colours the edges by how they differ from it, in place of their signs.
        focus : concept name, optional
            Draws only this concept, its neighbours, and the edges among them.
        ax : matplotlib Axes, optional

        Examples
        --------
        >>> from castle_rit.datasets import lawn_result
        >>> ax = lawn_result().plot(focus="slips")
        >>> [text.get_text() for text in ax.texts]
        ['wet', 'slips']
        """

        picture = scene_of(self)
        if truth is not None:
            concepts = members_of(zip(self.columns["concept"], self.columns["column"]))
            picture = picture.against(truth_over(self.nodes, truth, concepts))
        if focus is not None:
            picture = picture.around(position_of(self.nodes, "concept", "focus")(focus))
        return draw_graph(picture, "width: strength", ax)

    def plot_edge(self, cause: Hashable, effect: Hashable) -> Figure:
        """Plot any two concepts in the data's own units and, for an edge, its residuals both ways.

        Parameters
        ----------
        cause, effect : concept names

        Examples
        --------
        >>> from castle_rit.datasets import lawn_result
        >>> lawn_result().plot_edge("rain", "slips").axes[0].get_xlabel()
        'rain'
        """

        a, b = (self.nodes[j] for j in self._two(cause, effect, "plot_edge"))
        joining = (edge for edge in self.edges.itertuples() if {edge.cause, edge.effect} == {a, b})
        edge = next(joining, None) if (a, b) in self.views else None
        relation = answers.relation(self, a, b)
        if relation is None and edge is None:
            raise ValueError(
                f"The result holds no picture of {a!r} and {b!r}. One of them does not vary, no "
                "row has both, the pair is among the least related of a very wide table, or "
                "release 0.1 stored it."
            )
        caption = str(self.pair(a, b))
        if edge is not None:
            caption = f"{edge.cause} -> {edge.effect}: {summary.verdict(edge)}\n{caption}"
        return draw_pair((a, b), caption, relation, edge, self.views)

    def to_html(self, path: str | PathLike, effects: Iterable[Finding] = ()) -> None:
        """Write one page that works offline, for a reader who does not know the library.

        It has the findings in sentences, what they assume, what to settle next, and the graph.

        Parameters
        ----------
        path : file name
        effects : list of Effect
            From `estimate_effect`. They come first on the page.

        Examples
        --------
        >>> from castle_rit import datasets, estimate_effect
        >>> result, data = datasets.lawn_result(), datasets.simulate_lawn()[0]
        >>> result.to_html("graph.html", [estimate_effect(result, data, "rain", "slips")])
        """
        Path(path).write_text(page_of(self, effects), encoding="utf-8", errors="replace")

    def to_networkx(self) -> nx.DiGraph:
        """The DAG, with each row of `edges` as attributes.

        A hidden cause, and a concept at an earlier time, is a node with `observed="no"`.

        Examples
        --------
        >>> from castle_rit.datasets import lawn_result
        >>> lawn_result().to_networkx()["wet"]["slips"]["direction"]
        'decided'
        """
        return exports.to_networkx(self)

    def to_dot(self) -> str:
        """Graphviz source of `to_networkx()`, with undecided edges dashed.

        Examples
        --------
        >>> from castle_rit.datasets import lawn_result
        >>> '"rain" -> "wet"' in lawn_result().to_dot()
        True
        """
        return exports.to_dot(self.to_networkx())

    def to_causallearn(self) -> GeneralGraph:
        """causal-learn's graph, with undecided edges undirected and confounded pairs bidirected.

        It is of one time. Each node has the attributes "evidence" and "lagged", on its causes.

        Examples
        --------
        >>> from castle_rit.datasets import lawn_result
        >>> lawn_result().to_causallearn().get_num_edges()
        3
        """
        return exports.to_causallearn(self.to_networkx())

    def __repr__(self) -> str:
        return summary.text(self)

    def _repr_html_(self) -> str:
        html = tables.html_table(self.edges, "<br>".join(map(escape, summary.headline(self))))
        others = {
            "Hidden common causes": self.confounded,
            "From earlier times": self.lagged_edges,
            "Shifts": self.shifts,
        }
        return html + "".join(
            tables.html_table(table, title) for title, table in others.items() if len(table)
        )

    def _two(self, a: Hashable, b: Hashable, source: str) -> tuple[int, int]:
        position = position_of(self.nodes, "concept", source)
        if position(a) == position(b):
            raise ValueError(f"{source} needs two different concepts, and got {a!r} twice.")
        return position(a), position(b)

    @classmethod
    def _upgraded(cls, state: State, target: int) -> State:
        if target == 3:
            return state | {"model_holds": 0.0}
        partial = state["partial_matrix"]
        unknown = type(partial)(np.full(partial.shape, np.nan), partial.index, partial.columns)
        return state | {
            "edges": state["edges"].reindex(columns=list(tables.EDGES)),
            "columns": state["columns"].assign(scale=""),
            "probability_matrix": unknown,
            "total_effects": unknown.copy(),
            "confounded": tables.typed([], tables.CONFOUNDED),
            "lagged_edges": tables.typed([], tables.LAGGED_EDGES),
            "shifts": tables.typed([], tables.SHIFTS),
            "conflicts": tables.typed([], tables.CONFLICTS),
            "cells_missing": 0,
            "summaries": None,
            "settings": {},
            "notices": (),
        }
