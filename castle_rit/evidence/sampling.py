"""DAGs drawn in step with the probabilities.

Where the model holds, edges that the data leaves open still cannot make a new collider. So their
directions go together: what settles one settles others.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from castle_rit.kernels.orientations import Pairs, sweep
from castle_rit.values.graphs import reversible_edges
from castle_rit.values.sizes import EXACT

# So many graphs are drawn for a chance: its error is then under 0.02.
GRAPHS = 1000
# A pair with less chance of an edge than this is never drawn.
NEGLIGIBLE = 0.01
# The step by which a logit follows the frequency of its edge.
RATE = 0.1


@dataclass(frozen=True, eq=False)
class Draws:
    size: int
    ends: np.ndarray
    """(pairs, 2)"""
    states: np.ndarray
    """(graphs, pairs): 1 from the first end to the second, -1 the other way, and 0 for no edge."""

    def matrices(self) -> np.ndarray:
        """(graphs, cause, effect)"""
        dags, (one, other) = np.zeros((len(self.states), self.size, self.size), bool), self.ends.T
        dags[:, one, other], dags[:, other, one] = self.states > 0, self.states < 0
        return dags

    def parents(self, node: int) -> np.ndarray:
        """(graphs, nodes)"""
        found = np.zeros((len(self.states), self.size), bool)
        for end, way in (1, 1), (0, -1):
            own = self.ends[:, end] == node
            found[:, self.ends[own, 1 - end]] = self.states[:, own] == way
        return found

    def reached(self, node: int, way: int = 1) -> np.ndarray:
        """(graphs, nodes): the node and its descendants or, if `way` is -1, its ancestors."""
        present = np.hstack([self.states == way, self.states == -way]).T.copy()
        tails, heads = np.vstack([self.ends, self.ends[:, ::-1]]).T
        reached, waiting = np.zeros((self.size, len(self.states)), bool), {node}
        reached[node] = True
        while waiting:
            out = np.flatnonzero(tails == (tail := waiting.pop()))
            new = present[out] & reached[tail] & ~reached[heads[out]]
            reached[heads[out]] |= new
            waiting |= set(heads[out][new.any(axis=1)].tolist())
        return reached.T


def drawn_graphs(
    dag: np.ndarray, probability: np.ndarray, holds: float, count: int = GRAPHS, seed: int = 0
) -> Draws:
    """`dag` is the likeliest graph, and `holds` the chance that the model holds."""
    adjacency = probability + probability.T
    absent = np.triu(adjacency >= NEGLIGIBLE, 1) & ~dag & ~dag.T
    pairs = _pairs(dag, absent, adjacency, probability / adjacency.clip(1e-300))
    states = np.zeros((max(count, GRAPHS), len(pairs.ends)), np.int8)
    logits, rng = logit(pairs.forward[: dag.sum()]), np.random.default_rng(seed)
    sweep(pairs, logits, _collider_charge(holds), RATE, states, rng)
    # Neighbouring sweeps are alike, so a few are taken from all over.
    return Draws(len(dag), pairs.ends, states[rng.permutation(len(states))[:count]])


def propagated(
    dag: np.ndarray, direction: np.ndarray, holds: float, log_odds: np.ndarray
) -> np.ndarray:
    """Further `log_odds` on directions, with what each edge gains from those on its neighbours."""
    pairs = _pairs(dag, np.zeros_like(dag), 1.0 * dag, direction)
    cells, states = tuple(pairs.ends.T), np.zeros((2 * GRAPHS, len(pairs.ends)), np.int8)
    before, after = (
        sweep(pairs, logit(pairs.forward) + more, _collider_charge(holds), 0.0, states, rng)
        for more, rng in zip((0, log_odds[cells]), map(np.random.default_rng, (0, 0)))
    )
    found = log_odds.copy()
    found[cells] = logit(after.clip(EXACT, 1 - EXACT)) - logit(before.clip(EXACT, 1 - EXACT))
    found[cells[::-1]] = -found[cells]
    return found


def _collider_charge(holds: float) -> float:
    """A new collider needs the model to fail, so it pays -log of that chance."""
    return float(-np.log1p(EXACT - holds))


def _pairs(
    dag: np.ndarray, absent: np.ndarray, adjacency: np.ndarray, direction: np.ndarray
) -> Pairs:
    ends = np.ascontiguousarray(np.vstack([np.argwhere(dag), np.argwhere(absent)]))
    starts = np.append(0, np.bincount(ends.ravel(), minlength=len(dag)).cumsum())
    return Pairs(
        ends,
        starts,
        np.argsort(ends.ravel(), kind="stable") // 2,
        reversible_edges(dag)[dag],
        np.ascontiguousarray(dag | dag.T),
        adjacency[*ends.T],
        direction[*ends.T].clip(0, 1),
    )
