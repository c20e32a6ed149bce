"""What every orientation step is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from castle_rit._runtime.progress import Tick
from castle_rit.values.blocks import Block, subsample
from castle_rit.values.knowledge import Constraints

# Phase 2 works on a sample of a longer table. A wide table gets fewer rows, so that its features
# stay under 0.5 GB.
MAX_ROWS = 100_000
MAX_CELLS = 6_000_000


@dataclass(frozen=True, eq=False)
class Task:
    blocks: Sequence[Block]
    start: np.ndarray
    """Phase 1's graph: a DAG that obeys the constraints."""
    constraints: Constraints
    edge_penalty: float
    alpha: float
    regressor: Any
    seed: int
    tick: Tick

    def sample(self) -> Sequence[Block]:
        width = sum(block.width for block in self.blocks)
        return subsample(self.blocks, min(MAX_ROWS, MAX_CELLS // width), self.seed)
