"""`Record`: what a result holds, which is all that its text, pictures and answers need."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from castle_rit.values.evidence import ResidualView
from castle_rit.values.stored import Stored
from castle_rit.values.summaries import Summaries


@dataclass(frozen=True, eq=False, repr=False)
class Record(Stored):
    """`CausalGraph` describes each attribute."""

    nodes: tuple[Hashable, ...]
    edges: pd.DataFrame
    dropped: pd.DataFrame
    columns: pd.DataFrame
    column_weights: pd.DataFrame
    partial_matrix: np.ndarray
    orientation: str | None
    rows: int
    rows_used: int
    views: dict[tuple[Hashable, Hashable], ResidualView]
    probability_matrix: np.ndarray
    total_effects: np.ndarray
    confounded: pd.DataFrame
    lagged_edges: pd.DataFrame
    shifts: pd.DataFrame
    conflicts: pd.DataFrame
    cells_missing: int
    summaries: Summaries | None
    settings: dict[str, str]
    notices: tuple[str, ...] = ()
