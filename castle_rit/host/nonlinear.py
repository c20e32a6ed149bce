"""`NotearsNonlinearRIT` and `CDNotears`: the MLP and Sobolev learners."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

from castle.algorithms import NotearsNonlinear

from castle_rit._runtime.progress import Tick
from castle_rit.gradient.acyclicity import Aggregation
from castle_rit.gradient.least_squares import LeastSquares, sobolev_basis
from castle_rit.gradient.mlp import MLP
from castle_rit.gradient.notears import Model
from castle_rit.gradient.problem import Problem, Solution
from castle_rit.host.devices import check_neural_size, device_for
from castle_rit.host.notears import NotearsLearner
from castle_rit.host.options import check_choice, check_count, check_number
from castle_rit.values.blocks import EncodedTable


@dataclass(kw_only=True, eq=False, repr=False)
class NotearsNonlinearRIT(NotearsLearner, NotearsNonlinear):
    """NOTEARS-MLP with acyclicity on concepts, followed by an orientation step.

    Parameters
    ----------
    lambda1, lambda2, max_iter, h_tol, rho_max, w_threshold
        As in gCastle's `NotearsNonlinear`. They set phase 1.
    hidden_layers, expansions, bias, model_type, device_type, device_ids
        Likewise.
    **shared
        The keywords of `ConceptLearner`: `concepts`, `orientation`, `edge_penalty`, `alpha`,
        `regressor`, `aggregation`, `standardize`, `column_types`, `encoders`, `priori_knowledge`,
        `time`, `subject`, `lags`, `season`, `environment`, `interventions`, `seed`, `progress` and
        `n_jobs`.

    Examples
    --------
    >>> from castle.algorithms import NotearsNonlinearRIT
    >>> from castle_rit.datasets import simulate_lawn
    >>> model = NotearsNonlinearRIT()
    >>> model.learn(simulate_lawn()[0])
    >>> model.causal_matrix.shape
    (4, 4)
    """

    lambda1: float = 0.01
    lambda2: float = 0.01
    hidden_layers: Sequence[int] = (10, 1)
    expansions: int = 10
    bias: bool = True
    model_type: str = "mlp"
    device_type: str = "cpu"
    device_ids: int | str | None = None

    _parent: ClassVar = NotearsNonlinear

    def _phase1(self, table: EncodedTable, problem: Problem, seed: int, tick: Tick) -> Solution:
        check_neural_size(problem)
        model: Model
        if self.model_type == "sob":
            basis = sobolev_basis(self.expansions)
            model = LeastSquares(problem.columns, basis, self.lambda2, self.bias)
        else:
            widths = self.hidden_layers
            model = MLP(problem.columns, widths, self.bias, self.lambda2, seed, self.device)
        return replace(self._solve(model, problem, tick), nonlinear=True)

    def _check(self) -> None:
        super()._check()
        check_choice("model_type", self.model_type, ["mlp", "sob"])
        check_choice("bias", self.bias, [True, False])
        check_number("lambda2", self.lambda2)
        check_count("expansions", self.expansions)
        widths = self.hidden_layers
        if not isinstance(widths, Sequence) or not widths or widths[-1] != 1:
            raise ValueError(f"hidden_layers must end in 1, as (10, 1) does, not {widths!r}.")
        for width in widths:
            check_count("Each of hidden_layers", width)
        self.device = device_for(self.device_type, self.device_ids)


@dataclass(kw_only=True, eq=False, repr=False)
class CDNotears(NotearsNonlinearRIT):
    """The CD-NOTEARS paper's method: the authors' settings, block means, no orientation step.

    Parameters
    ----------
    lambda1, lambda2, w_threshold, and the rest of `NotearsNonlinearRIT`'s
        The first three have the authors' defaults.
    **shared
        The keywords of `ConceptLearner`: `concepts`, `orientation`, `edge_penalty`, `alpha`,
        `regressor`, `aggregation`, `standardize`, `column_types`, `encoders`, `priori_knowledge`,
        `time`, `subject`, `lags`, `season`, `environment`, `interventions`, `seed`, `progress` and
        `n_jobs`.

    Examples
    --------
    >>> from castle.algorithms import CDNotears
    >>> from castle_rit.datasets import simulate_lawn
    >>> model = CDNotears()
    >>> model.learn(simulate_lawn()[0])
    >>> model.causal_matrix.shape
    (4, 4)
    """

    lambda1: float = 0.001
    lambda2: float = 0.001
    w_threshold: float = 0.2
    aggregation: Aggregation = "mean"
    orientation: Literal["search", "pairwise"] | None = None
