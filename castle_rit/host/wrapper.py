"""`RIT`: the orientation steps on top of any gCastle learner."""

from typing import Unpack

from castle.common import BaseLearner

from castle_rit._runtime.progress import Tick
from castle_rit.gradient.problem import Problem, Solution
from castle_rit.host.foreign import check_learner, run_copy
from castle_rit.host.learner import ConceptLearner
from castle_rit.host.options import Options
from castle_rit.values.blocks import EncodedTable


class RIT(ConceptLearner):
    """Uses a copy of `learner` as phase 1; its graph may be cyclic or partly undirected.

    Takes the shared keywords in `Options`. Prior knowledge applies in phase 2, and is by default
    the learner's own.
    """

    def __init__(self, learner: BaseLearner, **options: Unpack[Options]) -> None:
        super().__init__()
        check_learner(learner)
        self.learner = learner
        options.setdefault("priori_knowledge", getattr(learner, "priori_knowledge", None))
        self._configure(options)

    @property
    def _threshold(self) -> float:
        return 0.0

    @property
    def _models_counts(self) -> bool:
        return getattr(self.learner, "loss_type", None) in ("logistic", "poisson")

    @property
    def _unscaled(self) -> bool:
        return not self.standardize or self._models_counts

    def _phase1(self, table: EncodedTable, problem: Problem, seed: int, tick: Tick) -> Solution:
        return Solution(run_copy(self.learner, table, problem, seed))
