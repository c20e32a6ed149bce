"""What an effect would be if doubtful edges pointed the other way."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from scipy.special import ndtri

from castle_rit.analysis.adjustment import Adjustment, Question
from castle_rit.analysis.estimation import Estimate
from castle_rit.values.graphs import Edge


class Reading(NamedTuple):
    found: Estimate
    turned: Sequence[Edge] = ()
    chance: float = 1.0
    """At most: that of the least likely turn."""

    def ends(self, level: float) -> tuple[float, float]:
        """The chance that this reading is right and the truth lies beyond an end is one tail's.

        So an unlikely reading gets a narrow interval, which still holds its own estimate.
        """
        tail = (1 - level) / 2
        reach = -float(ndtri(tail / max(self.chance, 2 * tail))) * self.found.error
        return self.found.value - reach, self.found.value + reach


def rival_readings(
    question: Question, estimate_under: Callable[[Adjustment], Estimate]
) -> list[Reading]:
    """Those that lie over a standard error from the likeliest.

    Each doubtful edge is turned alone, then together with all that push the estimate the same way.
    """
    best, chances = estimate_under(question.adjustment()), question.findings.probability
    assert chances is not None

    def reading(edges: list[Edge]) -> Reading:
        turns = (chances.T[edge] / (chances[edge] + chances.T[edge]) for edge in edges)
        return Reading(estimate_under(question.adjustment(edges)), edges, min(turns, default=1.0))

    alone = [reading([edge]) for edge in question.doubtful]
    together = [
        [one.turned[0] for one in alone if way * (one.found.value - best.value) > best.error / 4]
        for way in (-1, 1)
    ]
    readings = [*alone, *map(reading, together)]
    return [one for one in readings if abs(one.found.value - best.value) > best.error]
