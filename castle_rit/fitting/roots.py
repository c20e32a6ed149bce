"""A concept's conditional with no parents, and the parts that it shares with the others."""

import numpy as np

from castle_rit.features.axes import BINS
from castle_rit.features.design import Design
from castle_rit.features.encoders import Linear
from castle_rit.kernels.arrays import DISCRETE, LOGS, USUAL
from castle_rit.models.composite import Mixture
from castle_rit.models.conditional import Conditional
from castle_rit.models.continuous import Continuous, Noise
from castle_rit.models.discrete import Discrete
from castle_rit.models.laws import Law
from castle_rit.values.blocks import Block


def root_of(design: Design, concept: int, view: int = LOGS) -> Conditional:
    """Of any concept but one with flags. A number's density is taken on this view's scale."""
    version, block = design.views[view, concept], design.blocks[concept]
    if design.versions[version].form == DISCRETE:
        return Discrete.root(*support_of(block))
    own = design.expand(design.own(version), np.flatnonzero(design.arrays.aside[version] == USUAL))
    noise, mixing = noise_of(design, version, own - own.mean(axis=1, keepdims=True))
    bulk = Continuous(
        design.versions[version].unfenced, Linear.constant(own.mean(axis=1)), (noise,), mixing
    )
    return with_states(design, version, bulk, None)


def support_of(block: Block) -> tuple[np.ndarray, np.ndarray]:
    """The sorted cells that it has, and their rows. Of many, some stand for their neighbours."""
    if block.codes is not None:
        return block.level_cells, np.bincount(block.codes, minlength=len(block.levels))
    values, counts = np.unique(block.cells, return_counts=True)
    if len(values) > BINS:
        middles = (np.arange(BINS) + 0.5) / BINS
        values, counts = np.unique(
            np.quantile(block.cells, middles, method="nearest"), return_counts=True
        )
        return values, counts * len(block.values) / BINS
    return values, counts


def noise_of(design: Design, version: int, errors: np.ndarray) -> tuple[Noise, np.ndarray]:
    """The law of each column of `errors` given those before it, and the matrix that mixes them."""
    step, copies, _ = design.arrays.noises[version]
    factor = np.linalg.cholesky(errors @ errors.T + 1e-20 * np.eye(len(errors)))
    mixing = factor / factor.diagonal()
    laws = tuple(Law.of(own, step, copies) for own in np.linalg.solve(mixing, errors))
    return Noise(laws), mixing


def with_states(
    design: Design, version: int, bulk: Continuous, states: Discrete | None
) -> Conditional:
    """`states` gives the chances of shared values and extremes, if the parents tell of them."""
    if version not in design.states:
        return bulk
    own, codes = design.versions[version], design.codes(design.states[version])
    (axis,), cells, counts = own.axes, design.blocks[own.concept].cells[:, 0], np.bincount(codes)
    centres = np.bincount(codes, cells) / counts.clip(1)
    spreads = np.sqrt(np.bincount(codes, (cells - centres[codes]) ** 2) / counts.clip(1))
    places = design.state_codes(version)
    for state, atom in enumerate(axis.scale.atoms, 1):
        centres[places[state]], spreads[places[state]] = atom, 0
    states = states or Discrete.root(np.arange(len(counts)), counts)
    return Mixture(bulk, states, axis.scale, places, centres, spreads)
