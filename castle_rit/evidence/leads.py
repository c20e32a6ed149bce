"""How far one way of writing some families leads another."""

from collections.abc import Sequence

import numpy as np

from castle_rit.scoring.full import Fitter, losses

Families = Sequence[tuple[int, tuple[int, ...]]]
# A lead of this many nats leaves no doubt, and a greater one counts no more.
SETTLED = 12.0


def lead_of(score: Fitter, ours: Families, theirs: Families, lead: float | None = None) -> float:
    """Their cost less ours in nats, which is `lead` if given; or z²/2 by Vuong's test, if less."""
    if lead is None:
        lead = sum(
            sign * score.fit(*family).cost
            for sign, families in ((1, theirs), (-1, ours))
            for family in families
            if family[1]
        )
    rows, evidence = score.design.rows, abs(lead)
    if evidence > 0.5:
        differences = sum(losses(score, *b) - losses(score, *a) for a, b in zip(ours, theirs))
        evidence = min(evidence, lead**2 / (2 * rows * np.var(differences) + 1e-9), SETTLED)
    return float(np.copysign(evidence, lead))


def pair_lead(score: Fitter, cause: int, effect: int, others: tuple[int, ...]) -> float:
    """Of the two, given `others`, written this way round and not the other."""
    ours, theirs = (
        [(first, others), (second, tuple(sorted((*others, first))))]
        for first, second in [(cause, effect), (effect, cause)]
    )
    return lead_of(score, ours, theirs)
