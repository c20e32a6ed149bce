"""`Network`: the fitted mechanisms, run from noises to cells, and back."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import networkx as nx
import numpy as np
import pandas as pd

from castle_rit._runtime.notices import listing
from castle_rit._runtime.threads import ALONE, Workers
from castle_rit.inputs.gap_codes import GapCodes, with_codes_as_gaps
from castle_rit.models.formula import Formula
from castle_rit.structural.codings import Encoded
from castle_rit.structural.context import Context
from castle_rit.structural.nodes import Node
from castle_rit.structural.setting import Setting

Rows = np.ndarray | slice
Cells = dict[int, np.ndarray]
"""By node, with one more row at the end: its typical cells, which stand in for an unknown past."""
Action = Callable[[Rows, np.ndarray], np.ndarray]
"""From some rows and a node's natural cells in them, to the cells that it is given."""


class Noise(NamedTuple):
    scores: np.ndarray
    """Standard normal, under the model."""
    offsets: np.ndarray | float = 0.0
    """What is added to a number afterwards: the part of a cell that no score would give."""


@dataclass(frozen=True, eq=False)
class Network:
    nodes: Mapping[int, Node]
    """In causal order."""
    context: Context
    links: nx.DiGraph
    """Between nodes, at any lag. It has the edges of constant ones too, which no mechanism uses."""
    shared: tuple[int, ...]
    mixing: np.ndarray
    """A root of the correlations between the noises of the `shared` nodes, from hidden causes."""
    gap_codes: GapCodes

    def reached(self, nodes: Collection[int]) -> set[int]:
        return {*nodes}.union(*(nx.descendants(self.links, j) for j in nodes))

    def drawn_noise(self, setting: Setting, rng: np.random.Generator) -> dict[int, Noise]:
        drawn = {
            j: rng.standard_normal((setting.rows, node.conditional.noise_width))
            for j, node in self.nodes.items()
        }
        mixed = self.mixing @ np.reshape([drawn[j][:, -1] for j in self.shared], (-1, setting.rows))
        for j, scores in zip(self.shared, mixed):
            drawn[j][:, -1] = scores
        for j, node in self.nodes.items():
            if node.is_trait and setting.subjects is not None:
                drawn[j] = drawn[j][setting.subjects]
        return {j: Noise(scores) for j, scores in drawn.items()}

    def blank(self, rows: int, nodes: Collection[int]) -> Cells:
        cells = {}
        for j in nodes:
            typical = self.nodes[j].usual.typical
            cells[j] = np.zeros((rows + 1, len(typical)), typical.dtype)
            cells[j][-1] = typical
        return cells

    def inputs(self, j: int, cells: Cells, setting: Setting, rows: Rows) -> Cells:
        found = {}
        for k in self.nodes[j].inputs:
            if k in self.context.lagged:
                source, lag = self.context.lagged[k]
                found[k] = cells[source][setting.previous[lag][rows]]
            else:
                found[k] = (setting.given[k] if k in setting.given else cells[k])[rows]
        return found

    def run(
        self,
        cells: Cells,
        setting: Setting,
        noise: Mapping[int, Noise],
        actions: Mapping[int, Action],
        rounded: bool = True,
        factual: Cells | None = None,
        workers: Workers = ALONE,
    ) -> None:
        """Write the `cells` of the nodes that have `noise`.

        One whose inputs are as in the `factual` cells keeps its own, to the last digit.
        """

        moved = self.reached(actions)

        def run_stage(rows: Rows) -> None:
            for j, node in self.nodes.items():
                if j in noise:
                    inputs, (scores, offsets) = self.inputs(j, cells, setting, rows), noise[j]
                    own = node.from_noise(inputs, scores[rows])
                    own = own + offsets[rows] if isinstance(offsets, np.ndarray) else own
                    own = self._as_recorded(node, inputs, own, j in moved) if rounded else own
                    if factual is not None:
                        is_same = np.ones((len(own), 1), bool)
                        for k, before in self.inputs(j, factual, setting, rows).items():
                            is_same &= (before == inputs[k]).all(axis=1, keepdims=True)
                        own = np.where(is_same, factual[j][rows], own)
                    cells[j][rows] = actions[j](rows, own) if j in actions else own
                    if not np.isfinite(cells[j][rows]).all():
                        raise ValueError(f"{node.name!r} has no finite value under this question.")

        list((ALONE if setting.previous else workers).map(run_stage, setting.stages, "drawing"))

    def encode(self, frame: pd.DataFrame) -> dict[int, Encoded]:
        wanted = [column for node in self.nodes.values() for column in node.coding.columns]
        levels = [name for name in frame.index.names if name in wanted and name not in frame]
        frame = frame.reset_index(levels) if levels else frame
        if absent := [column for column in wanted if column not in frame]:
            raise ValueError(
                f"The rows have no column {listing(absent)}. Add it, with NaN if it is unknown."
            )
        frame = with_codes_as_gaps(frame, self.gap_codes)
        return {j: node.coding.encode(frame) for j, node in self.nodes.items()}

    def filled(
        self,
        encoded: Mapping[int, Encoded],
        setting: Setting,
        rng: np.random.Generator | None = None,
    ) -> Cells:
        """A gap gets what its mechanism gives: with no noise, or with one from `rng`."""
        cells, draw = self.blank(setting.rows, self.nodes), rng.standard_normal if rng else np.zeros
        for j, (own, seen, _) in encoded.items():
            cells[j][:-1] = np.where(seen, own, cells[j][-1])
            if not (node := self.nodes[j]).is_label:
                cells[j][-1] += node.usual.deviation * draw(own.shape[1])
        for j, node in self.nodes.items():
            if len(rows := np.flatnonzero(~(seen := encoded[j].seen).all(axis=1))):
                inputs, width = self.inputs(j, cells, setting, rows), node.conditional.noise_width
                middle = node.from_noise(inputs, draw((len(rows), width)))
                cells[j][rows] = np.where(seen[rows], cells[j][rows], middle)
        return cells

    def noise_of(self, j: int, cells: Cells, setting: Setting, rng: np.random.Generator) -> Noise:
        """The noise that gives a node's cells."""
        node, own = self.nodes[j], cells[j][:-1]
        inputs = self.inputs(j, cells, setting, slice(setting.rows))
        scores = node.to_noise(inputs, own, rng)
        return Noise(scores, 0.0 if node.is_label else own - node.from_noise(inputs, scores))

    def is_known(self, j: int, encoded: Mapping[int, Encoded], setting: Setting) -> np.ndarray:
        """The rows in which all of a node's inputs were seen."""
        known = np.ones(setting.rows, bool)
        for k in self.nodes[j].inputs:
            source, lag = self.context.lagged.get(k, (k, 0))
            if source in encoded:
                seen = np.append(encoded[source].seen.all(axis=1), False)
                known &= seen[setting.previous[lag]] if lag else seen[:-1]
        return known

    def _as_recorded(
        self, node: Node, inputs: Cells, own: np.ndarray, is_moved: bool
    ) -> np.ndarray:
        """Rounded as the data is. What was never negative stays so.

        A number that never came down to 0 may have no floor there, so it may pass 0 where an action
        takes a cause outside its range.
        """
        if node.is_label or (isinstance(node.conditional, Formula) and node.conditional.is_exact):
            return own
        if (negative := (own < 0) & (node.usual.low >= 0)).any():
            for k, cells in inputs.items():
                if is_moved and (source := self.nodes.get(self.context.lagged.get(k, (k,))[0])):
                    negative &= ~source.is_outside(cells)[:, None] | (node.usual.low == 0)
            own = np.where(negative, node.usual.low, own)
        return node.coding.rounded(own)
