"""What a result can say about one pair of concepts, from the summaries that it keeps."""

from collections.abc import Hashable
from dataclasses import dataclass
from math import isnan, nan

import networkx as nx
import numpy as np

from castle_rit._runtime.notices import listing
from castle_rit.results.record import Record
from castle_rit.values.graphs import digraph, parents_of
from castle_rit.values.summaries import Bins

# A 95% interval reaches this many standard errors each way.
Z_95 = 1.96


@dataclass(frozen=True)
class Pair:
    """The evidence on two concepts, joined or not. `forward`, `backward` and `no_edge` add up to 1.

    Attributes
    ----------
    one, other
        The two concepts, in the order in which they were asked for.
    forward, backward, no_edge : float
        The chances of `one` -> `other`, of the reverse, and of neither.
    hidden_cause : float
        The chance of a hidden common cause, if that explains them best; otherwise 0.
    cause, effect
        The two in the order of the graph, which is that of `slope`.
    slope : float
        Of the direct link, in the data's units, with the concepts in `given` held fixed. NaN if
        either is in `wide`.
    interval : (float, float)
        The slope's 95% interval, if the graph is right.
    given : tuple
    separated_by : tuple or None
        Concepts given which the graph makes the two independent. None if there are no such.
    lagged : tuple or None
        In a series, each (cause, effect, lag) between the two. All the rest is then of one time,
        with the earlier times held fixed.
    wide : tuple
        Those of the two that have several columns or more than two levels.

    Examples
    --------
    >>> from castle_rit.datasets import lawn_result
    >>> result = lawn_result()
    >>> result.pair("rain", "slips").separated_by
    ('wet',)
    """

    one: Hashable
    other: Hashable
    forward: float
    backward: float
    no_edge: float
    hidden_cause: float
    cause: Hashable
    effect: Hashable
    slope: float
    interval: tuple[float, float]
    given: tuple[Hashable, ...]
    separated_by: tuple[Hashable, ...] | None
    lagged: tuple[tuple[Hashable, Hashable, int], ...] | None = None
    wide: tuple[Hashable, ...] = ()

    def __str__(self) -> str:
        lines = [f"{cause} -> {effect} at lag {lag}" for cause, effect, lag in self.lagged or ()]
        lines += ["Within one time, given the earlier ones:"] * (self.lagged is not None)
        if not isnan(self.forward):
            lines.append(
                f"Probability of {self.one} -> {self.other}: {self.forward:.2f}; "
                f"{self.other} -> {self.one}: {self.backward:.2f}; no edge: {self.no_edge:.2f}"
            )
        if self.hidden_cause:
            lines.append(f"A hidden common cause: {self.hidden_cause:.2f}")
        low, high = self.interval
        if self.wide:
            lines.append(
                f"{self.wide[0]} has several levels or columns, so there is no one slope. "
                "estimate_effect compares levels."
            )
        elif not isnan(self.slope):
            given = f", with {listing(self.given)} held fixed" * bool(self.given)
            lines.append(
                f"Direct slope of {self.effect} in {self.cause}: {self.slope:.3g} "
                f"(95% interval {low:.3g} to {high:.3g}){given}"
            )
            lines.append("That is this link alone. For the effect to quote, use estimate_effect.")
        if self.separated_by is not None and (low > 0 or high < 0):
            lines.append("The graph has no edge, since the slope is too faint to pay for one")
        elif self.separated_by:
            lines.append(f"Separated by {listing(self.separated_by)}")
        elif self.separated_by is not None:
            lines.append("Unrelated" + ", with nothing held fixed" * (self.lagged is None))
        return "\n".join(lines) or f"{self.cause} -> {self.effect}"

    __repr__ = __str__


def pair(result: Record, a: int, b: int) -> Pair:
    nodes, chances, dag = result.nodes, np.asarray(result.probability_matrix), result._dag()
    graph = digraph(dag)
    cause, effect = (b, a) if nx.has_path(graph, b, a) else (a, b)
    hidden = 0.0
    for k, (one, other, chance) in enumerate(result.confounded.itertuples(index=False)):
        ends = nodes.index(one), nodes.index(other)
        graph.add_edges_from((-1 - k, end) for end in ends)
        hidden = chance if {a, b} == set(ends) else hidden
    separator = nx.find_minimal_d_separator(graph, a, b, restricted=set(range(len(nodes))))
    given = [nodes[j] for j in parents_of(dag, effect) if j != cause]
    slope, error = fitted_line(result, nodes[cause], nodes[effect])
    for edge in result.edges.itertuples():
        if (edge.cause, edge.effect) == (nodes[cause], nodes[effect]):
            slope = edge.coefficient
    wide = tuple(name for name in (nodes[a], nodes[b]) if name in wide_concepts(result))
    slope = nan if wide else slope
    past = result.lagged_edges.iloc[:, :3].itertuples(index=False, name=None)
    lagged = tuple(edge for edge in past if {*edge[:2]} == {nodes[a], nodes[b]})
    forward, backward = float(chances[a, b]), float(chances[b, a])
    return Pair(
        one=nodes[a],
        other=nodes[b],
        forward=forward,
        backward=backward,
        no_edge=float(np.clip(1 - forward - backward, 0, 1)),
        hidden_cause=hidden,
        cause=nodes[cause],
        effect=nodes[effect],
        slope=slope,
        interval=(slope - Z_95 * error, slope + Z_95 * error),
        wide=wide,
        given=tuple(given),
        separated_by=None if separator is None else tuple(nodes[j] for j in sorted(separator)),
        lagged=lagged if len(result.lagged_edges) else None,
    )


def wide_concepts(result: Record) -> set[Hashable]:
    """Those that have a block of slopes, of which the tables hold only the norm."""
    if (kept := result.summaries) is None:
        return set()
    return {name for name, width in zip(kept.names, np.bincount(kept.owners)) if width > 1}


def fitted_line(result: Record, cause: Hashable, effect: Hashable) -> tuple[float, float]:
    """The slope given the effect's other parents, and its standard error; NaN if unknown."""
    kept = result.summaries
    if kept is None or not {cause, effect} <= set(kept.names):
        return nan, nan
    i, j = kept.names.index(cause), kept.names.index(effect)
    return kept.line(i, j, [k for k in parents_of(kept.dag, j) if k != i])


def relation(result: Record, a: Hashable, b: Hashable) -> tuple[Bins, Bins, np.ndarray] | None:
    """Each concept's bins and the rows in each two, if the result holds any."""
    kept = result.summaries
    if kept is None or not {a, b} <= set(kept.names):
        return None
    i, j = kept.names.index(a), kept.names.index(b)
    counts = kept.table(i, j)
    return None if counts is None or not counts.any() else (kept.bins[i], kept.bins[j], counts)
