"""Reads the columns that are no nodes: each row's time, subject, environment and weight."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from castle_rit._runtime.notices import DataWarning, warn
from castle_rit.inputs import text
from castle_rit.inputs.columns import read_column
from castle_rit.inputs.concepts import check_mapping
from castle_rit.inputs.limits import MAX_ENVIRONMENTS, check_limit
from castle_rit.inputs.times import grid_places
from castle_rit.values.names import position_of
from castle_rit.values.structure import Lags, Season, Structure


@dataclass(frozen=True)
class RowOptions:
    """The keywords of the same names, of the learners and of `estimate_effect`."""

    time: Hashable = None
    subject: Hashable = None
    environment: Hashable = None
    interventions: Mapping[Hashable, Any] | None = None
    lags: Lags = "auto"
    season: Season = "auto"
    weights: Hashable = None


def split_roles(
    frame: pd.DataFrame, options: RowOptions
) -> tuple[pd.DataFrame, dict[str, pd.Series]]:
    """The table less the columns that `options` names; and those, or index levels, by keyword."""
    names = [*frame.columns, *(n for n in frame.index.names if n is not None and n not in frame)]
    roles = {}
    for role in "time", "subject", "environment", "weights":
        if (name := getattr(options, role)) is not None:
            name = names[position_of(names, "column", role)(name)]
            cells = frame[name] if name in frame else frame.index.get_level_values(name)
            roles[role] = pd.Series(cells.array, name=name)
    named = [series.name for series in roles.values() if series.name in frame]
    return frame.drop(columns=named) if named else frame, roles


def read_structure(
    roles: dict[str, pd.Series], index: pd.Index, options: RowOptions, concepts: Sequence[Hashable]
) -> Structure:
    structure, by_calendar = Structure(lags=options.lags), isinstance(options.season, str)
    if not by_calendar and options.season is not None:
        structure = replace(structure, cycles=dict.fromkeys(np.ravel(options.season).tolist(), ""))
    if "weights" in roles:
        structure = replace(structure, weights=_weights(roles["weights"]))
    if "subject" in roles:
        subjects = _coded(roles["subject"])[0]
        if (subjects < 0).any():
            raise ValueError(
                f"subject={roles['subject'].name!r} is missing in {(subjects < 0).sum():,} rows. "
                "Fill it in, or drop those rows."
            )
        structure = replace(structure, subjects=subjects)
    if "environment" in roles:
        structure = _with_conditions(
            structure, roles["environment"], options.interventions, concepts
        )
    elif options.interventions is not None:
        raise ValueError(
            "interventions needs environment=, the column that names each row's condition."
        )
    if "time" in roles:
        return _with_times(structure, roles["time"], by_calendar)
    if isinstance(index, pd.DatetimeIndex | pd.PeriodIndex):
        try:
            dates = pd.Series(index.array, name=index.name or "the index")
            return _with_times(structure, dates, by_calendar)
        except ValueError as error:
            warn(f"The dates in the index are not used as time. {error}", DataWarning)
    if (
        options.lags not in ("auto", 0) or structure.cycles
    ):  # with no time, the rows are in its order
        series = (
            np.zeros(len(index), np.int64) if structure.subjects is None else structure.subjects
        )
        return structure.timed(pd.Series(series).groupby(series).cumcount().to_numpy(), series)
    return structure


def _weights(cells: pd.Series) -> np.ndarray:
    weights = read_column(cells, "numeric", checked=False).cells
    if weights.ndim > 1 or not ((weights >= 0).all() and weights.any()):
        raise ValueError(
            f"weights={cells.name!r} needs a number, 0 or more, in every row, and not all 0."
        )
    return weights / weights.max()


def _with_times(structure: Structure, times: pd.Series, by_calendar: bool) -> Structure:
    """Where times repeat from one environment to another, each has series of its own."""
    series = np.zeros(len(times), np.int64) if structure.subjects is None else structure.subjects
    if (
        structure.environments is not None
        and pd.MultiIndex.from_arrays([series, times]).has_duplicates
    ):
        series = series * len(structure.conditions) + structure.environments
    places, calendar = grid_places(times, series)
    if by_calendar:
        structure = replace(structure, cycles={steps: name for name, steps in calendar.items()})
    if isinstance(times.dtype, pd.DatetimeTZDtype) and "day" in calendar:
        ahead = (times.dt.tz_localize(None) - times.dt.tz_convert(None)) / pd.Timedelta(days=1)
        structure = replace(structure, clocks=ahead.to_numpy() * calendar["day"])
    return structure.timed(places, series)


def _with_conditions(
    structure: Structure,
    cells: pd.Series,
    interventions: Mapping | None,
    concepts: Sequence[Hashable],
) -> Structure:
    check_mapping(interventions, "interventions", "conditions to the concepts that they act on")
    codes, names = _coded(cells)
    if (codes < 0).any():
        codes, names = np.where(codes < 0, len(names), codes), [*names, None]
    cure = "If they are many small groups, pass the column as subject=."
    check_limit(len(names), MAX_ENVIRONMENTS, f"environments in {cells.name!r}", cure)
    order = np.argsort(-np.bincount(codes), kind="stable")
    names = [names[code] for code in order]
    condition = position_of(names, "condition", "interventions", by_position=False)
    concept = position_of(concepts, "concept", "interventions")
    targets: dict[int, tuple[Hashable, ...]] = {names.index(None): ()} if None in names else {}
    for name, members in (interventions or {}).items():
        members = () if members is None else members if is_list_like(members) else [members]
        targets[condition(name)] = tuple(concepts[concept(member)] for member in members)
    if len(names) < 2:
        return structure
    return replace(
        structure, environments=np.argsort(order)[codes], conditions=tuple(names), targets=targets
    )


def _coded(cells: pd.Series) -> tuple[np.ndarray, list]:
    """Codes, which are -1 for a gap, and their labels."""
    codes, labels = pd.factorize(cells)
    tidied = [(text.tidied(x) or None) if isinstance(x, str) else x for x in labels.tolist()]
    merged, names = pd.factorize(pd.Series(tidied, dtype=object))
    return np.append(merged, -1)[codes], names.tolist()
