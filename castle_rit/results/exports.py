"""A result as another library's graph."""

from collections import Counter
from collections.abc import Hashable, Sequence

import networkx as nx
import pandas as pd
lazy from causallearn.graph.Edge import Edge
lazy from causallearn.graph.Endpoint import Endpoint
lazy from causallearn.graph.GeneralGraph import GeneralGraph
lazy from causallearn.graph.GraphNode import GraphNode

# In a Graphviz label a backslash starts an escape, and an ampersand an entity. An identifier has
# neither, but cannot end in a backslash.
IDENTIFIER = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r"})
LABEL = IDENTIFIER | str.maketrans({"&": "&amp;", "\r": "\\n"})


def to_networkx(
    nodes: Sequence[Hashable], edges: pd.DataFrame, confounded: pd.DataFrame
) -> nx.DiGraph:
    graph = nx.empty_graph(nodes, nx.DiGraph)
    for record in edges.to_dict("records"):
        graph.add_edge(record.pop("cause"), record.pop("effect"), **record)
    graph.graph["confounded"] = list(confounded.itertuples(index=False, name=None))
    return graph


def to_dot(graph: nx.DiGraph, lagged: pd.DataFrame) -> str:
    ids = {node: f'"{text.translate(IDENTIFIER)}"' for node, text in _distinct(list(graph)).items()}
    lines = ["digraph {", "  rankdir=LR;", "  node [shape=box, style=rounded];"]
    lines += [f"  {ids[node]} [label={_label(node)}];" for node in graph]

    def add(cause: Hashable, effect: Hashable, look: str, evidence: dict) -> None:
        shown = [f"lag {evidence['lag']}"] if "lag" in evidence else []
        shown += [f"{evidence['probability']:.2f}"] * pd.notna(evidence["probability"])
        attributes = "".join(
            f", {key}={_label(f'{value:.4g}' if isinstance(value, float) else value)}"
            for key, value in ({"label": ", ".join(shown) or None} | evidence).items()
            if not pd.isna(value)
        )
        lines.append(f"  {ids[cause]} -> {ids[effect]} [{look}{attributes}];")

    for cause, effect, evidence in graph.edges(data=True):
        style = "dashed" if evidence["direction"] == "undecided" else "solid"
        add(cause, effect, f"style={style}", evidence)
    for one, other, probability in graph.graph["confounded"]:
        add(one, other, "style=dotted, dir=both, constraint=false", {"probability": probability})
    for record in lagged.to_dict("records"):
        add(record.pop("cause"), record.pop("effect"), "color=gray, constraint=false", record)
    return "\n".join([*lines, "}", ""])


def _label(text: object) -> str:
    return f'"{str(text).translate(LABEL)}"'


def _distinct(nodes: list[Hashable]) -> dict[Hashable, str]:
    """Each name as text. Where 1 and "1" would merge, the one that is no text shows its type."""
    counts = Counter(map(str, nodes))
    return {
        n: str(n) if isinstance(n, str) or counts[str(n)] == 1 else f"{n} ({type(n).__name__})"
        for n in nodes
    }


def to_causallearn(source: nx.DiGraph) -> GeneralGraph:
    """Its edges have no room for evidence, so each effect's attribute "evidence" holds it."""

    names = _distinct(list(source))
    node_of = {name: GraphNode(text) for name, text in names.items()}
    graph = GeneralGraph(list(node_of.values()))
    for name, node in node_of.items():
        node.add_attribute(
            "evidence", {names[cause]: dict(e) for cause, e in source.pred[name].items()}
        )
    for cause, effect, direction in source.edges(data="direction"):
        head = Endpoint.TAIL if direction == "undecided" else Endpoint.ARROW
        graph.add_edge(Edge(node_of[cause], node_of[effect], Endpoint.TAIL, head))
    for one, other, _ in source.graph["confounded"]:
        graph.add_edge(Edge(node_of[one], node_of[other], Endpoint.ARROW, Endpoint.ARROW))
    return graph
