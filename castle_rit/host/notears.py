"""`NotearsRIT`: the linear learner."""

from dataclasses import dataclass
from math import inf
from typing import ClassVar, Literal

from castle.algorithms import Notears

from castle_rit._runtime.progress import Tick
from castle_rit.gradient.dual_ascent import Schedule
from castle_rit.gradient.glm import GeneralisedLinear
from castle_rit.gradient.least_squares import LeastSquares
from castle_rit.gradient.notears import Model, solve
from castle_rit.gradient.problem import Problem, Solution
from castle_rit.host.learner import ConceptLearner
from castle_rit.host.options import check_choice, check_number
from castle_rit.values.blocks import EncodedTable

# A draft's tolerance on h for each column. One cycle at the usual threshold gives 0.008.
DRAFT_H = 1e-3
# Each of its rounds updates about this many weights in all.
DRAFT_WEIGHTS = 200_000


@dataclass(kw_only=True, eq=False, repr=False)
class NotearsLearner(ConceptLearner):
    """What the linear and nonlinear NOTEARS learners have in common."""

    lambda1: float = 0.1
    max_iter: int = 100
    h_tol: float = 1e-8
    rho_max: float = 1e16
    w_threshold: float = 0.3

    _start_only: ClassVar = "lambda1", "w_threshold"

    @property
    def _threshold(self) -> float:
        return self.w_threshold

    def _solve(self, model: Model, problem: Problem, tick: Tick) -> Solution:
        schedule = Schedule(int(self.max_iter), self.h_tol, self.rho_max)
        return solve(model, problem, self.lambda1, schedule, tick)

    def _check(self) -> None:
        super()._check()
        for keyword, least in {"lambda1": 0, "max_iter": 1, "h_tol": 0, "w_threshold": 0}.items():
            check_number(keyword, getattr(self, keyword), least)
        if self.rho_max != inf:
            check_number("rho_max", self.rho_max, 1)


@dataclass(kw_only=True, eq=False, repr=False)
class NotearsRIT(NotearsLearner, Notears):
    """Linear NOTEARS with acyclicity on concepts, followed by an orientation step.

    Parameters
    ----------
    lambda1, loss_type, max_iter, h_tol, rho_max, w_threshold
        As in gCastle's `Notears`. They set phase 1.
    **shared
        The keywords of `ConceptLearner`: `concepts`, `orientation`, `edge_penalty`, `alpha`,
        `regressor`, `aggregation`, `standardize`, `column_types`, `encoders`, `priori_knowledge`,
        `time`, `subject`, `lags`, `season`, `environment`, `interventions`, `seed`, `progress` and
        `n_jobs`.

    Examples
    --------
    >>> from castle.algorithms import NotearsRIT
    >>> from castle_rit.datasets import simulate_lawn
    >>> model = NotearsRIT()
    >>> model.learn(simulate_lawn()[0])
    >>> model.causal_matrix.shape
    (4, 4)
    """

    loss_type: Literal["l2", "logistic", "poisson"] = "l2"

    _parent: ClassVar = Notears

    @property
    def _unscaled(self) -> bool:
        return not self.standardize or self.loss_type != "l2"

    def _phase1(self, table: EncodedTable, problem: Problem, seed: int, tick: Tick) -> Solution:
        if self.loss_type != "l2":
            model = GeneralisedLinear(problem, self.loss_type, self.standardize)
            return self._solve(model, problem, tick)
        if problem.draft:
            return self._draft(problem, tick)
        return self._solve(LeastSquares(problem.columns), problem, tick)

    def _draft(self, problem: Problem, tick: Tick) -> Solution:
        """The search redoes a linear model's work, so this stops once strong edges stand out."""
        p = len(problem.free)
        schedule = Schedule(int(self.max_iter), max(self.h_tol, DRAFT_H * p), self.rho_max)
        steps = max(3, DRAFT_WEIGHTS // p**2)
        # Weights that would stay under the threshold would only slow the early, dense rounds.
        penalty = max(self.lambda1, self.w_threshold) if steps < p else self.lambda1
        return solve(LeastSquares(problem.columns), problem, penalty, schedule, tick, steps)

    def _check(self) -> None:
        super()._check()
        check_choice("loss_type", self.loss_type, ["l2", "logistic", "poisson"])
