"""What the learners share: gCastle's contract round `pipeline.discover`."""

from abc import abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from inspect import signature
from typing import Any, ClassVar, Literal

import numpy as np
from castle.common import BaseLearner
from castle.common.priori_knowledge import PrioriKnowledge

from castle_rit._runtime.notices import ConvergenceWarning, UndecidedWarning, kept_notices, warn
from castle_rit._runtime.progress import Tick, progress_bar
from castle_rit._runtime.threads import cores_for
from castle_rit.compile import compile_if_new
from castle_rit.gradient.acyclicity import Aggregation
from castle_rit.gradient.problem import Problem, Solution
from castle_rit.host import options as keywords
from castle_rit.host.matrix import labelled
from castle_rit.host.reporting import causal_graph
from castle_rit.inputs.concepts import Concepts
from castle_rit.inputs.encoding import seeded_clone
from castle_rit.inputs.structure import RowOptions
from castle_rit.inputs.table import TableOptions, read_table
from castle_rit.kernels.compiling import compile_notice
from castle_rit.pipeline import Outcome, Settings, discover
from castle_rit.results.causal_graph import CausalGraph
from castle_rit.results.summary import objection
from castle_rit.values.blocks import EncodedTable
from castle_rit.values.knowledge import Constraints, Knowledge
from castle_rit.values.stored import State, Stored
from castle_rit.values.structure import Lags, Season


@dataclass(kw_only=True, eq=False, repr=False)
class ConceptLearner(Stored, BaseLearner):
    """The keywords that all the learners share. A subclass adds its own, and supplies `_phase1`.

    Parameters
    ----------
    concepts : dict, optional
        A concept's name to its columns. Any other column is a concept of its own.
    orientation : "search", "pairwise" or None
        What follows phase 1. Only the search gives probabilities.
    edge_penalty : float
        Multiplies the search's charge for an edge.
    alpha : float
        A direction is decided if its chance, given an edge, is at least 1 - `alpha`.
    regressor : scikit-learn regressor, optional
        For the pairwise step.
    aggregation : "sum" or "mean"
        Of a block's squared weights, in phase 1's constraint.
    standardize : bool
        Whether phase 1 sees standardised columns.
    column_types : dict, optional
        A column to "numeric" or "categorical".
    encoders : dict, optional
        A concept to a scikit-learn transformer.
    priori_knowledge : Knowledge or PrioriKnowledge, optional
    time, subject, environment : column or index level, optional
        What orders the rows, whose row it is, and its condition or batch. None is a node.
    lags : "auto" or int
        How far back causes are sought.
    season : "auto", None, number or list of numbers
        The lengths of cycles, in steps. "auto" tries those that the calendar offers.
    interventions : dict, optional
        A condition to the concepts that it acts on. Those of any other are inferred.
    seed : int or None
    progress : bool
        Whether a long run shows a bar, in a terminal or notebook.
    n_jobs : int
        Threads, or -1 for every core. It never changes the result.

    Attributes
    ----------
    causal_matrix : Tensor
        A labelled DAG over the concepts.
    weight_causal_matrix : Tensor
        Each edge's mean slope in the data's units.
    result : CausalGraph
        The evidence.
    """

    concepts: Concepts | None = None
    orientation: Literal["search", "pairwise"] | None = "search"
    edge_penalty: float = 1.0
    alpha: float = 0.05
    regressor: Any = None
    aggregation: Aggregation = "sum"
    standardize: bool = True
    column_types: Mapping[Hashable, str] | None = None
    encoders: Mapping[Hashable, Any] | None = None
    priori_knowledge: Knowledge | PrioriKnowledge | None = None
    time: Hashable = None
    subject: Hashable = None
    lags: Lags = "auto"
    season: Season = "auto"
    environment: Hashable = None
    interventions: Mapping[Hashable, Any] | None = None
    seed: int | None = 42
    progress: bool = True
    n_jobs: int = -1

    result: CausalGraph | None = field(default=None, init=False)
    weight_causal_matrix: Any = field(default=None, init=False)

    _parent: ClassVar[type] = BaseLearner
    _start_only: ClassVar[tuple[str, ...]] = ()
    """The keywords that only move the search's start."""

    def __post_init__(self) -> None:
        # The parent is not told of the device, since it would set CUDA_VISIBLE_DEVICES.
        given, theirs = dict(vars(self)), set(signature(self._parent).parameters)
        theirs -= {"device_type", "device_ids", "seed"}
        self._parent.__init__(self, **{name: given[name] for name in theirs})  # type: ignore[misc]
        self.__dict__.update({name: value for name, value in given.items() if name not in theirs})
        self._check()
        moved = [name for name in self._start_only if name in self._changed()]
        if moved and self.orientation == "search":
            warn(
                f"Under orientation='search', {' and '.join(moved)} only moves the start of the "
                "search. Set edge_penalty to make the graph sparser or denser."
            )
        if getattr(self.priori_knowledge, "beliefs", None) and self.orientation != "search":
            warn("Beliefs are used only with orientation='search'.")
        if self.regressor is not None and self.orientation != "pairwise":
            warn("regressor is used only with orientation='pairwise'.")

    def learn(self, data: Any, columns: Sequence[Hashable] | None = None, **kwargs: Any) -> None:
        """Learn a graph, and set `causal_matrix`, `weight_causal_matrix` and `result`.

        Parameters
        ----------
        data : DataFrame of any library, array or Tensor
            One row for each observation. It may have gaps, and it is never changed.
        columns : list, optional
            Names for the columns.
        **kwargs
            `RIT` passes them on to the `learn` of the learner that it wraps.

        Examples
        --------
        >>> from castle_rit import NotearsRIT, datasets
        >>> model = NotearsRIT()
        >>> model.learn(datasets.simulate_lawn()[0])
        >>> list(model.causal_matrix.columns)
        ['rain', 'sprinkler', 'wet', 'slips']
        """
        self.causal_matrix: Any = None
        self.weight_causal_matrix = self.result = None
        with kept_notices() as notices, compile_notice(self.progress):
            self._check()
            settings = self._settings_for(kwargs)
            self.learn_encoded(self.read(data, columns), settings)
            assert self.result is not None
            if len(self.result.conflicts):
                warn(objection(self.result.conflicts))
            edges = self.result.edges
            undecided = int((edges["direction"] == "undecided").sum())
            if undecided and self.orientation is not None:
                warn(
                    f"The data does not settle the direction of {undecided} of {len(edges)} edges, "
                    f"though causal_matrix shows one. {self._what_settles()}",
                    UndecidedWarning,
                )
        self.result = replace(self.result, notices=tuple(notices))

    def _what_settles(self) -> str:
        if self.orientation != "search":  # only the search has questions and takes beliefs
            return "Give Knowledge to settle them."
        advice = "result.questions() ranks what to settle"
        if not getattr(self.priori_knowledge, "beliefs", None):
            advice += ", and beliefs_from_names(data) can lean on the columns' names"
        return f"{advice}."

    def read(
        self, data: Any, columns: Sequence[Hashable] | None = None, weights: Hashable = None
    ) -> EncodedTable:
        rows = RowOptions(
            self.time,
            self.subject,
            self.environment,
            self.interventions,
            self.lags,
            self.season,
            weights,
        )
        options = TableOptions(self.concepts, self.column_types, self.encoders, rows)
        return read_table(data, columns, options, keywords.drawn_seed(self.seed))

    def learn_encoded(
        self,
        table: EncodedTable,
        settings: Settings | None = None,
        rules: Constraints | None = None,
        weights: Hashable = None,
    ) -> Outcome:
        """`rules` stand in for the prior knowledge. `weights` is as it was for `read`."""
        rules = rules or self.constraints(table)
        compile_if_new(cores_for(self.n_jobs), self.progress)
        settings = settings or self._settings_for({})
        if beliefs := getattr(self.priori_knowledge, "beliefs", None):
            roles = self.time, self.subject, self.environment, weights
            settings = replace(settings, beliefs=keywords.belief_odds(beliefs, table, roles))
        with progress_bar(self.progress) as tick:
            outcome = self._discover(table, rules, settings, tick)
        if (weight := outcome.findings.belief_weight) < 0.5:
            warn(
                f"The data often contradicts the beliefs, which keep {weight:.0%} of their weight."
            )
        if not outcome.solution.converged:
            warn(
                f"Phase 1 did not converge: h is {outcome.solution.h:.2g}, above its tolerance. "
                "The result is a DAG all the same. Allow more iterations, or standardise the data.",
                ConvergenceWarning,
            )
        d = len(table.blocks)
        dag = table.in_user_order(outcome.findings.dag[:d, :d])
        self.causal_matrix = labelled(dag.astype(int), table.names)
        self.weight_causal_matrix = labelled(table.in_user_order(outcome.weights), table.names)
        shown = {"learner": type(self).__name__}
        shown |= {f.name: keywords.shown(getattr(self, f.name)) for f in fields(self) if f.init}
        self.result = causal_graph(table, outcome, self.orientation, shown)
        return outcome

    def constraints(self, table: EncodedTable) -> Constraints:
        """The prior knowledge, over the table's blocks."""
        constraints, live = self._knowledge(table.names), set(table.positions.tolist())
        if idle := set(np.argwhere(constraints.required | constraints.linked).ravel()) - live:
            raise ValueError(
                f"The prior knowledge requires an edge at {table.names[min(idle)]!r}, which is "
                "constant or empty. Remove that edge."
            )
        return constraints.take(table.positions)

    def __repr__(self) -> str:
        given = (f"{name}={keywords.shown(value)}" for name, value in self._changed().items())
        return f"{type(self).__name__}({', '.join(given)})"

    @abstractmethod
    def _phase1(self, table: EncodedTable, problem: Problem, seed: int, tick: Tick) -> Solution: ...

    @property
    def _threshold(self) -> float:
        """The least weight of an edge in phase 1."""
        return 0.0

    @property
    def _unscaled(self) -> bool:
        """Whether phase 1 gets the columns in their own units."""
        return not self.standardize

    def _knowledge(self, names: Sequence[Hashable]) -> Constraints:
        return keywords.constraints_from(self.priori_knowledge, names)

    def _discover(
        self, table: EncodedTable, rules: Constraints, settings: Settings, tick: Tick
    ) -> Outcome:
        return discover(table, rules, settings, tick)

    def _settings_for(self, arguments: dict[str, Any]) -> Settings:
        """`arguments` are those that `learn` got beside the data."""
        if arguments:
            warn(
                f"learn ignores {', '.join(arguments)}: settings go to {type(self).__name__}(...)."
            )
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

    def _changed(self) -> dict[str, Any]:
        """The keywords that are not at their defaults, the learner's own first."""
        shared = {f.name for f in fields(ConceptLearner)}
        own_first = sorted(fields(self), key=lambda f: f.name in shared)
        given = ((f, getattr(self, f.name)) for f in own_first if f.init)
        return {
            f.name: value
            for f, value in given
            if not (isinstance(value, str | float | int | tuple | None) and value == f.default)
        }

    @classmethod
    def _upgraded(cls, state: State, target: int) -> State:
        new = {
            2: ["time", "subject", "lags", "environment", "interventions", "n_jobs"],
            3: ["season"],
        }
        return {name: getattr(cls, name) for name in new.get(target, ())} | state

    def _check(self) -> None:
        keywords.check_choice("orientation", self.orientation, ["search", "pairwise", None])
        keywords.check_choice("aggregation", self.aggregation, ["sum", "mean"])
        keywords.check_choice("standardize", self.standardize, [True, False])
        keywords.check_number("edge_penalty", self.edge_penalty, strict=True)
        keywords.check_number("alpha", self.alpha, below=1, strict=True)
        keywords.drawn_seed(self.seed)
        keywords.check_jobs(self.n_jobs)
        keywords.check_lags(self.lags)
        keywords.check_season(self.season)
        usable = hasattr(self.regressor, "predict") and not isinstance(self.regressor, type)
        if self.regressor is not None and not usable:
            raise TypeError("regressor must be a scikit-learn regressor object.")
