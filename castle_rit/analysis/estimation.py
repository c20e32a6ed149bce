"""`estimate_effect`: checks the question, finds or reads the graph, and gives the answer."""

from collections.abc import Hashable, Iterable, Mapping
from difflib import get_close_matches
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from castle_rit._runtime.notices import kept_notices, warn
from castle_rit._runtime.progress import progress_bar
from castle_rit.analysis.effect import Effect
from castle_rit.analysis.workers import one_quiet_thread
from castle_rit.effects.adjustment import LearntGraph, Plan, given_plan, known_plan
from castle_rit.effects.answering import Answers
from castle_rit.effects.question import AMONG, Question
from castle_rit.effects.readings import LEAST_CHANCE
from castle_rit.effects.rows import chance_of_within
from castle_rit.host.given import given_lags, learner_and_graph
from castle_rit.host.learner import ConceptLearner
from castle_rit.host.options import check_choice, check_count, check_number
from castle_rit.inputs.concepts import Concepts
from castle_rit.inputs.frames import as_frame
from castle_rit.kernels.compiling import compile_notice
from castle_rit.results.causal_graph import CausalGraph
from castle_rit.values.blocks import EncodedTable
from castle_rit.values.graphs import digraph
from castle_rit.values.names import position_of, trimmed
from castle_rit.values.structure import Lags, Season


def estimate_effect(
    learner: Any,
    data: Any,
    cause: Hashable,
    effect: Hashable,
    *,
    contrast: tuple | None = None,
    among: str = "all",
    by: Hashable = None,
    holding: Iterable[Hashable] = (),
    lag: int = 0,
    weights: Hashable = None,
    level: float = 0.95,
    concepts: Concepts | None = None,
    time: Hashable = None,
    subject: Hashable = None,
    lags: Lags = "auto",
    season: Season = "auto",
    environment: Hashable = None,
    interventions: Mapping[Hashable, Any] | None = None,
) -> Effect:
    """How much `cause` changes `effect`: a doubly robust estimate, adjusted as the graph requires.

    Parameters
    ----------
    learner : learner object, result, networkx DiGraph, or frame of `cause` and `effect`
        A copy of a learner learns the graph, with its knowledge and other keywords. One of
        gCastle's is wrapped in `RIT`. A graph is used as given, and a node that the data lacks is
        a hidden cause.
    data : DataFrame or array
    cause : concept name
        One number, or a category.
    effect : concept name
        One number, or two levels.
    contrast : (control, treated), optional
        Two levels or two doses. By default, each level against the first, or a dose's mean slope.
    among : "all", "treated", "untreated" or "overlap"
        The rows to average over. The last weighs each by its chance of having either level.
    by : concept name, optional
        Also gives the effect in each of its subgroups. It may be the `environment`.
    holding : list of concept names
        Mediators to hold fixed, which leaves the direct effect.
    lag : int
        The effect so many steps later.
    weights : column, optional
        Sampling weights. That column is no node.
    level : float
        Of the interval.
    concepts, time, subject, lags, season, environment, interventions : optional
        As for a learner, to read the table for a graph that is given. A result keeps its own.

    Examples
    --------
    >>> from castle_rit import NotearsRIT, datasets, estimate_effect
    >>> data, _ = datasets.simulate_lawn()
    >>> low, high = estimate_effect(NotearsRIT(), data, "rain", "slips").interval
    >>> low < 1 < high
    True
    """
    check_number("level", level, below=1, strict=True)
    check_choice("among", among, list(AMONG))
    check_count("lag", lag, least=0)
    for role, name in ("by", by), ("weights", weights):
        if not isinstance(name, Hashable):
            raise TypeError(
                f"{role} takes the name of one column, not a {type(name).__name__}. Add a column "
                "to the table, and name that."
            )
    reader, graph = learner_and_graph(
        learner,
        concepts=concepts,
        time=time,
        subject=subject,
        lags=lags,
        season=season,
        environment=environment,
        interventions=interventions,
    )
    frame = as_frame(data)
    with kept_notices() as notices:
        table = reader.read(frame, weights=weights)
    names = [*(block.name for block in table.blocks), trimmed(reader.environment)]
    is_site = (
        by is not None and trimmed(by) == names[-1] and table.structure.environments is not None
    )
    _check_roles(reader, weights, [cause, effect, *_listed(holding), *[by] * (not is_site)])
    categories = {
        j: list(frame[name].cat.categories)
        for j, name in enumerate(names)
        if name in frame and isinstance(frame[name].dtype, pd.CategoricalDtype)
    }
    question = Question(
        names,
        _position(table, cause, "cause"),
        _position(table, effect, "effect"),
        _two(contrast),
        among,
        len(names) - 1 if is_site else None if by is None else _position(table, by, "by"),
        tuple(_position(table, name, "holding") for name in _listed(holding)),
        int(lag),
        weights,
        categories,
    )
    _check(question, table)
    if given_lags(learner) and table.structure.steps is None:
        raise ValueError("The graph has lags, which need rows in time. Name their column in time=.")
    with compile_notice(reader.progress):
        plan, doubts = _plan(reader, graph, table, question, learner)
        with one_quiet_thread(), progress_bar(reader.progress) as tick:
            within = chance_of_within(table, question)
            answers = Answers(table, question, plan, doubts, within > 0.5, tick)
            if (chance := min(within, 1 - within)) > LEAST_CHANCE:
                answers.doubted_by(
                    Answers(table, question, plan, None, within <= 0.5, tick), chance
                )
            (quoted, rows), sensitivity = answers.tables(level), answers.sensitivity()
            notes = [*notices, *answers.notes()]
    return Effect(
        cause=names[question.cause],
        effect=names[question.effect],
        estimate=float(quoted["estimate"]),
        interval=(float(quoted["low"]), float(quoted["high"])),
        adjusted_for=tuple(names[j] for j in sorted(answers.adjusted, key=table.positions.item)),
        notes=tuple(notes),
        question=answers.words,
        contrast=answers.contrast,
        standard_error=float(quoted["standard_error"]),
        level=level,
        rows=answers.study.rows,
        overlap=float(quoted["overlap"]),
        sensitivity=sensitivity,
        table=rows,
    )


def _plan(
    learner: ConceptLearner,
    graph: nx.DiGraph | None,
    table: EncodedTable,
    question: Question,
    source: Any,
) -> tuple[Plan, LearntGraph | None]:
    if graph is not None:
        # What is constant, or only says how the rows are related, needs no adjustment.
        idle = {*table.names, *map(trimmed, (learner.time, learner.subject))}
        idle = idle - {*question.names} | {question.names[-1]}
        _warn_of_misspellings(graph, [*table.names, *idle])
        later = None
        if isinstance(source, CausalGraph):  # only knowledge makes a direction impossible
            own = pd.DataFrame(np.asarray(source.probability_matrix), source.nodes, source.nodes)
            own = own.reindex(question.names, columns=question.names).to_numpy()
            is_later = (own[question.cause] > 0) & (own[:, question.cause] == 0)
            later = set(np.flatnonzero(is_later).tolist())
        return given_plan(nx.restricted_view(graph, idle, []), question, later), None
    rules = learner.constraints(table)
    if known := known_plan(rules, question):
        return known, None
    # What the cause cannot reach is adjusted for in any case, so its own causes need no search.
    earlier = np.ones(len(table.blocks), bool)
    earlier[[question.cause, *nx.descendants(digraph(rules.allowed), question.cause)]] = False
    outcome = learner.learn_encoded(table, None, rules.with_given(earlier), question.weights)
    doubts = LearntGraph(question, outcome.findings, rules.allowed)
    return doubts.plan(), doubts


def _warn_of_misspellings(graph: nx.DiGraph, names: list) -> None:
    """A node that the data lacks is hidden, unless it was meant for a column that has no node."""
    unused = {str(name).casefold(): name for name in names if name not in (*graph, None)}
    for node, observed in graph.nodes(data="observed"):
        if not isinstance(node, str) or node in names or observed == "no":
            continue
        for close in get_close_matches(node.casefold(), unused, n=1):
            warn(
                f"The data has no column {node!r}, so it is taken for a hidden cause. Did you "
                f"mean {unused[close]!r}?"
            )


def _check_roles(reader: ConceptLearner, weights: Hashable, names: list) -> None:
    roles = {role: getattr(reader, role) for role in ("time", "subject", "environment")}
    for role, column in (roles | {"weights": weights}).items():
        if isinstance(column, str) and trimmed(column) in [*map(trimmed, names)]:
            raise ValueError(
                f"{column!r} is given as {role}=, so it is no concept to ask about. Leave {role}= "
                "out, or ask about a copy of the column."
            )


def _position(table: EncodedTable, name: Hashable, role: str) -> int:
    name = table.names[position_of(table.names, "concept", role)(name)]
    for j, block in enumerate(table.blocks):
        if block.name != name:
            continue
        if role == "effect" and not (block.is_scalar or len(block.levels) == 2):
            raise ValueError(
                f"The effect must be one number or have two levels, and {name!r} has more. Choose "
                "one column, or make a yes/no column of one level."
            )
        if role != "holding" and not (block.is_scalar or block.levels):
            raise ValueError(f"{role} names {name!r}, which has several columns. Choose one.")
        return j
    raise ValueError(f"{role} names {name!r}, which is constant, empty or an identifier.")


def _listed(names: Any) -> list:
    return list(dict.fromkeys(names)) if is_list_like(names) else [names] * (names is not None)


def _two(contrast: Any) -> tuple | None:
    if contrast is None:
        return None
    if isinstance(contrast, set | dict) or len(both := _listed(contrast)) != 2:
        raise ValueError(
            f"contrast must be two different values, (control, treated), not {contrast!r}."
        )
    return tuple(map(trimmed, both))


def _check(q: Question, table: EncodedTable) -> None:
    if q.cause == q.effect and not q.lag:
        raise ValueError(f"The cause and the effect are both {q.quoted(q.cause)}.")
    if both := {q.cause, q.effect} & {q.by, *q.holding}:
        raise ValueError(
            f"{q.quoted(*both)} is the cause or the effect, so by and holding cannot name it."
        )
    if q.lag and q.holding:
        raise ValueError("holding works within one time, so it cannot be combined with lag.")
    if q.lag and table.structure.steps is None:
        raise ValueError("lag needs rows in time. Name their column in time=.")
