"""The local score: a concept's residual entropy given its parents, times n, plus the charges.

Residuals are mutually independent exactly when the sum of their entropies is least, so the graph
with the lowest total cost is the one that RIT's criterion prefers.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, reduce
from itertools import islice
from math import inf
from operator import or_
from typing import NamedTuple, Protocol

import numpy as np

from castle_rit._runtime.progress import Tick
from castle_rit.phase2.additive import Additive, Regression
from castle_rit.phase2.categorical import Logit, Table
from castle_rit.phase2.features import Features
from castle_rit.phase2.indicators import Indicators
from castle_rit.phase2.joint import Joint
from castle_rit.phase2.masks import mask_of
from castle_rit.phase2.noise import Fit
from castle_rit.phase2.ordinal import Ordinal, is_coarse
from castle_rit.phase2.screening import interacting_parents, suggested_parents
from castle_rit.phase2.step import Task

# Cost differences below this many nats are ties, whatever the rounding errors make of them.
TIE = 1e-3
# How many of the suggested parents a concept tries at each step.
TRIES = 3
# An additive parent that gains fewer nats than this is also tried without.
DOUBTFUL_GAIN = 30.0
# How many numbers the cache of recent fits may hold.
KEPT_VALUES = 10_000_000


class Mechanism(Protocol):
    def fit(self, regression: Regression) -> Fit | None:
        """The fit to the regression's child and parents, or None where it does not apply."""


MECHANISMS: tuple[Callable[[Additive], Mechanism], ...] = (Joint, Table, Logit, Indicators, Ordinal)


class Family(NamedTuple):
    cost: float
    parents: int
    wanted: int
    """The concepts that might lower the cost if they were allowed as parents."""


class LocalScore:
    """Cached costs, and the greedy choice of a concept's parents.

    The concepts in the mask `flexible` try `MECHANISMS` beside the additive one. A `quick` score
    chooses parents by their Gaussian cost, from the Gram matrix, and refits only the set it chose.
    """

    def __init__(self, additive: Additive, flexible: int = 0, quick: bool = False) -> None:
        self.additive, self.flexible, self._quick = additive, flexible, quick
        self._mechanisms = [mechanism(additive) for mechanism in MECHANISMS]
        self._bits = [1 << j for j in range(len(additive.features.blocks))]  # shared, for memory
        self._families: dict[tuple[int, int], Family] = {}
        self._suggestions: dict[tuple[int, int], list[int]] = {}
        self._costs: dict[tuple[int, int], float] = {}
        kept_fits = KEPT_VALUES // (
            additive.features.rows * int(additive.features.widths.max() + 1)
        )
        self.fit = lru_cache(maxsize=8 if quick else max(8, kept_fits))(self._fit)

    def cost(self, child: int, parents: int) -> float:
        if (child, parents) not in self._costs:
            self._costs[child, parents] = self.fit(child, parents).cost
        return self._costs[child, parents]

    def strength(self, cause: int, effect: int, parents: int) -> float:
        """The gain per row from one of the `parents` of `effect`, before its charge."""
        others = parents & ~(1 << cause)
        gain = np.mean(self.fit(effect, others).losses - self.fit(effect, parents).losses)
        return max(0.0, float(gain))

    def choose(self, child: int, parents: int, allowed: int, forced: int) -> Family:
        """Drop and add parents, starting from `parents`, until no single step lowers the cost."""
        parents = parents & allowed | forced
        cost = self._gaussian_cost if self._quick else self.cost
        while True:
            for step in self._steps(child, parents, allowed, forced):
                if cost(child, parents ^ step) < cost(child, parents) - TIE:
                    parents ^= step
                    break
            else:
                return self._family(child, parents)

    def _fit(self, child: int, parents: int) -> Fit:
        regression = self.additive.regression(child, parents)
        if not self.flexible >> child & 1:
            return self.additive.fit(regression)
        fits = [fit for mechanism in self._mechanisms if (fit := mechanism.fit(regression))]
        if self.additive.features.blocks[child].has_additive_noise:
            fits.append(self.additive.fit(regression))
        return min(fits, key=lambda fit: fit.cost)

    def _gaussian_cost(self, child: int, parents: int) -> float:
        return self.additive.regression(child, parents).gaussian_cost

    def _steps(self, child: int, parents: int, allowed: int, forced: int) -> Iterator[int]:
        """Masks of the parents that are worth dropping or adding."""
        weakest = self.additive.regression(child, parents).weakest
        for gain, step in weakest:
            if gain < 0 and not step & forced:
                yield step
        fitting = (step for step in self._suggested(child, parents) if step & allowed == step)
        yield from islice(fitting, TRIES)
        if not self._quick:
            # Least squares can flatter a parent that another mechanism or the entropy does without.
            doubt = inf if self.flexible >> child & 1 else DOUBTFUL_GAIN
            yield from (step for gain, step in weakest if 0 <= gain < doubt and not step & forced)

    def _suggested(self, child: int, parents: int) -> list[int]:
        if (child, parents) not in self._suggestions:
            regression = self.additive.regression(child, parents)
            if self._quick:
                steps = [self._bits[concept] for concept in regression.additions]
            else:
                flexible = bool(self.flexible >> child & 1)
                fit = self.fit(child, parents)
                steps = suggested_parents(self.additive, regression, fit, flexible)
            self._suggestions[child, parents] = steps
        return self._suggestions[child, parents]

    def _family(self, child: int, parents: int) -> Family:
        if (child, parents) not in self._families:
            wanted = reduce(or_, self._suggested(child, parents), 0)
            self._families[child, parents] = Family(self.cost(child, parents), parents, wanted)
        return self._families[child, parents]


def flexible_concepts(additive: Additive, parents: Sequence[int], tick: Tick) -> int:
    """The discrete and coarse concepts, and those near a sign of an interaction."""
    joint, blocks, found = Joint(additive), additive.features.blocks, 0
    margin = 2 * additive.charges.edge * additive.charges.caution
    for child, mask in enumerate(parents):
        tick("search")
        if not blocks[child].has_additive_noise:
            continue
        regression = additive.regression(child, mask)
        plain = additive.fit(regression)
        effects = [j for j, theirs in enumerate(parents) if theirs >> child & 1]
        # A vector's axes are arbitrary, so a curve in one direction of it is not additive in them,
        # and the additive search may have turned that edge round.
        vectors = [1 << j for j in effects if blocks[j].width > 1 and blocks[j].codes is None]
        extras = {0, interacting_parents(additive, regression, plain), *vectors}
        for tried in {mask | extra for extra in extras}:
            wider = additive.regression(child, tried)
            bar = min(regression.gaussian_cost, wider.gaussian_cost) - margin
            fit = joint.fit(wider, bar)
            if fit is not None and fit.cost < plain.cost - margin:
                found |= tried | 1 << child | mask_of(effects)
    coarse = mask_of(j for j, block in enumerate(blocks) if is_coarse(block))
    return found | coarse | _discrete_concepts(additive)


def score_without_kernels(task: Task) -> LocalScore:
    """For the steps that do not search: numeric concepts are additive."""
    additive = Additive(Features(task.sample()), task.edge_penalty, task.seed)
    return LocalScore(additive, _discrete_concepts(additive))


def _discrete_concepts(additive: Additive) -> int:
    blocks = additive.features.blocks
    return mask_of(j for j, block in enumerate(blocks) if not block.has_additive_noise)
