"""A table of edges as another library's graph."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

import networkx as nx
import pandas as pd

if TYPE_CHECKING:
    from causallearn.graph.GeneralGraph import GeneralGraph

# In a Graphviz label a backslash starts an escape, and an ampersand an entity.
DOT_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": "\\n", "\r": "\\n"})


def to_networkx(nodes: Sequence[Hashable], edges: pd.DataFrame) -> nx.DiGraph:
    graph = nx.empty_graph(nodes, nx.DiGraph)
    for record in edges.to_dict("records"):
        graph.add_edge(record.pop("cause"), record.pop("effect"), **record)
    return graph


def to_dot(nodes: Sequence[Hashable], edges: pd.DataFrame) -> str:
    lines = ["digraph {", "  rankdir=LR;", "  node [shape=box, style=rounded];"]
    lines += [f"  {_quoted(node)} [label={_quoted(node)}];" for node in nodes]
    for cause, effect, evidence in to_networkx(nodes, edges).edges(data=True):
        style = "dashed" if evidence["direction"] == "undecided" else "solid"
        attributes = "".join(
            f", {key}={_quoted(f'{value:.4g}' if isinstance(value, float) else value)}"
            for key, value in evidence.items()
            if not pd.isna(value)
        )
        lines.append(f"  {_quoted(cause)} -> {_quoted(effect)} [style={style}{attributes}];")
    return "\n".join([*lines, "}", ""])


def _quoted(text: object) -> str:
    return f'"{str(text).translate(DOT_ESCAPES)}"'


def to_causallearn(nodes: Sequence[Hashable], edges: pd.DataFrame) -> "GeneralGraph":
    """Its edges have no room for evidence, so each effect's attribute "evidence" holds it."""
    from causallearn.graph.Edge import Edge
    from causallearn.graph.Endpoint import Endpoint
    from causallearn.graph.GeneralGraph import GeneralGraph
    from causallearn.graph.GraphNode import GraphNode

    source = to_networkx(nodes, edges)
    node_of = {name: GraphNode(str(name)) for name in nodes}
    graph = GeneralGraph(list(node_of.values()))
    for name, node in node_of.items():
        node.add_attribute(
            "evidence", {str(cause): dict(e) for cause, e in source.pred[name].items()}
        )
    for cause, effect, direction in source.edges(data="direction"):
        head = Endpoint.TAIL if direction == "undecided" else Endpoint.ARROW
        graph.add_edge(Edge(node_of[cause], node_of[effect], Endpoint.TAIL, head))
    return graph
