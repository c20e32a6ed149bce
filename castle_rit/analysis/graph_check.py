"""`check_graph`: whether the data rejects a graph, and what the graph lacks."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from castle_rit.analysis.outlining import outlined
from castle_rit.host.options import check_number
from castle_rit.inputs.concepts import Concepts
from castle_rit.results.tables import PAIR, typed
from castle_rit.search.full import FullScore
from castle_rit.structural.markov import Missing, implied, missing_parents, violations
from castle_rit.values.graphs import parents_of
from castle_rit.values.stored import Stored
from castle_rit.values.structure import Lags, Season

# This many shuffled copies are tried, and fewer for a graph of over 100 nodes.
SHUFFLES = 100


@dataclass(frozen=True, eq=False, repr=False)
class GraphCheck(Stored):
    """How a graph fares against the data. docs/model.md has the method.

    Attributes
    ----------
    rejected : bool
    p_value : float
        For all the `tests` together, each of a pair that the graph says is independent.
    tests : int
    missing : DataFrame
        The edges that the data calls for, with each one's `p_value` after allowing for the number
        of tests. They follow the graph's order, so `cause` and `effect` may be the other way round.
    shuffled : float
        The share of the copies with shuffled nodes that fit at least as well. A small one says
        that the graph holds real knowledge, even if it is rejected.

    Examples
    --------
    >>> from castle_rit import check_graph, datasets
    >>> import networkx as nx
    >>> guess = nx.DiGraph([("rain", "wet"), ("wet", "slips")])
    >>> check_graph(guess, datasets.simulate_lawn()[0]).rejected
    True
    """

    rejected: bool
    p_value: float
    tests: int
    missing: pd.DataFrame
    shuffled: float

    def __repr__(self) -> str:
        if not self.tests:
            return "The graph says of no pair that it is independent, so no data can reject it."
        verdict = "rejects" if self.rejected else "does not reject"
        tests = f"{self.tests:,} test{'s' * (self.tests > 1)}"
        lines = [
            f"The data {verdict} the graph (p = {self.p_value:.2g}, over {tests}).",
            f"{self.shuffled:.0%} of its shuffled copies fit at least as well.",
        ]
        pairs = [f"  {edge.cause} and {edge.effect}" for edge in self.missing.itertuples()]
        return "\n".join(lines + ["It lacks an edge between:"] * bool(pairs) + pairs)


def check_graph(
    graph: Any,
    data: Any,
    *,
    alpha: float = 0.05,
    concepts: Concepts | None = None,
    time: Hashable = None,
    subject: Hashable = None,
    lags: Lags = "auto",
    season: Season = "auto",
    environment: Hashable = None,
    interventions: Mapping[Hashable, Any] | None = None,
) -> GraphCheck:
    """Test the independences that a graph implies. A spare edge breaks none, and is not found.

    Parameters
    ----------
    graph : result, networkx DiGraph, or frame of `cause` and `effect`
        A column that it does not name has no edges. Other rows than a result's own test it best.
    data : DataFrame or array
    alpha : float
        The chance of rejecting a true graph.
    concepts, time, subject, lags, season, environment, interventions : optional
        As for a learner.

    Examples
    --------
    >>> from castle_rit import check_graph, datasets
    >>> check_graph(datasets.lawn_result(), datasets.simulate_lawn(seed=1)[0]).rejected
    False
    """
    check_number("alpha", alpha, below=1, strict=True)
    with outlined(
        graph,
        data,
        concepts=concepts,
        time=time,
        subject=subject,
        lags=lags,
        season=season,
        environment=environment,
        interventions=interventions,
    ) as (_, table, outline, (sample, dag, _), workers):
        names, d = [block.name for block in table.blocks], sample.size
        score = FullScore(design := sample.design(1.0, whole=True))
        hidden = [
            tuple(map(names.index, pair)) for pair in outline.confounded if {*pair} <= {*names}
        ]
        pairs = implied(dag, d, hidden)  # type: ignore[arg-type]
        pairs[:, [found.child for found in outline.computed]] = False
        guessed = table.structure.inflation
        inflation = design.dependence[:d, :d] * (1 if guessed is None else guessed)
        tests = max(int(pairs.sum()), 1)

        def test(j: int) -> list[Missing]:
            parents = parents_of(dag, j)
            return [*missing_parents(score, j, parents, pairs[:, j], inflation[j], alpha / tests)]

        def shuffled(seed: int) -> int:
            at, other = np.random.default_rng(seed).permutation(d), dag.copy()
            other[:d, :d] = dag[np.ix_(at, at)]
            return violations(design, other, d)

        by_child = list(workers.map(test, range(d), "tests"))
        counts = list(
            workers.map(shuffled, range(max(20, min(SHUFFLES, SHUFFLES**2 // d))), "copies")
        )
        share = float(np.mean(np.array(counts) <= violations(design, dag, d)))
    p_value = min([1.0, *(tests * own[0].p_value for own in by_child if own)])
    found = sorted(chain(*by_child), key=lambda one: one.p_value)
    missing = [(names[i], names[j], tests * p) for i, j, p in found if tests * p < alpha]
    frame = typed(missing, PAIR | {"p_value": float})
    return GraphCheck(p_value < alpha, p_value, int(pairs.sum()), frame, share)
