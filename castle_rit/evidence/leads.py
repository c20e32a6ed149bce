"""How far one way of writing some families leads another."""

from collections.abc import Sequence

import numpy as np

from castle_rit.search.full import Fitter, losses

Families = Sequence[tuple[int, tuple[int, ...]]]
# A lead of this many nats leaves no doubt, and a greater one counts no more.
SETTLED = 12.0
# A lead of at most this many nats is a tie.
TIED_LEAD = 0.5
# An edge with less than this lead clearly fits better the other way round.
BACKWARDS = -3.0


def lead_of(score: Fitter, ours: Families, theirs: Families, lead: float | None = None) -> float:
    """Their cost less ours in nats, which is `lead` if given; or z²/2 by Vuong's test, if less."""
    if lead is None:
        lead = sum(
            sign * score.fit(*family).cost
            for sign, families in ((1, theirs), (-1, ours))
            for family in families
            if family[1]
        )
    design = score.design
    changed = [(j, a[0]) for a, b in zip(ours, theirs) for j in set(a[1]) ^ set(b[1])]
    if abs(lead) <= TIED_LEAD or not changed:
        return lead
    differences = np.sum(
        [losses(score, *b) - losses(score, *a) for a, b in zip(ours, theirs)], axis=0
    )
    if design.gaps:  # a cell that was filled in takes the side of the graph that filled it
        flipped = {(a[0], j) for a in ours for j in a[1]} & {
            (j, b[0]) for b in theirs for j in b[1]
        }
        seen = design.seen({end for edge in flipped or changed for end in edge})
        charges = lead - differences.sum()
        differences = differences * seen
        lead = charges * seen.mean() + differences.sum()
    evidence = min(abs(lead), lead**2 / (2 * design.rows * np.var(differences) + 1e-9))
    return float(
        np.copysign(min(evidence / max(design.inflation[edge] for edge in changed), SETTLED), lead)
    )


def pair_lead(score: Fitter, cause: int, effect: int, others: tuple[int, ...]) -> float:
    """Of the two, given `others`, written this way round and not the other."""
    ours, theirs = (
        [(first, others), (second, tuple(sorted((*others, first))))]
        for first, second in [(cause, effect), (effect, cause)]
    )
    return lead_of(score, ours, theirs[::-1])
