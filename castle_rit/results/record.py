"""`Record`: what a result holds, which is all that its text, pictures and answers need."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from castle_rit.evidence.sampling import GRAPHS, Draws, drawn_graphs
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
    model_holds: float = 0.0

    def _dag(self) -> np.ndarray:
        at = {name: j for j, name in enumerate(self.nodes)}
        dag = np.zeros((len(self.nodes),) * 2, dtype=bool)
        for cause, effect in zip(self.edges["cause"], self.edges["effect"]):
            dag[at[cause], at[effect]] = True
        return dag

    def _draws(self, count: int = GRAPHS, seed: int = 0) -> Draws:
        if np.isnan(probability := np.asarray(self.probability_matrix)).any():
            raise ValueError("This needs probabilities. Learn again, with orientation='search'.")
        return drawn_graphs(self._dag(), probability, self.model_holds, count, seed)
