"""From the chances of the search's edges to the graph that is reported, and each pair's chances."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from castle_rit.evidence.beliefs import weight_of
from castle_rit.evidence.chances import Chances, Coefficients, chances_of
from castle_rit.evidence.leads import BACKWARDS, SETTLED
from castle_rit.evidence.measures import Measures
from castle_rit.evidence.sampling import propagated
from castle_rit.values.evidence import Conflict
from castle_rit.values.graphs import Edge, edges_of, grow_dag, topological_order, with_reversed

# A turn that makes or undoes a collider changes what the graph says of other pairs, so it needs
# better than even odds. The first holds where the cues decide, and the second where the search
# does, since its rivals differ in more than that one edge.
COLLIDER_ODDS = (0.55, 0.8)
# The data argues against a direction that it gives less than this chance; and, given this many
# rows, against an edge that gains less than this many nats.
CONFLICT = 0.03
CONFLICT_ROWS, CONFLICT_GAIN = 300, 2
# The chance of a hidden cause where an experiment refutes an edge that the rows call for.
BY_EXPERIMENT = 0.9


class Verdicts(NamedTuple):
    dag: np.ndarray
    adjacency: np.ndarray
    """Symmetric: the chance that a pair has an edge."""
    direction: np.ndarray
    """(cause, effect): the chance of this direction, given an edge."""
    confounded: tuple[tuple[int, int, float], ...]
    conflicts: tuple[Conflict, ...]
    holds: float
    belief_weight: float = 1.0

    @property
    def probability(self) -> np.ndarray:
        return self.adjacency * self.direction


def verdicts_of(measures: Measures, coefficients: Coefficients | None = None) -> Verdicts:
    """The graph has each edge that is likelier than not, pointing the likelier way."""
    chances, rules = chances_of(measures, coefficients), measures.constraints
    tied, cells = rules.required | rules.linked, measures.cells
    adjacency = np.minimum(chances.absent, 0.5 - 1e-3) * (rules.allowed | rules.allowed.T)
    hidden = chances.hidden * ~tied[cells]
    adjacency[cells] = chances.edge * (1 - hidden)
    for (_, effect), induced, chance in zip(measures.edges, measures.induced, hidden):
        adjacency[list(induced), effect] *= 1 - chance
    adjacency[tied] = 1
    adjacency[cells[::-1]] = adjacency[cells]
    dag, direction = measures.dag.copy(), np.full(tied.shape, 0.5)
    dag[cells], direction[cells] = adjacency[cells] >= 0.5, chances.direction
    direction[cells[::-1]] = 1 - chances.direction
    dag, direction = _directed(measures, dag, direction, chances.holds)
    confounded = [
        (*edge, float(chance)) for edge, chance in zip(measures.edges, hidden) if chance > 0.5
    ]
    wanted = measures.refuted & (measures.savings > 0) & ~measures.dag.T
    confounded += [(*pair, BY_EXPERIMENT) for pair in edges_of(np.triu(wanted | wanted.T))]
    return Verdicts(
        dag,
        adjacency,
        direction,
        tuple(confounded),
        tuple(_conflicts(measures, chances)),
        float(chances.holds),
    )


def with_beliefs(verdicts: Verdicts, measures: Measures, log_odds: np.ndarray) -> Verdicts:
    """`log_odds` is antisymmetric, among the concepts. Beliefs count here and nowhere else."""
    d, allowed, dag = len(log_odds), measures.constraints.allowed, verdicts.dag
    log_odds = np.pad(log_odds, (0, len(dag) - d)) * (allowed & allowed.T)
    weight = weight_of(log_odds[dag], verdicts.direction[dag])
    own = np.where(allowed & allowed.T, verdicts.direction, allowed)[:d, :d]
    log_odds[:d, :d] = propagated(dag[:d, :d], own, verdicts.holds, weight * log_odds[:d, :d])
    believed = expit(logit(verdicts.direction) + log_odds)
    dag = _with_firm_turns(dag, believed, allowed)
    dag, direction = _directed(measures, dag, believed, verdicts.holds)
    direction = np.where(dag | dag.T, direction, expit(logit(direction) + log_odds))
    return verdicts._replace(dag=dag, direction=direction, belief_weight=weight)


def _with_firm_turns(dag: np.ndarray, direction: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """Turns what is much likelier the other way. A cycle is then cut at its least sure edge."""
    turned = dag & allowed.T & (COLLIDER_ODDS[1] < direction.T)
    fixed, free = dag & ~allowed.T, dag & allowed.T & ~turned | turned.T
    edges = sorted(edges_of(free), key=lambda edge: -direction[edge])
    return grow_dag(fixed, edges + [edge[::-1] for edge in edges])


def _directed(
    measures: Measures, dag: np.ndarray, direction: np.ndarray, holds: float
) -> tuple[np.ndarray, np.ndarray]:
    """With each edge pointing the likelier way, and a direction for every pair."""
    possible, allowed = measures.constraints.allowed, measures.knowledge.allowed
    dag = _turned(dag, direction * possible, holds)
    # An edge that a cycle or a formula holds in place is as likely either way.
    direction = np.where((dag | dag.T) & ~(possible & possible.T), 0.5, direction)
    direction = np.where(
        dag, direction.clip(0.5), np.where(dag.T, direction.clip(0, 0.5), _by_paths(dag, direction))
    )
    direction[allowed & ~allowed.T], direction[~allowed] = 1, 0
    return dag, direction


def _conflicts(measures: Measures, chances: Chances) -> Iterator[Conflict]:
    known, d = measures.knowledge, measures.concepts
    for k, (cause, effect) in enumerate(measures.edges):
        gain = measures.by_edge["strength"][k] * measures.rows
        is_required = known.required[cause, effect] or known.linked[cause, effect]
        if is_required and gain < CONFLICT_GAIN and measures.rows >= CONFLICT_ROWS:
            yield Conflict(cause, effect, "no edge")
        elif (
            known.settles(cause, effect)
            and chances.direction[k] < CONFLICT
            and measures.by_edge["evidence"][k] < BACKWARDS
        ):
            yield Conflict(effect, cause, "this direction")
    savings = np.where(known.allowed | known.allowed.T, -np.inf, measures.savings)[:d, :d]
    for cause, effect in edges_of(np.triu(np.maximum(savings, savings.T) > SETTLED)):
        yield Conflict(cause, effect, "an edge")


def _turned(dag: np.ndarray, direction: np.ndarray, holds: float) -> np.ndarray:
    """Turn the edges that are likelier the other way, the likeliest first, short of a cycle."""

    def may_turn(graph: np.ndarray, edge: Edge) -> bool:
        is_covered = (graph[:, edge[0]] != graph[:, edge[1]]).sum() == 1
        return bool(is_covered or direction.T[edge] > np.interp(holds, (0, 1), COLLIDER_ODDS))

    edges = edges_of(dag & (direction.T > 0.5 + 1e-6))
    return with_reversed(dag, sorted(edges, key=lambda edge: -direction.T[edge]), may_turn)


def _by_paths(dag: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """An absent edge would point along a path, as surely as that path's least sure edge does."""
    lean = np.eye(len(dag))
    for node in reversed(topological_order(dag)):
        for effect in dag[node].nonzero()[0]:
            lean[node] = np.maximum(
                lean[node], np.minimum(lean[effect], 2 * direction[node, effect] - 1)
            )
    return (1 + lean - lean.T) / 2
