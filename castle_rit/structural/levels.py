"""What each subject and each period adds to a concept, beyond its parents: fixed effects."""

import numpy as np

from castle_rit.features.design import Design
from castle_rit.kernels.arrays import GIVEN
from castle_rit.rows.levels import mostly_alone
from castle_rit.structural.context import OwnLevels
from castle_rit.values.series import group_means, has_levels, left_by, two_way_levels
from castle_rit.values.sizes import EXACT, WIDE


def own_levels(
    design: Design,
    child: int,
    parents: tuple[int, ...],
    traits: np.ndarray,
    subjects: np.ndarray,
    places: np.ndarray,
) -> OwnLevels | None:
    """As a further parent, they leave the others the slopes that they have within subjects.

    What the parents in the mask `traits` explain of them is left to those.
    """
    if mostly_alone(subjects):
        return None
    own, fixed, varying = (
        design.expand(np.array(terms, np.int64)).T
        for terms in (
            design.own(design.views[GIVEN, child])[:WIDE],
            [f for j in parents if traits[j] for f in design.own(design.views[GIVEN, j])],
            [f for j in parents if not traits[j] for f in _span(design, j)],
        )
    )
    within = [x - group_means(x, subjects)[subjects] if x.size else x for x in (varying, own)]
    places, periods = np.unique(places * has_levels(left_by(*within), places), return_inverse=True)
    both, width = np.hstack([own, varying]), own.shape[1]
    by_subject, by_place = two_way_levels(both, np.ones(both.shape), subjects, periods)
    left = both - by_subject[subjects] - by_place[periods]
    slopes = np.linalg.lstsq(left[:, width:], left[:, :width], EXACT**0.5)[0]
    by_subject, by_place, left = (
        x[:, :width] - x[:, width:] @ slopes for x in (by_subject, by_place, left)
    )
    by_subject = left_by(fixed[np.unique(subjects, return_index=True)[1]], by_subject)
    if not (periods.any() or has_levels(left + by_subject[subjects], subjects)):
        return None
    by_place = by_place - by_place[periods].mean(axis=0)
    return OwnLevels(np.pad(by_subject, ((0, 1), (0, 0))), places, by_place)


def _span(design: Design, concept: int) -> range:
    return range(*design.arrays.spans[design.views[GIVEN, concept], :2])
