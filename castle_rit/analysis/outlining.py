"""What `fit_model` and `check_graph` share: the table, read, and the families of a graph in it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from castle_rit._runtime.progress import progress_bar
from castle_rit._runtime.threads import Workers, cores_for, workers
from castle_rit.compile import compile_if_new
from castle_rit.host.given import given_lags, learner_and_graph
from castle_rit.inputs.frames import as_frame
from castle_rit.inputs.gap_codes import with_codes_as_gaps
from castle_rit.inputs.structure import RowOptions
from castle_rit.kernels.compiling import compile_notice
from castle_rit.search.computed import computations
from castle_rit.structural.families import Families, families_of
from castle_rit.structural.outline import Outline
from castle_rit.values.blocks import EncodedTable
from castle_rit.values.knowledge import Constraints
from castle_rit.values.names import trimmed


class Outlined(NamedTuple):
    frame: pd.DataFrame
    """With the table's rows, in its order."""
    table: EncodedTable
    outline: Outline
    families: Families
    workers: Workers


@contextmanager
def outlined(source: Any, data: Any, **keywords: Any) -> Iterator[Outlined]:
    """`source` is a learner, or a graph to use as it is given."""
    learner, graph = learner_and_graph(source, **keywords)
    table = learner.read(frame := as_frame(data))
    if not table.blocks:
        raise ValueError("No column of the table varies, so there is nothing to fit.")
    names = [trimmed(name) for name in (learner.time, learner.subject, learner.environment)]
    structure = table.structure
    frame = with_codes_as_gaps(frame, table.gap_codes).iloc[structure.origins]
    with compile_notice(learner.progress):
        compile_if_new(cores_for(learner.n_jobs), learner.progress)
        if graph is None:
            outline = Outline.learnt(table, learner.learn_encoded(table))
        else:
            outline = Outline.given(table, graph, names)
            dag = outline.dag(table)
            rules = Constraints(dag, dag, np.zeros_like(dag), np.ones_like(dag))
            if structure.steps is None and structure.environments is None:
                outline = replace(
                    outline, computed=computations(table.blocks, rules, table.positions)
                )
            else:  # each concept chooses only its context
                outline = outline.with_context(table, learner.learn_encoded(table, rules=rules))
            if (lagged := given_lags(source)) is not None:
                outline = replace(outline, lagged=lagged)
        with progress_bar(learner.progress) as tick, workers(learner.n_jobs, tick) as threads:
            families = families_of(
                frame, table, outline, RowOptions(names[0], names[1], names[2]), threads
            )
            yield Outlined(frame, table, outline, families, threads)
