"""How much of a target's change is due to each node's own noise: Shapley values.

The nodes go from a drawn noise to the one that they had, one at a time in a random order, and each
is credited with the step that the target then takes (Budhathoki and others, 2022).
"""

from collections.abc import Mapping

import numpy as np

from castle_rit.structural.network import Network, Noise
from castle_rit.structural.setting import Setting
from castle_rit.values.sizes import WORKING_CELLS

# Rows times orders: the error of a share is under a twentieth of the target's deviation.
PATHS = 512


def contributions(
    network: Network,
    setting: Setting,
    noise: Mapping[int, Noise],
    target: int,
    outcomes: np.ndarray,
    counted: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """For each node in `noise`, as a mean over the rows in the mask `counted`.

    `outcomes` has the number that each of a category's levels counts as, and is otherwise empty.
    """
    count, rows = len(noise), setting.rows
    cells_per_order = count * (count + 1) * rows
    # Orders come in pairs: the second is the first backwards, with the opposite noise.
    pairs = max(1, min(max(PATHS // rows, 16), 10 * WORKING_CELLS // cells_per_order) // 2)
    ranks = np.argsort(rng.random((pairs, count)))
    ranks = np.vstack([ranks, count - 1 - ranks])
    drawn = {j: rng.standard_normal((pairs, *own.scores.shape)) for j, own in noise.items()}
    orders, steps = np.divmod(np.arange(2 * pairs * (count + 1)), count + 1)
    signs, means = np.where(orders < pairs, 1, -1)[:, None, None], np.empty(len(orders))
    parts = -(-len(orders) * count * rows // WORKING_CELLS)
    for part in np.array_split(np.arange(len(orders)), min(parts, len(orders))):
        copies, mixed = setting.copies(len(part)), {}
        for at, (j, (scores, offsets)) in enumerate(noise.items()):
            is_own = (ranks[orders[part], at] < steps[part])[:, None, None]
            scores = np.where(is_own, scores, signs[part] * drawn[j][orders[part] % pairs])
            if isinstance(offsets, np.ndarray):
                offsets = (is_own * offsets).reshape(copies.rows, -1)
            mixed[j] = Noise(scores.reshape(copies.rows, -1), offsets)
        network.run(cells := network.blank(copies.rows, noise), copies, mixed, {}, rounded=False)
        values = cells[target][:-1, 0].reshape(len(part), rows)[:, counted]
        means[part] = (outcomes[values] if len(outcomes) else values).mean(axis=1)
    return np.take_along_axis(np.diff(means.reshape(2 * pairs, -1)), ranks, axis=1).mean(axis=0)
