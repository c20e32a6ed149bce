"""`NotearsNonlinearRIT` and `CDNotears`: the MLP and Sobolev learners."""

from collections.abc import Sequence
from typing import Any, ClassVar, Unpack

from castle.algorithms import NotearsNonlinear

from castle_rit._runtime.progress import Tick
from castle_rit.gradient.least_squares import LeastSquares, sobolev_basis
from castle_rit.gradient.mlp import MLP
from castle_rit.gradient.notears import Model
from castle_rit.gradient.problem import Problem, Solution
from castle_rit.host.devices import check_neural_size, device_for
from castle_rit.host.notears import NotearsLearner
from castle_rit.host.options import Options, check_choice, check_count, check_number
from castle_rit.values.blocks import EncodedTable


class NotearsNonlinearRIT(NotearsLearner, NotearsNonlinear):
    """NOTEARS-MLP with acyclicity on concepts, followed by an orientation step.

    Takes every keyword of gCastle's `NotearsNonlinear`, and the shared ones in `Options`.
    """

    _start_only: ClassVar = {"lambda1": 0.01, "w_threshold": 0.3}

    def __init__(
        self,
        *,
        lambda1: float = 0.01,
        lambda2: float = 0.01,
        max_iter: int = 100,
        h_tol: float = 1e-8,
        rho_max: float = 1e16,
        w_threshold: float = 0.3,
        hidden_layers: Sequence[int] = (10, 1),
        expansions: int = 10,
        bias: bool = True,
        model_type: str = "mlp",
        device_type: str = "cpu",
        device_ids: int | str | None = None,
        **options: Unpack[Options],
    ) -> None:
        # The parent is not told of the device, since it would set CUDA_VISIBLE_DEVICES.
        super().__init__(
            lambda1=lambda1,
            lambda2=lambda2,
            max_iter=max_iter,
            h_tol=h_tol,
            rho_max=rho_max,
            w_threshold=w_threshold,
            hidden_layers=hidden_layers,
            expansions=expansions,
            bias=bias,
            model_type=model_type,
        )
        self.device_type, self.device_ids = device_type, device_ids
        self._configure(options)

    def _phase1(self, table: EncodedTable, problem: Problem, seed: int, tick: Tick) -> Solution:
        check_neural_size(problem)
        model: Model
        if self.model_type == "sob":
            basis = sobolev_basis(self.expansions)
            model = LeastSquares(problem.columns, basis, self.lambda2, self.bias)
        else:
            widths = self.hidden_layers
            model = MLP(problem.columns, widths, self.bias, self.lambda2, seed, self.device)
        return self._solve(model, problem, tick)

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


class CDNotears(NotearsNonlinearRIT):
    """The CD-NOTEARS paper's method: the authors' settings, block means, no orientation step.

    Takes the keywords of `NotearsNonlinearRIT`.
    """

    _start_only: ClassVar[dict[str, Any]] = {"lambda1": 0.001, "w_threshold": 0.2}

    def __init__(self, **keywords: Any) -> None:
        paper: dict[str, Any] = {"lambda2": 0.001, "aggregation": "mean", "orientation": None}
        super().__init__(**{**self._start_only, **paper, **keywords})
