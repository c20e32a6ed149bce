"""Root causes: the nodes in order of their scores, with their shares of a target's change."""

from collections.abc import Hashable

import networkx as nx
import numpy as np
import pandas as pd

from castle_rit.structural.anomalies import scores_of
from castle_rit.structural.codings import Levels, Numbers
from castle_rit.structural.contributions import contributions
from castle_rit.structural.interventions import node_named
from castle_rit.structural.network import Network
from castle_rit.structural.nodes import Node
from castle_rit.structural.questions import Observed

CONTEXT = "(time and subjects)"


def ranked_causes(
    network: Network, observed: Observed, target: Hashable, rng: np.random.Generator
) -> tuple[pd.DataFrame, list[int], str]:
    """The table; its nodes; and what it answers, in words."""
    nodes, rows = list(network.nodes), observed.setting.rows
    where = "this row" if rows == 1 else f"these {rows:,} rows"
    if target is not None:
        end = node_named(network, target, "target")
        causes = nx.ancestors(network.links, end)
        nodes = [j for j in nodes if j == end or j in causes]
    names = pd.Series([network.nodes[j].name for j in nodes], nodes, dtype=object)
    table = pd.DataFrame({"concept": names, "score": scores_of(network, observed, nodes, rng)})
    question = f"Root causes in {where}"
    if target is not None:
        what, change, shares = _shares(network, observed, nodes, end, rng)
        question = f"Root causes of a change of {change:+.4g} in {what}, from its mean to {where}"
        table["contribution"] = shares
        context = {k for j in nodes for k in network.nodes[j].inputs} & {*observed.setting.given}
        if context:
            table.loc[-1] = [CONTEXT, np.nan, change - shares.sum()]
        elif shares.any():  # the error of the draws
            table["contribution"] += (change - shares.sum()) * abs(shares) / abs(shares).sum()
    table = table.sort_values("score", ascending=False, kind="stable")
    return table.reset_index(drop=True), [j for j in table.index if j >= 0], question


def _shares(
    network: Network, observed: Observed, nodes: list[int], end: int, rng: np.random.Generator
) -> tuple[str, float, np.ndarray]:
    """What the target is, in words; its change; and each node's share, all in its own units."""
    node, seen = network.nodes[end], observed.encoded[end].seen[:, 0]
    what, unit, outcomes = _as_number(node)
    if not seen.any():
        raise ValueError(f"The target {node.name!r} has no value in these rows.")
    values, usual = observed.cells[end][:-1, 0][seen], node.usual.mean[0]
    change = (values.mean() - usual) * (outcomes[1] - outcomes[0] if len(outcomes) else 1)
    noise = {j: network.noise_of(j, observed.cells, observed.setting, rng) for j in nodes}
    shares = contributions(network, observed.setting, noise, end, outcomes, seen, rng)
    return what, float(unit * change), unit * shares


def _as_number(node: Node) -> tuple[str, float, np.ndarray]:
    """Its description; the size of a cell of 1; and for two levels, the number of each."""
    coding = node.coding
    if isinstance(coding, Numbers):
        return str(node.name), coding.unit, np.zeros(0)
    if isinstance(coding, Levels) and not node.is_label:
        return f"the rank of {node.name}", node.units[0], np.zeros(0)
    if isinstance(coding, Levels) and coding.examples.shape == (2, 1):
        labels = coding.examples.iloc[:, 0]
        event = (labels.map(str) if labels.dtype == object else labels).sort_values().index[-1]
        return f"the chance that {node.name} is {labels[event]}", 1.0, np.eye(2)[event]
    raise ValueError(
        f"The target must be one number or have two levels, and {node.name!r} has more. Choose "
        "one column, or leave the target out."
    )
