"""What the learners share: gCastle's contract round `pipeline.discover`."""

from abc import abstractmethod
from collections.abc import Hashable, Sequence
from typing import Any, ClassVar

from castle.common import BaseLearner

from castle_rit._runtime.notices import ConvergenceWarning, UndecidedWarning, warn
from castle_rit._runtime.progress import Tick, progress_bar
from castle_rit.gradient.problem import Problem, Solution
from castle_rit.host import options as keywords
from castle_rit.host.matrix import LabelledMatrix, labelled
from castle_rit.host.reporting import causal_graph
from castle_rit.inputs.encoding import seeded_clone
from castle_rit.inputs.table import TableOptions, read_table
from castle_rit.pipeline import Settings, discover
from castle_rit.results.causal_graph import CausalGraph
from castle_rit.values.blocks import EncodedTable
from castle_rit.values.graphs import edges_of
from castle_rit.values.knowledge import Constraints
from castle_rit.values.stored import State, Stored


class ConceptLearner(Stored, BaseLearner):
    """A subclass holds its keywords and supplies `_phase1`.

    After `learn`, `causal_matrix` is a labelled DAG over concepts, `weight_causal_matrix` holds
    its weights, and `result` the evidence for each edge.
    """

    concepts: Any
    orientation: Any
    edge_penalty: float
    alpha: float
    regressor: Any
    aggregation: Any
    standardize: bool
    column_types: Any
    encoders: Any
    priori_knowledge: Any
    seed: int | None
    progress: bool
    n_jobs: int

    causal_matrix: LabelledMatrix | None
    result: CausalGraph | None = None
    weight_causal_matrix: LabelledMatrix | None = None
    # The keywords that only move the search's start, with their defaults.
    _start_only: ClassVar[dict[str, float]] = {}

    def learn(self, data: Any, columns: Sequence[Hashable] | None = None, **kwargs: Any) -> None:
        """Learn from a DataFrame, an array or a `Tensor`. `columns` names the columns."""
        if kwargs:
            warn(f"learn ignores {', '.join(kwargs)}: settings go to {type(self).__name__}(...).")
        self.causal_matrix = self.weight_causal_matrix = self.result = None
        self._check()
        self.learn_encoded(self.read(data, columns))
        assert self.result is not None
        undecided = int((self.result.edges["direction"] == "undecided").sum())
        if undecided and self.orientation is not None:
            warn(
                f"The data does not settle the direction of {undecided} of {len(self.result.edges)}"
                " edges, though causal_matrix shows one. See result.edges for which.",
                UndecidedWarning,
            )

    def read(self, data: Any, columns: Sequence[Hashable] | None = None) -> EncodedTable:
        options = TableOptions(self.concepts, self.column_types, self.encoders)
        return read_table(data, columns, options, keywords.drawn_seed(self.seed))

    def learn_encoded(self, table: EncodedTable) -> None:
        with progress_bar(self.progress) as tick:
            outcome = discover(table, self.constraints(table), self.settings(), tick)
        if not outcome.solution.converged:
            warn(
                f"Phase 1 did not converge: h is {outcome.solution.h:.2g}, above its tolerance. The "
                "result is a DAG all the same. Allow more iterations, or standardise the data.",
                ConvergenceWarning,
            )
        dag = table.in_user_order(outcome.findings.dag)
        self.causal_matrix = labelled(dag.astype(int), table.names)
        self.weight_causal_matrix = labelled(table.in_user_order(outcome.weights), table.names)
        self.result = causal_graph(table, outcome, self.orientation)

    def settings(self) -> Settings:
        seed = keywords.drawn_seed(self.seed)
        return Settings(
            phase1=self._phase1,
            threshold=self._threshold,
            unscaled=self._unscaled,
            aggregation=self.aggregation,
            orientation=self.orientation,
            edge_penalty=self.edge_penalty,
            alpha=self.alpha,
            regressor=None if self.regressor is None else seeded_clone(self.regressor, seed),
            seed=seed,
            n_jobs=self.n_jobs,
        )

    def constraints(self, table: EncodedTable) -> Constraints:
        """The prior knowledge, over the table's blocks."""
        constraints = keywords.constraints_from(self.priori_knowledge, table.names)
        live = set(table.positions.tolist())
        for edge in edges_of(constraints.required | constraints.linked):
            for node in set(edge) - live:
                raise ValueError(
                    f"The prior knowledge requires an edge at {table.names[node]!r}, which is "
                    "constant or empty. Remove that edge."
                )
        return constraints.take(table.positions)

    @abstractmethod
    def _phase1(self, table: EncodedTable, problem: Problem, seed: int, tick: Tick) -> Solution: ...

    @property
    def _threshold(self) -> float:
        return self.w_threshold

    @property
    def _unscaled(self) -> bool:
        """Whether phase 1 gets the columns in their own units."""
        return not self.standardize

    @classmethod
    def _upgraded(cls, state: State, target: int) -> State:
        return {"n_jobs": -1} | state if target == 2 else state

    def _configure(self, options: keywords.Options) -> None:
        """Finish `__init__` with the shared keywords."""
        for keyword in options.keys() - keywords.DEFAULTS.keys():
            raise TypeError(f"{type(self).__name__} has no keyword {keyword!r}.")
        for keyword, value in (keywords.DEFAULTS | options).items():
            setattr(self, keyword, value)
        self._check()
        moved = [name for name, usual in self._start_only.items() if getattr(self, name) != usual]
        if moved and self.orientation == "search":
            warn(
                f"Under orientation='search', {' and '.join(moved)} only moves the start of the "
                "search. Set edge_penalty to make the graph sparser or denser."
            )
        if self.regressor is not None and self.orientation != "pairwise":
            warn("regressor is used only with orientation='pairwise'.")

    def _check(self) -> None:
        keywords.check_choice("orientation", self.orientation, ["search", "pairwise", None])
        keywords.check_choice("aggregation", self.aggregation, ["sum", "mean"])
        keywords.check_choice("standardize", self.standardize, [True, False])
        keywords.check_number("edge_penalty", self.edge_penalty, strict=True)
        keywords.check_number("alpha", self.alpha, below=1, strict=True)
        keywords.check_number("The threshold", self._threshold)
        keywords.drawn_seed(self.seed)
        keywords.check_jobs(self.n_jobs)
        usable = hasattr(self.regressor, "predict") and not isinstance(self.regressor, type)
        if self.regressor is not None and not usable:
            raise TypeError("regressor must be a scikit-learn regressor object.")
