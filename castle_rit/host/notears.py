"""`NotearsRIT`: the linear learner."""

from typing import ClassVar, Unpack

from castle.algorithms import Notears

from castle_rit._runtime.progress import Tick
from castle_rit.gradient.dual_ascent import Schedule
from castle_rit.gradient.glm import GeneralisedLinear
from castle_rit.gradient.least_squares import LeastSquares
from castle_rit.gradient.notears import Model, solve
from castle_rit.gradient.problem import Problem, Solution
from castle_rit.host.learner import ConceptLearner
from castle_rit.host.options import Options, check_choice, check_number
from castle_rit.values.blocks import EncodedTable

# A draft's tolerance on h, for each column: one cycle of weights at the usual threshold gives 0.008.
DRAFT_H = 1e-3
# Each of its rounds updates about this many weights in all.
DRAFT_WEIGHTS = 200_000


class NotearsLearner(ConceptLearner):
    """What the linear and nonlinear NOTEARS learners have in common."""

    def _solve(self, model: Model, problem: Problem, tick: Tick) -> Solution:
        schedule = Schedule(int(self.max_iter), self.h_tol, self.rho_max)
        return solve(model, problem, self.lambda1, schedule, tick)

    def _check(self) -> None:
        super()._check()
        for keyword, least in {"lambda1": 0, "max_iter": 1, "h_tol": 0, "rho_max": 1}.items():
            check_number(keyword, getattr(self, keyword), least)


class NotearsRIT(NotearsLearner, Notears):
    """Linear NOTEARS with acyclicity on concepts, followed by an orientation step.

    Takes every keyword of gCastle's `Notears`, and the shared ones in `Options`.
    """

    _start_only: ClassVar = {"lambda1": 0.1, "w_threshold": 0.3}

    def __init__(
        self,
        *,
        lambda1: float = 0.1,
        loss_type: str = "l2",
        max_iter: int = 100,
        h_tol: float = 1e-8,
        rho_max: float = 1e16,
        w_threshold: float = 0.3,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(
            lambda1=lambda1,
            loss_type=loss_type,
            max_iter=max_iter,
            h_tol=h_tol,
            rho_max=rho_max,
            w_threshold=w_threshold,
        )
        self._configure(options)

    @property
    def _is_linear(self) -> bool:
        return self.loss_type == "l2"

    @property
    def _unscaled(self) -> bool:
        return not (self.standardize and self._is_linear)

    def _phase1(self, table: EncodedTable, problem: Problem, seed: int, tick: Tick) -> Solution:
        if self._is_linear and problem.draft:
            return self._draft(problem, tick)
        if self._is_linear:
            return self._solve(LeastSquares(problem.columns), problem, tick)
        return self._solve(
            GeneralisedLinear(problem, self.loss_type, self.standardize), problem, tick
        )

    def _draft(self, problem: Problem, tick: Tick) -> Solution:
        """The search redoes a linear model's work, so this stops once the strong edges stand out."""
        p = len(problem.free)
        schedule = Schedule(int(self.max_iter), max(self.h_tol, DRAFT_H * p), self.rho_max)
        steps = max(3, DRAFT_WEIGHTS // p**2)
        # Weights that would stay under the threshold would only slow the early, dense rounds.
        penalty = max(self.lambda1, self.w_threshold) if steps < p else self.lambda1
        return solve(LeastSquares(problem.columns), problem, penalty, schedule, tick, steps)

    def _check(self) -> None:
        super()._check()
        check_choice("loss_type", self.loss_type, ["l2", "logistic", "poisson"])
