"""A small table to try things on."""

import numpy as np
import pandas as pd

from castle_rit.host.matrix import LabelledMatrix, labelled
from castle_rit.host.notears import NotearsRIT
from castle_rit.results.causal_graph import CausalGraph


def simulate_lawn(n: int = 1000, seed: int | None = 0) -> tuple[pd.DataFrame, LabelledMatrix]:
    """`(data, truth)`: rain and a sprinkler make a lawn wet, and that makes people slip.

    Parameters
    ----------
    n : int
        The rows.
    seed : int or None

    Examples
    --------
    >>> from castle_rit.datasets import simulate_lawn
    >>> simulate_lawn(50)[0].shape
    (50, 4)
    """
    rain, sprinkler, wet, slips = np.random.default_rng(seed).uniform(0, 1, (4, n))
    wet += 2 * rain + sprinkler
    slips += 0.5 * wet
    data = pd.DataFrame({"rain": rain, "sprinkler": sprinkler, "wet": wet, "slips": slips})
    truth = np.zeros((4, 4), int)
    truth[[0, 1, 2], [2, 2, 3]] = 1
    return data, labelled(truth, list(data))


def lawn_result() -> CausalGraph:
    """What `NotearsRIT` learns from `simulate_lawn()`.

    Examples
    --------
    >>> from castle_rit.datasets import lawn_result
    >>> len(lawn_result().edges)
    3
    """
    model = NotearsRIT()
    model.learn(simulate_lawn()[0])
    assert model.result is not None
    return model.result
