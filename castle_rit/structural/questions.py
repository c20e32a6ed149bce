"""Drawing rows, and changing or scoring the user's, with a fitted network."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from castle_rit._runtime.progress import silent
from castle_rit._runtime.threads import workers
from castle_rit.models.formula import Formula
from castle_rit.structural.codings import Columns, Encoded
from castle_rit.structural.interventions import actions_of
from castle_rit.structural.network import Cells, Network, Noise
from castle_rit.structural.setting import Setting
from castle_rit.values.names import trimmed
from castle_rit.values.sizes import LONG_ROWS


@dataclass(frozen=True, eq=False)
class Observed:
    """The user's rows, as the network sees them."""

    setting: Setting
    encoded: dict[int, Encoded]
    cells: Cells
    """With the gaps filled."""
    new_subjects: int

    @classmethod
    def of(cls, network: Network, frame: pd.DataFrame) -> Observed:
        encoded, (setting, new_subjects) = network.encode(frame), network.context.of_rows(frame)
        return cls(setting, encoded, network.filled(encoded, setting), new_subjects)

    def seen_cells(self, nodes: Collection[int]) -> Cells:
        return {j: self.cells[j][:-1][self.encoded[j].seen.all(axis=1)] for j in nodes}


def drawn(
    network: Network, rows: int, do: Any, rng: np.random.Generator
) -> tuple[Columns, Cells, set[int]]:
    """The columns; the cells; and the nodes that were set."""
    setting, kept, labels = network.context.drawn(rows, rng)
    places = np.full(setting.rows, -1)
    places[kept] = range(rows)
    actions, cells = actions_of(network, do, places), network.blank(setting.rows, network.nodes)
    is_plain = not any(map(callable, (do or {}).values()))  # a user's function may have a state
    with workers(-1 if is_plain and rows > LONG_ROWS else 1, silent) as threads:
        network.run(cells, setting, network.drawn_noise(setting, rng), actions, workers=threads)
    cells = {j: own[:-1] if setting.rows == rows else own[kept] for j, own in cells.items()}
    for j, node in network.nodes.items():
        labels |= node.coding.decode(cells[j])
    return labels, cells, set(actions)


def counterfactual(
    network: Network, frame: pd.DataFrame, observed: Observed, do: Any, rng: np.random.Generator
) -> tuple[pd.DataFrame, Cells, set[int]]:
    """Each row keeps its noises (Pearl, 2009). Also returns the cells, and the nodes set."""
    setting, actions = observed.setting, actions_of(network, do, np.arange(len(frame)), frame.index)
    functions = {trimmed(name) for name, value in (do or {}).items() if callable(value)}
    cells, noise = {j: own.copy() for j, own in observed.cells.items()}, {}
    for j in sorted(network.reached(actions)):
        node, (scores, offsets) = network.nodes[j], network.noise_of(j, cells, setting, rng)
        if isinstance(node.conditional, Formula):
            offsets = 0.0
        elif np.any(node.coding.grain):  # or rounding would undo each small effect
            offsets = offsets + node.coding.grain * (rng.random(cells[j][:-1].shape) - 0.5)
        noise[j] = Noise(scores, offsets)
    network.run(cells, setting, noise, actions, factual=observed.cells)
    frame = frame.copy()
    for j in noise:
        node, seen = network.nodes[j], observed.encoded[j].seen.all(axis=1)
        changed = (cells[j] != observed.cells[j])[:-1].any(axis=1) & seen
        if j in actions and node.name not in functions:
            changed |= ~seen
        if node.is_compressed and changed.any():
            frame = frame.drop(columns=list(node.coding.columns))
            for name, values in node.coding.decode(cells[j][:-1]).items():
                frame[name] = values
        elif changed.any():
            for name, values in node.coding.decode(cells[j][:-1]).items():
                new = pd.Series(values, frame.index)
                frame[name] = (
                    new
                    if changed.all() or name not in frame
                    else _merged(frame[name], new, changed)
                )
    return frame, {j: cells[j][:-1] for j in noise}, set(actions)


def _merged(old: pd.Series, new: pd.Series, changed: np.ndarray) -> pd.Series:
    if old.dtype == new.dtype:
        return old.where(~changed, new.array)
    cells = np.where(changed, new.to_numpy(object), old.to_numpy(object))
    return pd.Series(cells, old.index).infer_objects()


def log_likelihoods(network: Network, observed: Observed) -> dict[Hashable, np.ndarray]:
    found, setting = {}, observed.setting
    for j, node in network.nodes.items():
        own, (_, seen, novel) = observed.cells[j][:-1], observed.encoded[j]
        inputs = network.inputs(j, observed.cells, setting, slice(setting.rows))
        logs = node.log_prob(inputs, own)
        is_known = seen.all(axis=1) & network.is_known(j, observed.encoded, setting)
        found[node.name] = np.where(novel, -np.inf, np.where(is_known, logs, np.nan))
    return found
