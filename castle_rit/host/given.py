"""The first argument of an analysis: a learner, or a graph to use as it is given."""

from ast import literal_eval
from collections.abc import Hashable
from copy import copy
from typing import Any

import networkx as nx
import pandas as pd
from castle.common import BaseLearner

from castle_rit.host.learner import ConceptLearner
from castle_rit.host.notears import NotearsRIT
from castle_rit.host.wrapper import RIT
from castle_rit.inputs.frames import as_pandas
from castle_rit.inputs.graphs import earlier_nodes, unlagged, within_one_time
from castle_rit.results.causal_graph import CausalGraph
from castle_rit.values.names import trimmed

# The learners' keywords that say how a table is read.
READING = ["concepts", "column_types", "encoders", "time", "subject", "lags", "season"]
READING += ["environment", "interventions"]


def learner_and_graph(source: Any, **keywords: Any) -> tuple[ConceptLearner, nx.DiGraph | None]:
    """A learner of our own, which reads the table; and the graph of one time, if one is given.

    The `keywords` that are not at their defaults replace those of a learner or a result.
    """
    keywords = {
        name: value
        for name, value in keywords.items()
        if repr(value) != repr(getattr(ConceptLearner, name))
    }
    if isinstance(source, BaseLearner):
        learner = copy(source) if isinstance(source, ConceptLearner) else RIT(source)
        learner.__dict__.update(keywords, orientation="search")
        learner._check()
        return learner, None
    if not isinstance(source, CausalGraph):
        return NotearsRIT(**keywords), _dag(source)
    graph = within_one_time(source.to_networkx())
    kept = [name for name in READING if name in source.settings and name not in keywords]
    return NotearsRIT(**{name: _setting(source, name) for name in kept}, **keywords), graph


def given_lags(source: Any) -> tuple[tuple[Hashable, Hashable, int], ...] | None:
    """A graph's (cause, effect, lag); None if it says nothing of earlier times."""
    if isinstance(source, nx.DiGraph) and (past := earlier_nodes(source)):
        source = pd.DataFrame(
            [
                (cause, effect, lag)
                for node, (cause, lag) in past.items()
                for effect in source[node]
            ],
            columns=["cause", "effect", "lag"],
        )
    edges = source.lagged_edges if isinstance(source, CausalGraph) else as_pandas(source)
    if not isinstance(edges, pd.DataFrame) or "lag" not in edges:
        return None
    edges = edges[edges["lag"].fillna(0) != 0]
    if ((edges["lag"] < 0) | (edges["lag"] % 1 != 0)).any():
        raise ValueError("An edge's lag must be a whole number of steps, 0 or more.")
    rows = zip(edges["cause"], edges["effect"], edges["lag"])
    return tuple((trimmed(cause), trimmed(effect), int(lag)) for cause, effect, lag in rows)


def _setting(result: CausalGraph, name: str) -> Any:
    try:
        return literal_eval(result.settings[name])
    except SyntaxError, ValueError:
        raise ValueError(
            f"A result cannot give back its {name}. Pass the learner instead."
        ) from None


def _dag(source: Any) -> nx.DiGraph:
    source = as_pandas(source)
    if isinstance(source, pd.DataFrame) and {"cause", "effect"} <= set(source.columns):
        edges = unlagged(source)
        nodes = pd.concat([source["cause"], source["effect"]]).dropna()
        source = nx.from_pandas_edgelist(
            edges[["cause", "effect"]].dropna(), "cause", "effect", create_using=nx.DiGraph
        )
        source.add_nodes_from(nodes)
    if not isinstance(source, nx.DiGraph):
        raise TypeError(
            "Pass a learner, a result, a networkx DiGraph, or a frame with the columns cause and "
            f"effect, not {type(source).__name__}."
        )
    graph = nx.relabel_nodes(within_one_time(source), trimmed)
    if cycle := next(nx.simple_cycles(graph), None):
        path = " -> ".join(map(repr, [*cycle, cycle[0]]))
        raise ValueError(f"The graph has a cycle: {path}. Remove one of its edges.")
    return graph
