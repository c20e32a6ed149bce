"""A result as another library's graph."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

import networkx as nx
import pandas as pd
lazy from causallearn.graph.Edge import Edge
lazy from causallearn.graph.Endpoint import Endpoint
lazy from causallearn.graph.GeneralGraph import GeneralGraph
lazy from causallearn.graph.GraphNode import GraphNode

from castle_rit.inputs.graphs import earlier_nodes, is_unobserved, within_one_time
from castle_rit.results.record import Record

# In a Graphviz label a backslash starts an escape, and an ampersand an entity. An identifier has
# neither, but cannot end in a backslash.
IDENTIFIER = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r"})
LABEL = IDENTIFIER | str.maketrans({"&": "&amp;", "\r": "\\n"})


def to_networkx(result: Record) -> nx.DiGraph:
    """Other libraries read a graph's meaning from its nodes and edges alone, so hidden causes and
    earlier times are nodes. Each attribute is one number or text, which is all that GraphML takes.
    """
    graph, texts = nx.DiGraph(), _distinct(result.nodes)
    graph.add_nodes_from((node, {"concept": text}) for node, text in texts.items())
    taken = {*texts.values(), *map(str, result.columns["column"])}

    def add_unobserved(name: str, **attributes: Any) -> str:
        # The columns of time, subject and environment are named only in the settings.
        while name in taken or repr(name) in result.settings.values():
            name += "*"
        taken.add(name)
        graph.add_node(name, observed="no", **attributes)
        return name

    for edge in result.edges.to_dict("records"):
        graph.add_edge(edge.pop("cause"), edge.pop("effect"), **edge)
    for one, other, probability in result.confounded.itertuples(index=False):
        hidden = add_unobserved(f"hidden cause of {texts[one]} and {texts[other]}")
        ends = (hidden, one), (hidden, other)
        graph.add_edges_from(ends, probability=probability, direction="known")
    past: dict[tuple[str, int], str] = {}
    for edge in result.lagged_edges.to_dict("records"):
        text, lag = texts[edge.pop("cause")], edge["lag"]
        if (text, lag) not in past:
            past[text, lag] = add_unobserved(f"{text} at lag {lag}", concept=text, lag=lag)
        graph.add_edge(past[text, lag], edge.pop("effect"), **edge, direction="known")
    if len(past) > 1:  # as roots they would be independent, which would close open back doors
        history = add_unobserved("shared history")
        graph.add_edges_from(((history, node) for node in past.values()), direction="known")
    return graph


def to_dot(graph: nx.DiGraph) -> str:
    ids = {node: f'"{text.translate(IDENTIFIER)}"' for node, text in _distinct(list(graph)).items()}
    lines = ["digraph {", "  rankdir=LR;", "  node [shape=box, style=rounded];"]
    for node in graph:
        look = ", observed=no, shape=ellipse, style=dotted" * is_unobserved(graph, node)
        lines.append(f"  {ids[node]} [label={_label(node)}{look}];")
    for cause, effect, evidence in graph.edges(data=True):
        if "lag" in evidence:
            look = "color=gray"
        elif is_unobserved(graph, cause):
            look = "style=dotted"
        else:
            look = "style=dashed" if evidence["direction"] == "undecided" else "style=solid"
        if pd.notna(probability := evidence.get("probability")):
            look += f', label="{probability:.2f}"'
        attributes = "".join(
            f", {key}={_label(f'{value:.4g}' if isinstance(value, float) else value)}"
            for key, value in evidence.items()
            if pd.notna(value)
        )
        lines.append(f"  {ids[cause]} -> {ids[effect]} [{look}{attributes}];")
    return "\n".join([*lines, "}", ""])


def _label(text: object) -> str:
    return f'"{str(text).translate(LABEL)}"'


def _distinct(nodes: Sequence[Hashable]) -> dict[Hashable, str]:
    """Each name as text. Where 1 and "1" would merge, the one that is no text shows its type."""
    counts = Counter(map(str, nodes))
    return {
        n: str(n) if isinstance(n, str) or counts[str(n)] == 1 else f"{n} ({type(n).__name__})"
        for n in nodes
    }


def to_causallearn(source: nx.DiGraph) -> GeneralGraph:
    """Its edges have no room for evidence or a lag, so each effect's attributes hold those:
    "evidence" by cause, and "lagged" by (cause, lag).
    """
    present, past = within_one_time(source), earlier_nodes(source)
    names = _distinct([node for node in present if not is_unobserved(present, node)])
    node_of = {name: GraphNode(text) for name, text in names.items()}
    graph = GeneralGraph(list(node_of.values()))
    for name, node in node_of.items():
        causes = source.pred[name].items()
        node.add_attribute("evidence", {names[c]: dict(e) for c, e in causes if c in names})
        node.add_attribute(
            "lagged", {(names[past[c][0]], past[c][1]): dict(e) for c, e in causes if c in past}
        )
    for cause, effect, direction in present.subgraph(names).edges(data="direction"):
        head = Endpoint.TAIL if direction == "undecided" else Endpoint.ARROW
        graph.add_edge(Edge(node_of[cause], node_of[effect], Endpoint.TAIL, head))
    for one, other in (present[hidden] for hidden in present if hidden not in names):
        graph.add_edge(Edge(node_of[one], node_of[other], Endpoint.ARROW, Endpoint.ARROW))
    return graph
