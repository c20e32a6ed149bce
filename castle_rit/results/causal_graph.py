"""`CausalGraph`: a learner's `result`."""

from collections.abc import Hashable
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np
import pandas as pd

from castle_rit.inputs.graphs import truth_over
from castle_rit.results import exports
from castle_rit.values.evidence import ResidualView
from castle_rit.values.names import position_of
from castle_rit.values.stored import State, Stored

if TYPE_CHECKING:
    from causallearn.graph.GeneralGraph import GeneralGraph
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SUMMARY_EDGES = 20
ARROWS = {"decided": "->", "known": "=>", "undecided": "-?"}
HEADINGS = {"search": "search", "pairwise": "pairwise RIT", None: "phase 1 alone"}


@dataclass(frozen=True, eq=False, repr=False)
class CausalGraph(Stored):
    """A DAG over concepts with the evidence for each edge. docs/evidence.md explains the tables."""

    nodes: tuple[Hashable, ...]
    edges: pd.DataFrame
    dropped: pd.DataFrame
    """Phase 1's edges that the orientation step removed."""
    columns: pd.DataFrame
    """How each column was read."""
    column_weights: pd.DataFrame
    """Phase 1's weights between encoded columns; rows are causes."""
    partial_matrix: np.ndarray
    """`causal_matrix` with each undecided edge in both directions."""
    orientation: str | None
    rows: int
    rows_used: int
    """The rows behind the evidence: without gross outliers, and a sample of a long table."""
    views: dict[tuple[Hashable, Hashable], ResidualView]

    def plot(self, truth: Any = None, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the graph in causal layers, coloured by its differences from `truth` if given."""
        from castle_rit.plotting.graph_plot import Arrow, draw_graph

        strongest = self.edges["strength"].max() or 1.0
        arrows = [
            Arrow(e.cause, e.effect, (e.strength / strongest) ** 0.5, e.direction == "undecided")
            for e in self.edges.itertuples()
        ]
        if truth is not None:
            groups = self.columns.groupby("concept", sort=False)["column"].agg(list).items()
            concepts = {name: members for name, members in groups if members != [name]}
            truth = truth_over(self.nodes, truth, concepts)
        return draw_graph(self.nodes, arrows, "width: strength", truth, ax)

    def plot_edge(self, cause: Hashable, effect: Hashable) -> "Figure":
        """Plot one edge's residuals in both directions. The right one shows no pattern."""
        from castle_rit.plotting.residual_plot import draw_residuals

        position = position_of(self.nodes, "concept", "plot_edge")
        pair = self.nodes[position(cause)], self.nodes[position(effect)]
        if self.orientation is None:
            raise ValueError("Phase 1 alone tests no residuals. Learn with orientation='search'.")
        for edge in self.edges.itertuples():
            if {edge.cause, edge.effect} == set(pair):
                return draw_residuals(edge, self.views)
        raise ValueError(f"The graph has no edge between {pair[0]!r} and {pair[1]!r}.")

    def to_networkx(self) -> nx.DiGraph:
        """The DAG, with each edge's row of `edges` as its attributes."""
        return exports.to_networkx(self.nodes, self.edges)

    def to_dot(self) -> str:
        """Graphviz source, with undecided edges dashed and the evidence as attributes."""
        return exports.to_dot(self.nodes, self.edges)

    def to_causallearn(self) -> "GeneralGraph":
        """causal-learn's graph, with undecided edges undirected."""
        return exports.to_causallearn(self.nodes, self.edges)

    def __repr__(self) -> str:
        strongest = self.edges.nlargest(SUMMARY_EDGES, "strength")
        texts = [f"{e.cause} {ARROWS[e.direction]} {e.effect}" for e in strongest.itertuples()]
        lines = self._headline()
        for text, edge in zip(texts, strongest.itertuples()):
            note = edge.direction + (", poor fit" if edge.poor_fit else "")
            lines.append(f"  {text:<{max(map(len, texts))}}  strength {edge.strength:.3f}  {note}")
        if len(self.edges) > len(texts):
            lines.append(f"  and {len(self.edges) - len(texts)} weaker edges: see .edges")
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        headline = "<br>".join(escape(line) for line in self._headline())
        return html_table(self.edges, headline)

    def _headline(self) -> list[str]:
        counts = self.edges["direction"].value_counts()
        directions = ", ".join(f"{counts[word]} {word}" for word in ARROWS if word in counts)
        rows = f"{self.rows_used:,}" + (f" of {self.rows:,}" if self.rows_used < self.rows else "")
        lines = [
            f"{len(self.edges)} edges among {len(self.nodes)} concepts, from {rows} rows "
            f"({HEADINGS[self.orientation]})"
        ]
        if self.orientation is not None and len(self.edges):
            changes = self.edges["change"].value_counts()
            lines.append(f"Directions: {directions}. Poor fits: {self.edges['poor_fit'].sum()}.")
            lines.append(
                f"Against phase 1: {changes.get('reversed', 0)} reversed, "
                f"{changes.get('added', 0)} added, {len(self.dropped)} dropped."
            )
        return lines

    @classmethod
    def _upgraded(cls, state: State, target: int) -> State:
        if target == 2:
            edges = state["edges"].copy()
            edges.insert(edges.columns.get_loc("strength") + 1, "coefficient", np.nan)
            return state | {"edges": edges, "columns": state["columns"].assign(scale="")}
        return state


def html_table(table: pd.DataFrame, caption_html: str, index: bool = False) -> str:
    """The classes keep a notebook from typesetting the `$` in a name as mathematics."""
    body = table.to_html(index=index, max_rows=60, na_rep="", float_format="{:.3g}".format)
    return f'<div class="tex2jax_ignore mathjax_ignore"><p>{caption_html}</p>{body}</div>'
