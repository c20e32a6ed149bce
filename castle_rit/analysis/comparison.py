"""`compare`: our learners beside PC, GES, DirectLiNGAM and any gCastle learner, on equal terms."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from castle.common import BaseLearner
lazy from matplotlib.axes import Axes

from castle_rit.analysis.fits import fit_learner
from castle_rit.analysis.methods import (
    agreed,
    fitting_peers,
    has_other_knowledge,
    informed,
    labelled_methods,
)
from castle_rit.analysis.peer_fits import fit_obediently, fit_peer, note_on, note_on_rows
from castle_rit.analysis.peers import FLOORS, TAKES_GAPS
from castle_rit.analysis.time_limit import Attempt, attempt
from castle_rit.analysis.workers import run_all
from castle_rit.host.learner import ConceptLearner
from castle_rit.host.matrix import LabelledMatrix, labelled
from castle_rit.host.metrics import MetricsConceptDAG
from castle_rit.host.options import (
    check_lags,
    check_number,
    check_season,
    constraints_from,
    drawn_seed,
)
from castle_rit.inputs.concepts import Concepts
from castle_rit.inputs.graphs import truth_over
from castle_rit.inputs.structure import RowOptions
from castle_rit.inputs.table import TableOptions, read_table
from castle_rit.results.tables import html_table
from castle_rit.values.blocks import EncodedTable, complete_mask
from castle_rit.values.graphs import cpdag, edges_of, is_dag
from castle_rit.values.knowledge import Knowledge
from castle_rit.values.stored import State, Stored
from castle_rit.values.structure import Lags, Season
lazy from castle_rit.plotting.comparison_plot import draw_comparison

DEFAULT_METHODS = ("NotearsRIT", "PC", "GES", "DirectLiNGAM", "FCI", "BOSS")
ERRORS = ["shd", "extra", "missing", "reversed", "undirected"]
RATES = ["fdr", "tpr", "fpr"]
PARTIAL = ["shd_cpdag", "shd_partial", "decided_wrong"]
ORDER = ["between_tiers", "forwards", "backwards"]


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Stored):
    """What `compare` found.

    Attributes
    ----------
    table : DataFrame
        One row a method.
    agreement : DataFrame
        One row for each pair that any method joins, with each method's arrow.
    graphs : dict
        By method, for those that finished. An undirected edge is in both directions.

    Examples
    --------
    >>> from castle_rit import compare, datasets
    >>> list(compare(datasets.simulate_lawn()[0], methods=["PC"], timeout=None).graphs)
    ['PC', 'empty graph', 'variance-sorted']
    """

    table: pd.DataFrame
    agreement: pd.DataFrame
    graphs: dict[str, LabelledMatrix]

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """Chart each method's errors, its edges between tiers or, with neither, its edges.

        An undecided edge counts as an undirected one does.

        Parameters
        ----------
        ax : matplotlib Axes, optional

        Examples
        --------
        >>> from castle_rit import compare, datasets
        >>> ax = compare(*datasets.simulate_lawn(), methods=["PC"], timeout=None).plot()
        """

        return draw_comparison(self.table, ax)

    def __repr__(self) -> str:
        text = self.table.to_string(float_format="{:.2f}".format, na_rep="")
        return text if "shd" in self.table else f"{text}\n\n{self.agreement}"

    def _repr_html_(self) -> str:
        html = html_table(self.table, "Methods", index=True)
        return html if "shd" in self.table else html + html_table(self.agreement, "Agreement")

    @classmethod
    def _upgraded(cls, state: State, target: int) -> State:
        if target == 2 and "shd" in (table := state["table"].copy()):
            after = table.columns.get_loc("shd_partial") + 1
            table.insert(after, "decided_wrong", pd.array([None] * len(table), "Int64"))
            return state | {"table": table}
        return state


def compare(
    data: Any,
    truth: Any = None,
    *,
    tiers: Iterable[Iterable[Hashable]] | None = None,
    methods: Iterable[str | BaseLearner] | Mapping[str, str | BaseLearner] | None = None,
    concepts: Concepts | None = None,
    column_types: Mapping[Hashable, str] | None = None,
    priori_knowledge: Any = None,
    time: Hashable = None,
    subject: Hashable = None,
    lags: Lags | None = None,
    season: Season = "auto",
    environment: Hashable = None,
    interventions: Mapping[Hashable, Any] | None = None,
    timeout: float | None = 300.0,
    n_jobs: int | None = None,
    seed: int | None = 0,
    progress: bool = True,
) -> Comparison:
    """Run several methods and two floors on the same table, concepts and knowledge.

    Parameters
    ----------
    data : DataFrame or array
    truth : graph, optional
        In any form that `MetricsConceptDAG` takes; or a `Knowledge`, whose tiers then judge.
    tiers : list of lists, optional
        An order to judge the directions by. The methods are not told of it.
    methods : list or dict, optional
        Learner objects and names; a dict gives them labels. "PC", "GES", "DirectLiNGAM", "FCI",
        "BOSS", "MVPC", "VAR-LiNGAM" and "CD-NOD" are causal-learn's. By default "NotearsRIT" and
        the first five run, with MVPC for gaps, VAR-LiNGAM for time and CD-NOD for environments.
    priori_knowledge : Knowledge or PrioriKnowledge, optional
        For every method that holds none of its own.
    concepts, column_types, time, subject, lags, season, environment, interventions
        As for the learners. By default, those of the learners among `methods`.
    timeout : float or None
        Seconds for each method, in a process of its own. One that fails or runs out of time gets a
        row that says so. With None, they run in this process.
    n_jobs : int, optional
        joblib's workers.
    seed : int or None
    progress : bool

    Examples
    --------
    >>> from castle_rit import compare, datasets
    >>> data, truth = datasets.simulate_lawn()
    >>> compare(data, truth, methods=["NotearsRIT", "PC"], timeout=None).table["shd"].tolist()[:3]
    [0, 0, 3]
    """
    if timeout is not None:
        check_number("timeout", timeout, strict=True)
    seed = drawn_seed(seed)
    chosen = labelled_methods(DEFAULT_METHODS if methods is None else methods, seed)
    shared = partial(agreed, [one for one in chosen.values() if isinstance(one, ConceptLearner)])
    rows = RowOptions(
        time=shared("time", time),
        subject=shared("subject", subject),
        environment=shared("environment", environment),
        interventions=shared("interventions", interventions),
        lags=shared("lags", lags),
        season=shared("season", season),
    )
    check_lags(rows.lags)
    check_season(rows.season)
    concepts, column_types = shared("concepts", concepts), shared("column_types", column_types)
    options = TableOptions(concepts, column_types, shared("encoders", None), rows)
    table = read_table(data, None, options, seed)
    if methods is None:
        chosen |= {name: name for name in fitting_peers(table)}
    true_graph, forwards = _judges(truth, tiers, table, concepts)
    everyone = chosen | {name: name for name in FLOORS}
    jobs, notes = zip(*_jobs(everyone, table, priori_knowledge, seed, timeout))
    outcomes = dict(zip(everyone, run_all(jobs, n_jobs, "compare", progress)))

    scores = [*ERRORS, *RATES, *PARTIAL] * (true_graph is not None) + ORDER * (forwards is not None)
    frame = pd.DataFrame(
        [_row(outcome, true_graph, forwards) for outcome in outcomes.values()],
        pd.Index(outcomes, name="method"),
        [*scores, "edges", "seconds", "status"],
    ).assign(note=list(notes))
    done = {label: outcome.value for label, outcome in outcomes.items() if outcome.status == "ok"}
    return Comparison(
        frame.astype({count: "Int64" for count in [*scores, "edges"] if count not in RATES}),
        _agreement({label: done[label].partial for label in chosen if label in done}, table),
        {label: labelled(fit.graph.astype(int), table.names) for label, fit in done.items()},
    )


def _judges(
    truth: Any, tiers: Any, table: EncodedTable, concepts: Concepts | None
) -> tuple[np.ndarray | None, np.ndarray | None]:
    """The true graph, and the pairs that lead from an earlier tier to a later one."""
    if isinstance(truth, Knowledge):
        if tiers is not None or not truth.tiers:
            raise ValueError(
                "A Knowledge as the truth must have tiers, and takes the place of tiers=."
            )
        truth, tiers = None, truth.tiers
    return (
        None if truth is None else truth_over(table.names, truth, concepts),
        None if tiers is None else ~Knowledge(tiers=tiers).constraints(table.names).allowed.T,
    )


def _jobs(
    methods: Mapping[str, str | BaseLearner],
    table: EncodedTable,
    knowledge: Any,
    seed: int,
    timeout: float | None,
) -> Iterator[tuple[Callable[[], Attempt], str]]:
    """Each method's job, and a note on the terms that it gets."""
    constraints = constraints_from(knowledge, table.names).take(table.positions)
    complete = int(complete_mask(table.blocks).sum())
    for label, method in methods.items():
        is_ours = isinstance(method, ConceptLearner)
        if isinstance(method, str):
            job = partial(fit_peer, method, table, constraints, seed)
            notes = [note_on(method, table, knowledge is not None)]
        else:
            job, note = partial(fit_learner, method, table, seed), ""
            if has_other_knowledge(method, knowledge):
                note = "with its own knowledge only"
            elif knowledge is not None:
                method, note = informed(method, knowledge, table.names)
                fit = fit_learner if is_ours else partial(fit_obediently, constraints=constraints)
                job = partial(fit, method, table, seed=seed)
            notes = [note, "" if is_ours else note_on_rows(table.structure)]
        takes_gaps = is_ours or method in TAKES_GAPS
        if complete < table.rows and not takes_gaps:
            notes.append(f"on the {complete:,} complete rows")
        limit = None if label in FLOORS else timeout
        yield partial(attempt, job, limit), ", ".join(filter(None, notes))


def _row(outcome: Attempt, truth: np.ndarray | None, forwards: np.ndarray | None) -> dict[str, Any]:
    row: dict[str, Any] = {"seconds": outcome.seconds, "status": outcome.status}
    if outcome.status != "ok":
        return row
    graph, partial_graph, _ = outcome.value
    row["edges"], arrows = int(np.triu(graph | graph.T).sum()), partial_graph & ~partial_graph.T
    if truth is not None:
        row |= MetricsConceptDAG(graph, truth).metrics
        ours, true = (cpdag(matrix) if is_dag(matrix) else matrix for matrix in (graph, truth))
        row["shd_cpdag"] = MetricsConceptDAG(ours, true).metrics["shd"]
        open_ended = MetricsConceptDAG(partial_graph, truth).metrics
        row |= {"shd_partial": open_ended["shd"], "decided_wrong": open_ended["reversed"]}
    if forwards is not None:
        for name, edges in zip(ORDER, [graph | graph.T, arrows, arrows.T]):
            row[name] = int((edges & forwards).sum())
    return row


def _agreement(graphs: dict[str, np.ndarray], table: EncodedTable) -> pd.DataFrame:
    """Each pair is written in the direction that most methods give it."""
    stack = np.array(list(graphs.values()), dtype=bool).reshape(-1, *(len(table.names),) * 2)
    found, votes = (stack | stack.mT).sum(axis=0), (stack & ~stack.mT).sum(axis=0)
    rows: list[list[Any]] = []
    for i, j in edges_of(np.triu(found)):
        i, j = (j, i) if votes[j, i] > votes[i, j] else (i, j)
        arrows = [("", "<-", "->", "--")[2 * graph[i, j] + graph[j, i]] for graph in stack]
        rows.append([table.names[i], table.names[j], found[i, j], votes[i, j], *arrows])
    rows.sort(key=lambda row: (-row[2], -row[3]))
    return pd.DataFrame(rows, columns=["cause", "effect", "found_by", "directed_by", *graphs])
