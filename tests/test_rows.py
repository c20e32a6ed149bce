"""Gaps, time, subjects and environments."""

import warnings

import numpy as np
import pandas as pd
import pytest
from castle.algorithms import PC
from graphs import DIAMOND, arrows, found, learnt, skeleton, with_direction
from scipy.signal import lfilter

from castle_rit import (
    RIT,
    CDNotears,
    DataWarning,
    Knowledge,
    NotearsRIT,
    compare,
    datasets,
    edge_confidence,
    estimate_effect,
)
from castle_rit.analysis.confidence import _draw_rows

pytestmark = pytest.mark.filterwarnings("error::castle_rit.DataWarning")


def lagged(table):
    return set(table[["cause", "effect", "lag"]].itertuples(index=False, name=None))


@pytest.mark.parametrize("dependent", [False, True])
def test_gaps_lose_no_row_and_bias_no_slope(dependent, diamond):
    gappy = datasets.with_gaps(diamond, 0.15, dependent=dependent)
    before, model = gappy.copy(), learnt(gappy)
    assert arrows(model.causal_matrix) == DIAMOND and gappy.equals(before)
    np.testing.assert_allclose(model.result.edges["coefficient"], [1.2, -0.9, 0.8, 1.5], rtol=0.12)
    missing = gappy.dropna(how="all").isna().sum(axis=None)
    assert model.result.rows_used >= 799 and f"{missing} cells missing" in str(model.result)
    assert found(gappy.to_numpy()) == {(0, 1), (0, 2), (1, 3), (2, 3)}


def test_gaps_in_categories_and_curves(survey, rng):
    survey["bend"] = (survey["age"] - 45) ** 2 / 100 + rng.normal(size=600)
    expected = {("region", "income"), ("age", "income"), ("income", "owner"), ("age", "bend")}
    assert found(datasets.with_gaps(survey, 0.15)) == expected


@pytest.mark.parametrize("width", [3, 60])
def test_gaps_inside_a_wide_concept(width, diamond, rng):
    vectors = np.outer(diamond["d"], rng.uniform(0.5, 1, width)) + rng.normal(size=(800, width))
    vectors += np.outer(rng.uniform(-1, 1, 800), np.ones(width))
    vectors[rng.random(vectors.shape) < 0.15] = np.nan
    cells = [None if i % 20 == 0 else row for i, row in enumerate(vectors)]
    model = learnt(diamond.assign(wide=cells))
    assert skeleton(arrows(model.causal_matrix)) == skeleton(DIAMOND | {("d", "wide")})
    assert model.result.rows_used == 800


def test_filled_cells_add_no_certainty(rng):
    x, noise = rng.uniform(-1, 1, (2, 3000))
    data = pd.DataFrame({"x": x, "y": np.where(np.arange(3000) < 40, x + noise, np.nan)})
    data = data.assign(other=rng.normal(size=3000)).sample(frac=1, random_state=0)
    result = learnt(data).result
    low, high = result.pair("x", "y").interval
    assert high - low > 0.25 and "decided" not in set(result.edges["direction"])
    assert "other" not in result.edges[["cause", "effect"]].to_numpy()


def test_a_column_that_is_mostly_missing_keeps_its_slope(rng):
    x, noise = rng.uniform(-1, 1, (2, 3000))
    data = pd.DataFrame({"x": x, "y": np.where(rng.random(3000) < 0.3, x + noise, np.nan)})
    result = learnt(
        data.assign(z=rng.normal(size=3000)), priori_knowledge=Knowledge(sinks=["y"])
    ).result
    assert result.pair("x", "y").slope == pytest.approx(1, abs=0.15)


def test_gaps_in_a_long_table_are_filled_on_the_scale_of_all_its_rows(rng):
    x, y, z = rng.uniform(-1, 1, (3, 6000)) * [[0.99], [1], [1]]
    x[0] = 1.01  # the one value past a power of two, which a sample may lack
    y += 2 * x
    data = pd.DataFrame({"x": x, "y": np.where(rng.random(6000) < 0.3, np.nan, y), "z": y + z})
    edges = learnt(data).result.edges
    assert edges[["cause", "effect"]].to_numpy().tolist() == [["x", "y"], ["y", "z"]]
    np.testing.assert_allclose(edges["coefficient"], [2, 1], rtol=0.1)


def test_a_panels_slope_does_not_depend_on_a_row_that_is_only_history(rng):
    x, noise = rng.uniform(-1.9, 1.9, (2, 1200))
    x[0] = 2.1
    data = pd.DataFrame({"who": np.arange(1200) // 12, "x": x, "y": 2 * x + noise})
    result = learnt(data, subject="who", lags=1, priori_knowledge=Knowledge(sinks=["y"])).result
    assert result.edges["coefficient"].item() == pytest.approx(2, rel=0.05)


def runs(rng, sizes, width=5):
    levels = rng.normal(size=(len(sizes), width)) + rng.normal(size=(len(sizes), 1))
    return np.repeat(levels, sizes, axis=0) + rng.normal(size=(sum(sizes), width))


DEPENDENT = {
    "walks": ("time=", lambda rng: rng.normal(size=(600, 5)).cumsum(axis=0)),
    "two walks": (
        "time=",
        lambda rng: np.hstack(
            [rng.normal(size=(600, 2)).cumsum(axis=0), rng.normal(size=(600, 6))]
        ),
    ),
    "trends": (
        "time=",
        lambda rng: np.outer(np.linspace(0, 6, 500) ** 1.3, [1, -1, 2]) + rng.normal(size=(500, 3)),
    ),
    "rising series": ("time=", lambda rng: (rng.normal(size=(300, 4)) + 2).cumsum(axis=0)),
    "rounded walks": ("time=", lambda rng: (rng.normal(size=(700, 3)).cumsum(axis=0) / 4).round()),
    "equal runs": ("subject=", lambda rng: runs(rng, [12] * 60)),
    "unequal runs": ("subject=", lambda rng: runs(rng, rng.integers(8, 30, 50), 8)),
    "copies": ("repeat", lambda rng: rng.permutation(rng.normal(size=(150, 5)).repeat(6, axis=0))),
}


@pytest.mark.parametrize("name", DEPENDENT)
def test_unrelated_columns_with_dependent_rows_get_no_edge_and_one_notice(name, rng):
    word, make = DEPENDENT[name]
    with pytest.warns(DataWarning, match=word) as caught:
        model = learnt(make(rng))
    assert len(caught) == 1 and not model.causal_matrix.any()
    assert model.result.notices == (str(caught[0].message),)


@pytest.mark.parametrize(
    "keys",
    [["age"], ["income"], ["region", "income"], ["owner", "region", "age"], ["day"]],
    ids=str,
)
def test_a_sorted_table_is_no_series(keys, survey):
    one, other = (
        learnt(data).result for data in (survey, survey.sort_values(keys, ascending=False))
    )
    np.testing.assert_allclose(one.probability_matrix, other.probability_matrix, atol=0.02)


def test_rows_that_agree_by_chance_are_no_copies():
    data, _ = datasets.simulate_mixed(datasets.random_dag(8, 10), 3000, categorical=1)
    assert (
        data.duplicated().mean() > 0.3
        and learnt(data.sort_values(list(data))).result.rows_used == 3000
    )


@pytest.mark.parametrize("disturbance", ["one cell edited", "rows appended", "in bands"])
def test_a_table_that_is_nearly_sorted_by_its_outcome_keeps_its_graph(disturbance, diamond):
    data = diamond.sort_values(
        "d", key=np.round if disturbance == "in bands" else None, kind="stable"
    )
    if disturbance == "one cell edited":
        data.loc[data.index[400], "d"] += 1
    if disturbance == "rows appended":
        data = pd.concat([data[data.index < 760], diamond[760:]])
    model = learnt(data)
    assert arrows(model.causal_matrix) == DIAMOND and model.result.rows_used == 800
    np.testing.assert_allclose(model.result.edges["coefficient"], [1.2, -0.9, 0.8, 1.5], rtol=0.1)


def test_equal_rows_of_a_rare_event_are_all_kept(rng):
    load = rng.integers(40, size=30_000)
    data = pd.DataFrame({"load": load, "fault": rng.random(30_000) < 4e-4 * load})
    result = learnt(data, priori_knowledge=Knowledge(sinks=["fault"])).result
    assert result.rows_used == 30_000
    assert result.edges["coefficient"].item() == pytest.approx(4e-4, rel=0.3)


def test_a_column_for_every_level_makes_no_copies(rng):
    flags = rng.random((1000, 10)) < np.linspace(0.1, 0.5, 10)
    assert NotearsRIT().read(np.hstack([flags, ~flags])).rows == 1000


@pytest.fixture(scope="module")
def series():
    data, truth, past = datasets.simulate_series(datasets.random_dag(5, 5, seed=1), 1200, seed=1)
    return data, arrows(truth), lagged(past)


def dated(data, frequency, **options):
    return data.assign(
        time=pd.date_range("1990-01-31", periods=len(data), freq=frequency, **options)
    )


TIMES = {
    "numbers": lambda data: data,
    "shuffled": lambda data: data.sample(frac=1, random_state=0),
    "missing steps": lambda data: data.sample(frac=0.92, random_state=0),
    "missing cells": lambda data: datasets.with_gaps(data, 0.05).assign(time=data["time"]),
    "ISO text": lambda data: dated(data, "D").astype({"time": str}),
    "month ends": lambda data: dated(data, "ME"),
    "working days": lambda data: dated(data, "B"),
    "local days": lambda data: dated(data, "D", tz="Europe/Paris"),
    "jitter": lambda data: data.assign(time=60.0 * data["time"] + np.resize([0, 1, -2], len(data))),
    "index level": lambda data: data.set_index("time"),
}


@pytest.mark.parametrize("form", TIMES)
def test_a_series_gives_its_edges_and_lags(form, series):
    data, truth, past = series
    model = learnt(TIMES[form](data), time="time")
    assert arrows(model.causal_matrix) == truth and lagged(model.result.lagged_edges) == past
    assert "time" not in model.result.nodes


def test_a_datetime_index_is_time_and_lags_can_be_set(series):
    data, _, past = series
    assert lagged(learnt(dated(data, "h").set_index("time")).result.lagged_edges) == past
    assert set(learnt(data, time="time", lags=1).result.lagged_edges["lag"]) == {1}
    assert learnt(data, time="time", lags=0).result.lagged_edges.empty


def test_a_series_with_no_keyword_keeps_its_rows_and_decides_nothing_backwards(series):
    with pytest.warns(DataWarning, match="time="):
        model = learnt(series[0].drop(columns="time"))
    assert model.result.rows_used == 1200 and model.result.lagged_edges.empty
    assert skeleton(arrows(model.causal_matrix)) >= skeleton(series[1])
    decided = with_direction(model, "decided")
    assert decided and not {edge[::-1] for edge in decided} & series[1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda time: time // 2, "more than once.*subject="),
        (
            lambda time: np.random.default_rng(0).exponential(size=len(time)).cumsum(),
            "unevenly.*resample",
        ),
        (lambda time: time.where(time > 3), "every row"),
        (lambda time: time.map(lambda t: f"week {t}"), "pd.to_datetime"),
    ],
)
def test_times_that_cannot_be_used_name_the_cure(change, message, series):
    with pytest.raises(ValueError, match=message):
        learnt(series[0].assign(time=change(series[0]["time"])), time="time")


@pytest.mark.filterwarnings("ignore::castle_rit.ConvergenceWarning")
@pytest.mark.parametrize(
    "learner",
    [CDNotears, lambda **k: RIT(PC(), **k), lambda **k: NotearsRIT(orientation="pairwise", **k)],
)
def test_every_kind_of_learner_finds_the_own_lags(learner, series):
    own = {edge for edge in series[2] if edge[0] == edge[1]}
    assert lagged(learnt(series[0], learner, time="time").result.lagged_edges) >= own


def test_knowledge_binds_the_lags_and_tiers_only_order_one_time(series):
    data, _, past = series
    cause, effect, lag = min(edge for edge in past if edge[0] != edge[1])
    with warnings.catch_warnings(action="ignore"):
        tiers, ban = (
            lagged(learnt(data, time="time", priori_knowledge=knowledge).result.lagged_edges)
            for knowledge in (
                Knowledge(tiers=[[effect], [cause]]),
                Knowledge(forbidden=[(cause, effect)]),
            )
        )
    assert (cause, effect, lag) in tiers and (cause, effect) not in {edge[:2] for edge in ban}


@pytest.mark.parametrize("kind", ["uniform", "nonlinear"])
def test_a_subjects_own_level_makes_no_edge(kind):
    data, truth = datasets.simulate_subjects(datasets.random_dag(6, 7), 1500, kind=kind, visits=6)
    assert found(data.sample(frac=1, random_state=0), subject="subject") == arrows(truth)


def test_lags_never_cross_subjects_and_a_level_makes_none(rng):
    x, y = rng.uniform(-1, 1, (2, 300, 9)) + 2 * rng.normal(size=(1, 300, 1))
    x, y = x[:, 1:], y[:, 1:] + 0.8 * x[:, :-1]
    index = pd.MultiIndex.from_product([range(300), range(2001, 2009)], names=["firm", "year"])
    result = learnt(
        pd.DataFrame({"x": x.ravel(), "y": y.ravel()}, index), time="year", subject="firm"
    ).result
    assert result.edges.empty and lagged(result.lagged_edges) == {("x", "y", 1)}
    assert result.rows_used < 2400 and result.rows_used % 300 == 0


def panel(x, y):
    who, time = np.divmod(np.arange(x.size), x.shape[1])
    return pd.DataFrame({"who": who, "time": time, "x": x.ravel(), "y": y.ravel()})


@pytest.mark.parametrize("visits", [8, 20])
def test_a_persistent_panel_gives_its_lags_and_their_slopes(visits, rng):
    x, y = rng.normal(size=(2, 200, 60))
    for t in range(1, 60):
        x[:, t] += 0.8 * x[:, t - 1]
        y[:, t] += 0.5 * y[:, t - 1] + x[:, t - 1]
    level = 2 * rng.normal(size=(200, 1))
    data = panel(x[:, -visits:] + level, y[:, -visits:] + level + rng.normal(size=(200, 1)))
    past = learnt(data, subject="who", time="time").result.lagged_edges
    assert lagged(past) == {("x", "x", 1), ("x", "y", 1), ("y", "y", 1)}
    np.testing.assert_allclose(past["coefficient"], [0.8, 1, 0.5], atol=0.1)


@pytest.mark.parametrize("visits", [2, 8])
def test_a_treatment_that_starts_and_stays_keeps_its_effect(visits, rng):
    x = np.outer(np.arange(200) % 2, np.arange(visits) >= visits / 2)
    data = panel(x, 2 * x + rng.normal(size=x.shape) + rng.normal(size=(200, 1)))
    model = learnt(data, subject="who", time="time", priori_knowledge=Knowledge(sinks=["y"]))
    assert model.result.edges["coefficient"].item() == pytest.approx(2, abs=0.3)
    assert "x" not in set(model.result.lagged_edges["cause"])


def test_single_visits_do_not_undo_the_levels_of_the_others(rng):
    data = panel(*2 * rng.normal(size=(170, 1)) + rng.normal(size=(2, 170, 2))).drop(columns="time")
    assert not found(data[(data["who"] < 100) | (data.index % 2 == 0)], subject="who")
    with pytest.warns(DataWarning, match="only one"):
        learnt(data[(data["who"] < 10) | (data.index % 2 == 0)], subject="who")


def test_the_order_of_the_rows_plays_no_part_in_a_table_with_gaps():
    data = datasets.with_gaps(datasets.simulate_mixed(datasets.random_dag(7, 9), 400)[0], 0.2)
    one, other = (learnt(data.sample(frac=1, random_state=seed)).result for seed in (0, 1))
    assert len(one.edges) > 4
    np.testing.assert_allclose(one.probability_matrix, other.probability_matrix, atol=1e-4)


def test_a_cut_edge_is_a_shift_of_its_experiment_alone(rng):
    x, cut = rng.normal(size=600), rng.random(600) < 0.5
    data = pd.DataFrame({"cut": cut, "x": x, "y": 2 * x * ~cut + rng.normal(size=600)})
    learner = NotearsRIT(environment="cut", interventions={True: "y"})
    learner.learn(data)
    assert learner.result.shifts.iloc[:, :3].to_numpy().tolist() == [[True, "y", "causes"]]
    assert estimate_effect(learner, data, "x", "y").estimate == pytest.approx(2, abs=0.2)


def test_the_answers_of_a_series_take_in_its_lags(rng):
    x = rng.normal(size=601)
    data = pd.DataFrame({"x": x[1:], "y": 3 * x[:-1] + rng.normal(size=600)})
    result = learnt(data, lags=1).result
    (driver,) = result.drivers("y").itertuples()
    assert (driver.cause, driver.lag, round(driver.total_effect)) == ("x", 1, 3)
    assert "x -> y at lag 1" in str(result.pair("y", "x"))
    assert "Pass lag=" in str(estimate_effect(NotearsRIT(lags=1), data, "x", "y"))


def test_drivers_follow_paths_across_lags(rng):
    x, m, y = rng.normal(size=(3, 1500))
    m[1:] += 2 * x[:-1]
    y = lfilter([1], [1, -0.5], y - np.r_[0, 0, m[:-2]])
    drivers = learnt(pd.DataFrame({"x": x, "m": m, "y": y}), lags=2).result.drivers("y")
    found = {
        (d.cause, d.lag): (round(d.total_effect, 1), d.direct, d.paths)
        for d in drivers.itertuples()
    }
    assert found == {
        ("y", 1): (0.5, True, [("y", "y")]),
        ("m", 2): (-1, True, [("m", "y")]),
        ("x", 3): (-2, False, [("x", "m", "y")]),
    }


def test_too_many_lags_are_refused_before_any_is_built(monkeypatch, rng):
    monkeypatch.delattr("castle_rit.rows.sample.windows")
    with pytest.raises(ValueError, match="with 365 lags"):
        learnt(rng.normal(size=(100_000, 7)), lags=365)


def test_series_that_are_turbulent_together_get_no_edge(rng):
    volatility = np.exp(lfilter([0.4], [1, -0.9], rng.normal(size=(1500, 1)), axis=0))
    values = lfilter([1], [1, -0.6], volatility * rng.normal(size=(1500, 6)), axis=0)
    result = learnt(pd.DataFrame(values).assign(t=range(1500)), time="t").result
    assert result.edges.empty and lagged(result.lagged_edges) == {(j, j, 1) for j in range(6)}


SEASONS = {
    "a week": ("D", 500, lambda at: at.day_of_week == 2),
    "a day": ("30min", 2000, lambda at: (at.hour > 8) & (at.hour < 17)),
    "a year": ("MS", 180, lambda at: np.cos(at.month * np.pi / 6) + (at.month == 7)),
}


@pytest.mark.parametrize("name", SEASONS)
def test_a_season_of_any_shape_is_named_and_makes_no_edge(name, rng):
    frequency, n, shape = SEASONS[name]
    at = pd.date_range("2003-03-01", periods=n, freq=frequency, tz="Europe/Berlin")
    a, b, c = np.outer([3, -2, 0], shape(at)) + rng.normal(size=(3, n))
    data = pd.DataFrame({"a": a, "b": b, "c": c}, at)
    result = learnt(data).result
    assert result.edges.empty and not result.lagged_edges.eval("cause != effect").any()
    assert [name in detail for detail in result.columns["detail"]] == [True, True, False]
    assert len(learnt(data, season=None, lags=0).result.edges) == 1


def test_a_season_can_be_given_in_steps_and_hides_no_true_edge(rng):
    a, b, c = 3 * (np.arange(900) % 11 < 3) + rng.uniform(-1, 1, (3, 900))
    assert found(pd.DataFrame({"a": a, "b": b + a, "c": c}), season=11) == {("a", "b")}


def test_a_slow_column_loses_its_level_and_a_trait_with_a_slip_keeps_its_edge(rng):
    who = np.arange(1500) // 5
    build, arm = rng.normal(size=300)[who], (rng.random(300) < 0.5)[who]
    data = pd.DataFrame({"who": who, "arm": arm, "size": 40 * build + rng.normal(size=1500)})
    data["y"] = data["size"] - 42 * build + 6 * arm + rng.normal(size=1500)
    data.loc[7, "arm"] = not arm[7]
    edges = learnt(data, subject="who", priori_knowledge=Knowledge(sinks=["y"])).result.edges
    slopes = edges[edges["effect"] == "y"].set_index("cause")["coefficient"]
    assert slopes["size"] == pytest.approx(1, abs=0.1) and "arm" in slopes


def test_two_rows_a_subject_invent_no_hidden_cause(rng):
    values = rng.exponential(size=(8000, 3)).cumsum(axis=1)
    result = learnt(pd.DataFrame(values).assign(who=np.arange(8000) // 2), subject="who").result
    assert result.confounded.empty and len(result.edges) == 2


@pytest.mark.parametrize("visits", [2, 25])
def test_a_periods_shock_makes_no_edge(visits, rng):
    data = panel(*3 * rng.normal(size=visits) + rng.normal(size=(2, 80, visits)))
    result = learnt(data, subject="who", time="time").result
    assert result.edges.empty and result.lagged_edges.empty


def test_a_skipped_wave_keeps_the_lags(rng):
    x, y = rng.normal(size=(2, 500, 7))
    y[:, 1:] += x[:, :-1]
    result = learnt(panel(x, y).query("time != 4"), subject="who", time="time").result
    assert ("x", "y", 1) in lagged(result.lagged_edges) and result.edges.empty


@pytest.mark.parametrize("value", [0, -30])
def test_a_concept_held_at_one_value_is_an_intervention(value, rng):
    held = rng.choice(["none", "q", "r"], 1200)
    data, before = pd.DataFrame({"held": held}), 0
    for name in "pqrs":
        before = data[name] = np.where(
            held == name, value, 2 + 0.7 * before + rng.normal(size=1200)
        )
    model = learnt(data, environment="held", alpha=0.1)
    assert with_direction(model, "decided") == {("p", "q"), ("q", "r"), ("r", "s")}
    assert sorted(model.result.shifts.iloc[:, :3].to_numpy().tolist()) == [
        [name, name, "causes"] for name in "qr"
    ]
    effect = estimate_effect(model.result, data, "p", "s")
    assert (
        effect.estimate == pytest.approx(0.7**3, abs=0.15) and effect.rows == (held == "none").sum()
    )


def test_what_describes_a_subject_can_still_be_a_cause(rng):
    who = np.arange(1200) // 10
    arm, height, level = (rng.random(120) < 0.5)[who], *rng.normal(size=(2, 120))[:, who]
    data = pd.DataFrame(
        {"who": who, "arm": arm, "height": height, "pain": level - 2 * arm + rng.normal(size=1200)}
    )
    edges = learnt(data, subject="who").result.edges
    assert skeleton(zip(edges["cause"], edges["effect"])) == skeleton([("arm", "pain")])


@pytest.fixture(scope="module")
def experiments():
    return datasets.simulate_experiments("chain", 2400, seed=2, conditions=4)


@pytest.mark.parametrize("told", [True, False])
def test_experiments_direct_a_gaussian_chain_and_say_what_changed(told, experiments):
    data, truth, targets = experiments
    model = learnt(data, environment="condition", interventions=targets if told else None)
    shifts = model.result.shifts
    assert skeleton(arrows(model.causal_matrix)) == skeleton(arrows(truth))
    assert len(with_direction(model, "decided")) >= 4 and with_direction(
        model, "decided"
    ) <= arrows(truth)
    assert {s.environment: [s.concept] for s in shifts.itertuples()} | {"observed": []} == targets
    assert (shifts["given"] == told).all() and len(shifts) == 4
    assert any("shifts in experiment" in text.get_text() for text in model.result.plot().texts)


@pytest.mark.parametrize("told", [True, False])
def test_experiments_that_move_neither_by_the_other_show_a_hidden_cause(told, rng):
    site, (x, hidden, a, b) = rng.integers(3, size=2400), rng.normal(size=(4, 2400))
    a, b = a + x + hidden + 4 * (site == 1), b - x + hidden + 4 * (site == 2)
    data = pd.DataFrame({"x": x, "a": a, "b": b, "site": site})
    targets = {0: [], 1: "a", 2: "b"} if told else None
    result = learnt(data, environment="site", interventions=targets).result
    assert set(zip(result.edges["cause"], result.edges["effect"])) == {("x", "a"), ("x", "b")}
    assert [{c.one, c.other} for c in result.confounded.itertuples()] == [{"a", "b"}]


def test_a_mechanism_that_shifts_keeps_its_interactions(rng):
    site, (a, b, noise) = rng.integers(25, size=3000), rng.normal(size=(3, 3000))
    y = 0.4 * a - 0.4 * b + 2 * a * b + 0.5 * noise + 3 * (site == 7)
    result = learnt(pd.DataFrame({"a": a, "b": b, "y": y, "site": site}), environment="site").result
    assert result.edges["effect"].tolist() == ["y", "y"] and not result.edges["poor_fit"].any()
    assert result.edges["strength"].min() > 1
    assert result.shifts.iloc[:, :3].to_numpy().tolist() == [[7, "y", "level"]]


def test_a_row_with_no_condition_is_observational(diamond):
    dosed = diamond.index % 4 > 0
    data = diamond.assign(d=diamond["d"] + 3 * dosed, batch=np.where(dosed, "dosed", None))
    model = learnt(data, environment="batch")
    assert arrows(model.causal_matrix) == DIAMOND
    assert model.result.shifts.iloc[:, :3].to_numpy().tolist() == [["dosed", "d", "level"]]


def test_batches_that_move_every_column_make_no_edge(rng):
    site = rng.integers(8, size=1600)
    data = pd.DataFrame(3 * rng.normal(size=(8, 4))[site] + rng.normal(size=(1600, 4)))
    data["sick"] = rng.random(1600) < np.linspace(0.1, 0.9, 8)[site]
    result = learnt(data.assign(site=site), environment="site").result
    assert result.edges.empty and set(result.shifts["concept"]) == set(data)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"environment": "conditon"}, "Did you mean 'condition'"),
        ({"environment": "condition", "interventions": {"sham": []}}, "unknown condition, 'sham'"),
        ({"environment": "condition", "interventions": {"observed": ["X9"]}}, "unknown concept"),
        ({"environment": "condition", "interventions": {1: ["X1"]}}, "unknown condition, 1"),
        ({"interventions": {}}, "needs environment="),
        ({"environment": "X1"}, "limit is 200.*subject="),
        ({"lags": -1}, "lags must be"),
    ],
)
def test_a_bad_keyword_on_the_rows_is_named(keywords, message, experiments):
    with pytest.raises(ValueError, match=message):
        learnt(experiments[0], **keywords)


def test_resampling_keeps_subjects_whole_and_time_in_blocks(series, experiments, rng):
    panel = NotearsRIT(subject="subject").read(datasets.simulate_subjects("chain", visits=10)[0])
    assert set(np.bincount(panel.structure.subjects[_draw_rows(panel, rng)])) == {0, 10}
    assert (np.diff(_draw_rows(NotearsRIT(time="time").read(series[0]), rng)) > 1).sum() <= 6
    pooled = NotearsRIT(environment="condition").read(experiments[0])
    codes = pooled.structure.environments
    np.testing.assert_allclose(
        np.bincount(codes[_draw_rows(pooled, rng)]) / np.bincount(codes), 0.632, atol=0.01
    )
    confidence = edge_confidence(NotearsRIT(time="time"), series[0], resamples=3)
    assert arrows(confidence.consensus()) == series[1]
    assert lagged(confidence.lagged[confidence.lagged["frequency"] > 0.5]) <= series[2]
    assert len(confidence.lagged) >= 8


def test_compare_adds_the_peer_that_fits_the_rows(diamond, series, experiments):
    runs = {
        "MVPC": compare(datasets.with_gaps(diamond, 0.1), timeout=None),
        "VAR-LiNGAM": compare(series[0], time="time", timeout=None),
        "CD-NOD": compare(experiments[0], environment="condition", timeout=None),
    }
    truths = DIAMOND, series[1], arrows(experiments[1])
    for (peer, result), truth in zip(runs.items(), truths):
        assert set(result.table.index) & set(runs) == {peer} and set(result.table["status"]) == {
            "ok"
        }
        assert skeleton(arrows(result.graphs["NotearsRIT"])) == skeleton(truth)
        assert len(skeleton(arrows(result.graphs[peer])) ^ skeleton(truth)) <= 1
    assert "complete rows" in runs["MVPC"].table.loc["PC", "note"]
