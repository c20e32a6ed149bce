"""`estimate_effect`, against known truths and statsmodels's regressions."""

import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from graphs import learnt
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter
from scipy.special import expit
from scipy.stats import binomtest, norm

from castle_rit import DataWarning, Knowledge, NotearsRIT, datasets, estimate_effect
from castle_rit.effects.intervals import Estimate, with_skew
from castle_rit.effects.readings import Reading

PANEL = {"subject": "who", "time": "when"}


def effect_of(data, rows=None, **question):
    """Of x on y, where the columns stand in their causal order."""
    rows = rows or {}
    roles = [
        *(rows.get(role) for role in ("subject", "time", "environment")),
        question.get("weights"),
    ]
    tiers = [[name] for name in data if name not in roles]
    learner = NotearsRIT(priori_knowledge=Knowledge(tiers=tiers), **rows)
    return estimate_effect(learner, data, "x", "y", **question)


def covers(effect, truth, width):
    low, high = effect.interval
    return low <= truth <= high <= low + width


@pytest.fixture
def lines(rng):
    a, b, noise = rng.normal(size=(3, 900))
    x = 1.0 * (rng.random(900) < expit(a - 0.5 * b))
    return pd.DataFrame({"a": a, "b": b, "x": x, "y": 2 * x + a + b + noise})


@pytest.mark.parametrize("level", [0.8, 0.95])
def test_where_a_line_is_right_the_effect_is_least_squares(level, lines):
    fit, effect = smf.ols("y ~ x + a + b", lines).fit(cov_type="HC2"), effect_of(lines, level=level)
    np.testing.assert_allclose(effect.interval, fit.conf_int(1 - level).loc["x"], atol=0.01)
    assert effect.standard_error == pytest.approx(fit.bse["x"], rel=0.03)
    assert (effect.contrast, effect.rows) == ((0, 1), 900) and effect.overlap > 0.99
    assert str(effect).startswith("Effect of x = 1 against 0 on y, among all 900 rows: ")
    assert effect == effect_of(lines, level=level)


@pytest.mark.parametrize("cause", ["yes/no", "dose"])
@pytest.mark.parametrize("shape", ["product", "steps"])
def test_confounders_that_interact_bias_no_effect(shape, cause, rng):
    a, b, c, noise, other = rng.normal(size=(5, 4000))
    risk = (a > 0) * b if shape == "product" else 1.5 * ((a > 0) & (b < 0.5) & (c > -0.5))
    x = risk + other if cause == "dose" else rng.random(4000) < expit(1.5 * risk - 0.5)
    data = pd.DataFrame({"a": a, "b": b, "c": c, "x": x, "y": x + 2 * risk + noise})
    assert smf.ols("y ~ I(1.0 * x) + a + b + c", data).fit().params.iloc[1] > 1.25
    assert effect_of(data).estimate == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(("among", "truth"), [("all", 2), ("treated", 2.6), ("untreated", 1.6)])
def test_an_effect_is_among_those_asked_for(among, truth, rng):
    old = rng.random(4000) < 0.5
    x = rng.random(4000) < np.where(old, 0.6, 0.15)
    data = pd.DataFrame({"old": old, "x": x, "y": x * (1 + 2 * old) + old + rng.normal(size=4000)})
    members = {"all": old, "treated": old[x], "untreated": old[~x]}[among]
    assert 1 + 2 * members.mean() == pytest.approx(truth, abs=0.06)
    assert covers(effect_of(data, among=among), 1 + 2 * members.mean(), 0.25)


def test_poor_overlap_widens_the_interval_and_names_what_can_be_asked(rng):
    wealth = rng.exponential(size=6000)
    x = (wealth < 0.3) & (rng.random(6000) < 0.3)
    data = pd.DataFrame(
        {"wealth": wealth, "x": x, "y": x * (2 - wealth) + wealth + rng.normal(size=6000)}
    )
    everyone, treated = effect_of(data), effect_of(data, among="treated")
    assert covers(everyone, 1, np.inf) and everyone.overlap < 0.5
    assert "extrapolation" in str(everyone) and "among='treated'" in str(everyone)
    assert covers(treated, 2 - wealth[x].mean(), 0.3) and "overlap" not in str(treated)


def test_a_cause_that_the_covariates_determine_has_no_interval(rng):
    site = rng.choice(list("pqr"), 300)
    effect = effect_of(pd.DataFrame({"site": site, "x": site == "p", "y": rng.normal(size=300)}))
    assert effect.interval == (-np.inf, np.inf) and effect.overlap == 0


@pytest.fixture
def smokers(rng):
    x = rng.choice(["never", "former", "current"], 1200)
    y = -8 * (x == "current") - 2 * (x == "former") + rng.normal(size=1200)
    return pd.DataFrame({"x": x, "y": y})


def test_each_level_is_compared_with_a_control_that_is_named(smokers):
    effect = effect_of(smokers)
    assert effect.contrast == ("current", "former") and "x = former against current" in str(effect)
    assert effect.table["estimate"].round().to_dict() == {"former": 6, "never": 8}
    assert [label.get_text() for label in effect.plot().get_yticklabels()] == ["former", "never"]
    assert covers(effect_of(smokers, contrast=(" Never", "current")), -8, 0.4)


@pytest.mark.parametrize("ordered", [False, True])
def test_a_categoricals_first_level_is_the_control(ordered, smokers):
    smokers["x"] = pd.Categorical(smokers["x"], ["unused", "never", "former", "current"], ordered)
    assert effect_of(smokers).table["estimate"].round().to_dict() == {"former": -2, "current": -8}


def test_a_yes_no_outcome_means_its_categoricals_second_level(lines):
    lines["y"] = np.where(lines["y"] > 1, "ill", "well")
    by_name, by_order = (
        effect_of(lines.astype({"y": kind})) for kind in (str, pd.CategoricalDtype(["well", "ill"]))
    )
    assert by_name.estimate == pytest.approx(-by_order.estimate) and by_order.estimate > 0.3
    assert "the chance of y = ill" in str(by_order)


def test_whole_numbers_go_level_by_level_only_if_far_from_a_line(rng):
    x, noise = rng.integers(1, 6, 1000), rng.normal(size=1000)
    crooked = effect_of(pd.DataFrame({"x": x, "y": np.array([0, 0, 5, -3, 2, 0])[x] + noise}))
    assert crooked.table["estimate"].round().to_dict() == {2: 5, 3: -3, 4: 2, 5: 0}
    straight = effect_of(pd.DataFrame({"x": x, "y": 2 * x + noise}))
    assert straight.contrast is None and covers(straight, 2, 0.15)


def test_a_dose_has_its_mean_slope_its_curve_and_its_contrasts(rng):
    x = rng.gamma(3, 1, 3000)
    data = pd.DataFrame({"x": x, "y": 4 * np.log1p(x) + rng.normal(size=3000)})
    effect = effect_of(data)
    assert covers(effect, np.mean(4 / (1 + x)), 0.15)
    curve = 4 * np.log((1 + effect.table.index) / (1 + np.median(x)))
    np.testing.assert_allclose(effect.table["estimate"], curve, atol=0.2)
    assert len(effect.plot().lines[0].get_xdata()) == len(curve) > 8
    assert covers(effect_of(data, contrast=(1, 5)), 4 * np.log(3), 0.4)
    assert effect_of(data, contrast=(1, 50)).interval == (-np.inf, np.inf)


def test_a_contrast_of_doses_covers_a_bend_that_is_too_faint_to_pay_its_charge(rng):
    graph, covered = nx.DiGraph([("x", "y")]), 0
    for x, noise in rng.normal(size=(40, 2, 300)):
        data = pd.DataFrame({"x": x, "y": x + 0.1 * x**2 + noise})
        covered += covers(estimate_effect(graph, data, "x", "y", contrast=(0, 1)), 1.1, 0.5)
    assert covered >= 33


@pytest.mark.parametrize("role", [{}, {"environment": "site"}], ids=["concept", "environment"])
def test_sites_that_respond_are_kept_and_can_be_shown_apart(role, rng):
    site, x = rng.integers(3, size=1500), rng.random(1500) < 0.4
    data = pd.DataFrame(
        {"site": site, "x": x, "y": np.array([0, 0, 6])[site] * x + rng.normal(size=1500)}
    )
    assert covers(effect_of(data, role), 2, 0.5)
    assert effect_of(data, role, by="site").table["estimate"].round().to_dict() == {
        0: 0,
        1: 0,
        2: 6,
    }


def test_a_number_makes_subgroups_at_its_quartiles(lines):
    table = effect_of(
        lines.assign(y=lines["y"] + 3 * lines["x"] * (lines["b"] > lines["b"].median())), by="b"
    ).table
    assert table["estimate"].round().tolist() == [2, 2, 5, 5] and table.index[0].startswith(
        "up to -0."
    )


def test_weights_give_the_effect_in_the_population(lines, rng):
    lines["w"] = rng.choice([0, 1, 9], 900)
    lines["y"] += 3 * lines["x"] * (lines["w"] == 9)
    effect = effect_of(lines, weights="w")
    assert covers(effect, 2 + 2.7, 0.7) and effect.rows == (lines["w"] > 0).sum()
    assert effect.adjusted_for == ("a", "b") and "weighted by w" in str(effect)


@pytest.fixture
def paths(rng):
    u, x, early, late, y, after = rng.normal(size=(6, 3000))
    x += u
    early += x
    late += early + x
    y += x + early + late + u
    data = pd.DataFrame(
        {"u": u, "x": x, "early": early, "late": late, "y": y, "after": after + x + y}
    )
    edges = "u x, u y, x early, x late, early late, x y, early y, late y, x after, y after"
    return data, nx.DiGraph(edge.split() for edge in edges.split(","))


@pytest.mark.parametrize(
    ("holding", "truth"), [((), 4), ("late", 2), (["early"], 2), (["early", "late"], 1)]
)
def test_holding_mediators_leaves_the_other_paths(holding, truth, paths):
    data, graph = paths
    for effect in (
        effect_of(data, holding=holding),
        estimate_effect(graph, data, "x", "y", holding=holding),
    ):
        assert effect.estimate == pytest.approx(truth, abs=3 * effect.standard_error)
        assert effect.adjusted_for == ("u",) and effect.standard_error < 0.06


def test_a_graph_is_used_as_given_in_any_form(paths):
    data, graph = paths
    result = learnt(data, priori_knowledge=Knowledge(tiers=[[name] for name in data])).result
    forms = (
        graph,
        nx.to_pandas_edgelist(graph, "cause", "effect"),
        result,
        result.edges,
        result.to_networkx(),
    )
    assert len({estimate_effect(form, data, "x", "y") for form in forms}) == 1
    graph.remove_edge("u", "y")
    assert estimate_effect(graph, data, "x", "y").estimate > 4.3


def test_a_node_that_the_data_lacks_is_a_hidden_cause(paths):
    data, graph = paths
    effect = estimate_effect(graph, data.drop(columns="u"), "x", "y")
    assert effect.interval == (-np.inf, np.inf) and "'u'" in effect.notes[0]
    graph.add_edges_from([("h1", "x"), ("h1", "m"), ("h2", "m"), ("h2", "y")])
    assert estimate_effect(graph, data.assign(m=data["after"]), "x", "y").adjusted_for == ("u",)


def test_only_knowledge_or_a_given_graph_makes_an_effect_zero(paths, rng):
    data, graph = paths
    for told in graph, NotearsRIT(priori_knowledge=Knowledge(sinks=["y"])):
        effect = estimate_effect(told, data, "y", "x")
        assert (effect.estimate, *effect.interval) == (0, 0, 0) and "no path" in effect.notes[0]
    y, noise = rng.uniform(-1, 1, (2, 1500))
    effect = estimate_effect(NotearsRIT(), pd.DataFrame({"x": y + noise, "y": y}), "x", "y")
    assert effect.estimate == pytest.approx(0.5, abs=0.05) and effect.interval[0] == 0
    assert "leans the other way" in effect.notes[0]


def test_what_may_be_weak_mediators_reaches_the_interval_unless_it_comes_first(rng):
    x = rng.random(1500) < 0.5
    steps = pd.DataFrame(0.1 * x[:, None] + rng.normal(size=(1500, 10))).add_prefix("m")
    data = steps.assign(x=x, y=steps.sum(axis=1) + rng.normal(size=1500))
    unsure = estimate_effect(NotearsRIT(priori_knowledge=Knowledge(sinks=["y"])), data, "x", "y")
    assert covers(unsure, 1, 2) and covers(unsure, 0, 2) and "mediators" in str(unsure)
    assert covers(effect_of(data), 0, 0.25)
    told = Knowledge([("x", "y")], tiers=[["x"], ..., ["y"]])
    assert covers(
        estimate_effect(learnt(data, priori_knowledge=told).result, data, "x", "y"), 1, 0.8
    )


def test_weak_mediators_with_no_edge_and_with_a_reversed_one_are_doubted_together():
    covered = 0
    for rng in map(np.random.default_rng, range(20)):
        x = rng.random(1000) < 0.5
        steps = pd.DataFrame(0.15 * x[:, None] + rng.normal(size=(1000, 6))).add_prefix("m")
        data = steps.assign(x=x, y=steps.sum(axis=1) + rng.normal(size=1000) / 2)
        learner = NotearsRIT(priori_knowledge=Knowledge(sinks=["y"]))
        covered += covers(estimate_effect(learner, data, "x", "y"), 0.9, 2)
    assert covered >= 18


def test_a_graphs_lags_are_not_ignored_where_the_rows_have_no_time(lines):
    graph = pd.DataFrame({"cause": ["x", "a"], "effect": ["y", "y"], "lag": [0, 1]})
    with pytest.raises(ValueError, match="rows in time"):
        estimate_effect(graph, lines, "x", "y")


def test_sensitivity_is_the_robustness_value_beside_the_strongest_covariate(lines):
    fit, found = smf.ols("y ~ x + a + b", lines).fit(), effect_of(lines).sensitivity
    f = fit.tvalues["x"] / np.sqrt(fit.df_resid)
    assert found.needed == pytest.approx((np.sqrt(f**4 + 4 * f**2) - f**2) / 2, abs=0.01)
    # Left out, the strongest covariate biases the estimate as much as its strength says.
    short, bias = smf.ols("y ~ x + b", lines).fit(), found.strongest / np.sqrt(1 - found.strongest)
    assert found.concept == "a" and f"{found.needed:.1%}" in str(found)
    assert bias * short.bse["x"] * np.sqrt(short.df_resid) == pytest.approx(
        short.params["x"] - fit.params["x"], rel=0.02
    )


def test_no_events_among_a_few_treated_does_not_exclude_no_effect(rng):
    x = rng.permutation(800) < 18
    assert covers(effect_of(pd.DataFrame({"x": x, "y": (rng.random(800) < 0.08) & ~x})), 0, 0.25)
    low, high = effect_of(pd.DataFrame({"x": x, "y": x})).interval
    assert 0.7 < low < 0.9 and high == pytest.approx(1)


@pytest.mark.parametrize("events", [0, 3, 20])
def test_the_interval_of_one_share_is_wilsons(events):
    outcome, share = 1.0 * (np.arange(25) < events), events / 25
    estimate = with_skew(
        Estimate(share, np.sqrt(share * (1 - share) / 25)),
        np.full(25, 0.04),
        outcome,
        outcome - share,
    )
    np.testing.assert_allclose(
        estimate.ends(0.025), binomtest(events, 25).proportion_ci(method="wilson"), atol=1e-12
    )


@pytest.mark.parametrize("level", [0.5, 0.99])
@pytest.mark.parametrize("subjects", [5, 14, 15])
def test_few_subjects_give_students_interval_on_their_slopes(subjects, level, rng):
    who, x = np.divmod(np.arange(subjects * 40), 40)
    y = rng.normal(1, 0.5, subjects)[who] * x + rng.normal(size=len(x))
    slopes = pd.DataFrame(
        {"slope": [np.polyfit(range(40), own, 1)[0] for own in y.reshape(-1, 40)]}
    )
    effect = effect_of(pd.DataFrame({"who": who, "x": x, "y": y}), {"subject": "who"}, level=level)
    np.testing.assert_allclose(
        effect.interval, smf.ols("slope ~ 1", slopes).fit().conf_int(1 - level).iloc[0], atol=0.02
    )


def panel(rng, units, waves, starts):
    who, when = np.divmod(np.arange(units * waves), waves)
    x = when >= rng.choice(starts, units)[who]
    noise = lfilter([1], [1, -0.5], rng.normal(size=(units, waves))).ravel()
    y = 1.5 * x + 3 * rng.normal(size=units)[who] + 2 * rng.normal(size=waves)[when] + noise
    return pd.DataFrame({"who": who, "when": when, "x": 1.0 * x, "y": y})


@pytest.mark.parametrize("lags", [0, "auto"])
@pytest.mark.parametrize(
    ("units", "waves", "starts"),
    [(150, 2, [1, 9]), (50, 12, [6, 99]), (70, 9, range(2, 12))],
    ids=["two periods", "one start", "staggered"],
)
def test_a_treatment_that_starts_once_has_two_way_fixed_effects(units, waves, starts, lags, rng):
    data = panel(rng, units, waves, starts).sample(frac=0.95, random_state=0)
    fit = smf.ols("y ~ x + C(who) + C(when)", data).fit(
        cov_type="cluster", cov_kwds={"groups": data["who"]}, use_correction=False
    )
    effect = effect_of(data, PANEL | {"lags": lags})
    assert effect.estimate == pytest.approx(fit.params["x"], abs=0.2 * fit.bse["x"])
    assert 0.65 < effect.standard_error / fit.bse["x"] < 1.15 and effect.overlap == 1


def test_an_effect_that_grows_after_a_staggered_start_is_not_biased(rng):
    data = panel(rng, 120, 12, [3, 6, 9, 99])
    data["y"] += data.groupby("who")["x"].cumsum()
    on_treated = 1.5 + data.groupby("who")["x"].cumsum()[data["x"] > 0].mean()
    assert covers(effect_of(data, PANEL, among="treated"), on_treated, 1.6)
    assert covers(effect_of(data, PANEL, lag=1), 1.5 + 2, 1)


def test_within_subjects_an_effect_is_among_those_asked_for(rng):
    who = np.arange(3000) // 10
    old = (rng.random(300) < 0.5)[who]
    x = rng.random(3000) < np.where(old, 0.8, 0.2)
    data = pd.DataFrame({"who": who, "old": old, "x": x, "y": 3 * x * old + rng.normal(size=3000)})
    for among, rows in ("treated", x), ("untreated", ~x):
        assert covers(effect_of(data, {"subject": "who"}, among=among), 3 * old[rows].mean(), 0.7)


@pytest.mark.parametrize("changing", [20, 70, 400])
def test_a_treatment_that_few_subjects_change_is_not_taken_for_a_trait(changing, rng):
    who, when = np.divmod(np.arange(6000), 2)
    level = rng.normal(size=3000)[who]
    x = (level > 0) ^ ((who < changing) & (when == 1))
    data = pd.DataFrame(
        {"who": who, "when": when, "x": x, "y": 2 * level + x + rng.normal(size=6000) / 2}
    )
    effect = effect_of(data, PANEL)
    assert covers(effect, 1, np.inf) and ("Few subjects" in str(effect)) == (changing < 400)


def test_subjects_with_one_row_do_not_undo_the_others_levels(rng):
    assert covers(
        effect_of(panel(rng, 900, 2, [1, 9]).sample(frac=0.35, random_state=0), PANEL), 1.5, 1.2
    )


def test_a_straight_trait_is_not_split_into_levels_by_its_subjects_noise(rng):
    who = np.arange(1200) // 15
    x = rng.integers(6, size=80)[who]
    y = 0.3 * x + rng.normal(size=80)[who] + rng.normal(size=1200)
    assert (
        effect_of(pd.DataFrame({"who": who, "x": x, "y": y}), {"subject": "who"}).contrast is None
    )


def test_a_lag_counts_from_the_start_of_a_treatment_that_stays(rng):
    data = panel(rng, 200, 10, [3, 5, 99])
    data["y"] += data.groupby("who")["x"].cumsum()
    assert covers(effect_of(data, PANEL, lag=2), 1.5 + 3, 0.9)


def test_a_lag_gives_the_response_so_many_steps_later(rng):
    x = rng.normal(size=2000)
    data = pd.DataFrame(
        {"when": range(2000), "x": x, "y": lfilter([0, 2], [1, -0.5], x + rng.normal(size=2000))}
    )
    for lag, truth in enumerate([0, 2, 1]):
        assert covers(effect_of(data, {"time": "when"}, lag=lag), truth, 0.35)


def test_a_slow_column_has_its_effect_within_subjects_even_with_gaps(rng):
    who = np.arange(1200) // 4
    build = rng.normal(size=300)[who]
    x = 100 * build + rng.normal(size=1200)
    data = pd.DataFrame({"who": who, "x": x, "y": x - 150 * build + rng.normal(size=1200)})
    for table in data, datasets.with_gaps(data, 0.1).assign(who=who):
        effect = effect_of(table, {"subject": "who"})
        assert abs(effect.estimate - 1) < 3 * effect.standard_error < 0.12


def test_a_season_that_two_series_share_is_no_effect(rng):
    when = pd.date_range("2001", periods=240, freq="MS")
    x, y = 4.0 * (when.month.to_numpy() == 12) + rng.normal(size=(2, 240))
    assert covers(
        effect_of(pd.DataFrame({"when": when, "x": x, "y": y}), {"time": "when"}), 0, 0.45
    )


def test_a_code_for_a_gap_is_no_value_and_a_zero_or_a_price_is(lines, rng):
    coded = lines.assign(y=lines["y"].mask(rng.random(900) < 0.05, -999))
    with pytest.warns(DataWarning, match="read as gaps"):
        effect = effect_of(coded)
    assert covers(effect, 2, 0.35)
    assert effect.estimate == effect_of(coded.replace(-999, np.nan)).estimate
    paid = rng.random(900) < 0.2 + 0.3 * lines["x"]
    assert covers(effect_of(lines.assign(y=paid * rng.normal(100, 3, 900))), 30, 16)
    priced = effect_of(lines.assign(y=np.where(paid, 99, rng.integers(4, size=900))))
    assert covers(priced, 29, 16) and priced.rows == 900 and "99 lies apart" in str(priced)


@pytest.mark.filterwarnings("ignore::castle_rit.DataWarning")
@settings(max_examples=12)
@given(
    st.integers(0, 99),
    st.sampled_from([200, 2500]),
    st.sampled_from(["a", "x", "y"]),
    st.booleans(),
)
def test_the_order_of_the_rows_changes_no_slope_and_no_effect(seed, n, key, is_edited):
    rng = np.random.default_rng(seed)
    a, x, y = rng.normal(size=(3, n)).cumsum(axis=0)
    data = pd.DataFrame({"a": a, "x": x, "y": y + np.abs(a)}).round(seed % 3)
    moved = data.sort_values(key)
    moved = pd.concat([moved[n // 50 :], moved[: n // 50]]) if is_edited else moved
    graph = nx.DiGraph([("a", "x"), ("a", "y"), ("x", "y")])
    one, other = (
        learnt(t, priori_knowledge=Knowledge(required=graph.edges)).result for t in (data, moved)
    )
    assert one.rows_used == other.rows_used == n
    np.testing.assert_allclose(one.edges["coefficient"], other.edges["coefficient"], rtol=1e-3)
    one, other = (estimate_effect(graph, t, "x", "y") for t in (data, moved))
    assert one.estimate == pytest.approx(other.estimate, rel=1e-6) and other.rows == n


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"effect": "region"}, "must be one number or have two levels"),
        ({"effect": "age"}, "both 'age'"),
        ({"cause": "region", "contrast": ("north", "east")}, "'east', which is no level"),
        ({"contrast": ("low", "high")}, "two numbers"),
        ({"contrast": (30, 30)}, "two different values"),
        ({"among": "treated"}, "needs a cause with levels"),
        ({"among": "everyone"}, "among must be one of"),
        ({"by": "regoin"}, "Did you mean 'region'"),
        ({"holding": ["income"]}, "is the cause or the effect"),
        ({"lag": 1}, "time="),
        ({"lag": 1, "holding": "owner"}, "within one time"),
        (
            {"learner": nx.path_graph(["age", "income", "owner"], nx.DiGraph), "by": "owner"},
            "follows from",
        ),
        (
            {
                "learner": NotearsRIT(priori_knowledge=Knowledge(sinks=["owner"])),
                "holding": "owner",
            },
            "follows the effect",
        ),
        ({"weights": "region"}, "'region'"),
        ({"learner": nx.DiGraph([("age", "income"), ("income", "age")])}, "has a cycle"),
        ({"learner": nx.DiGraph([("age", "owner")])}, "no node 'income'"),
    ],
)
def test_a_question_that_cannot_be_asked_is_named(question, message, survey):
    with pytest.raises(ValueError, match=message):
        estimate_effect(
            **{"learner": NotearsRIT(), "cause": "age", "effect": "income"} | question, data=survey
        )


def trial(rng, n=2000, binary=False):
    weak = rng.uniform(-1.7, 1.7, (n, 12))
    dose, middle, outcome, after = rng.uniform(-1.7, 1.7, (4, n))
    dose = dose + 0.07 * weak.sum(axis=1) > 0 if binary else dose + 0.07 * weak.sum(axis=1)
    middle += dose
    outcome += 0.5 * middle + 0.5 * dose + 0.4 * weak.sum(axis=1)
    return (
        pd.DataFrame(weak)
        .add_prefix("w")
        .assign(dose=dose, middle=middle, outcome=outcome, after=after + dose + outcome)
    )


@pytest.mark.parametrize("form", ["plain", "yes/no cause", "gaps"])
def test_an_effect_takes_in_weak_confounders_and_leaves_out_mediators_and_colliders(form, rng):
    data = trial(rng, binary=form == "yes/no cause")
    learner = NotearsRIT(priori_knowledge=Knowledge(tiers=[list(data)[:12], ...]))
    effect = estimate_effect(
        learner, datasets.with_gaps(data, 0.1 * (form == "gaps")), "dose", "outcome"
    )
    assert not {"middle", "after"} & set(effect.adjusted_for) and len(effect.adjusted_for) >= 11
    assert effect.interval[0] < 1 < effect.interval[1] < effect.interval[0] + 0.4
    assert learner.result is None and pickle.loads(pickle.dumps(effect)) == effect


def test_an_effect_on_a_yes_no_outcome_is_a_change_in_its_chance(rng):
    age = rng.uniform(-2, 2, 5000)
    drug = rng.random(5000) < 1 / (1 + np.exp(-age))
    chances = 1 / (1 + np.exp(1 - age + 1.5 * np.array([[0], [1]])))
    died = np.where(rng.random(5000) < np.where(drug, chances[1], chances[0]), "yes", "no")
    learner = NotearsRIT(priori_knowledge=Knowledge(tiers=[["age"], ["drug"], ...]))
    effect = estimate_effect(
        learner, pd.DataFrame({"age": age, "drug": drug, "died": died}), "drug", "died"
    )
    assert effect.interval[0] < np.mean(chances[1] - chances[0]) < effect.interval[1] < -0.15


def test_doubtful_directions_widen_the_interval_and_are_named(rng):
    chain = pd.DataFrame(
        rng.normal(size=(2000, 3)).cumsum(axis=1) * [3, 1, 0.5], columns=list("xmy")
    )
    effect = estimate_effect(NotearsRIT(), chain, "x", "y")
    assert effect.interval[0] <= 0 and effect.interval[1] > 1 / 6
    assert "Settle" in effect.notes[-1] and "'m'" in effect.notes[-1]
    told = estimate_effect(NotearsRIT(priori_knowledge=Knowledge(exogenous=["x"])), chain, "x", "y")
    assert told.interval[0] > 0.1 and not told.notes


def test_a_hidden_cause_blocks_an_effect(rng):
    a, b, c, d, hidden = rng.uniform(-1, 1, (5, 3000))
    data = pd.DataFrame({"a": a, "b": b + a + 1.2 * hidden, "c": c, "d": d + c - 1.2 * hidden})
    effect = estimate_effect(NotearsRIT(), data, "b", "d")
    assert effect.interval == (-np.inf, np.inf) and any(
        "hidden common cause" in note for note in effect.notes
    )


def test_an_effect_between_subjects_has_their_error_and_not_the_rows(rng):
    who = np.arange(1200) // 20
    arm, levels = (np.arange(60) % 2 == 0)[who], rng.normal(size=30).repeat(2)
    data = pd.DataFrame(
        {"who": who, "arm": arm, "pain": levels[who] - 2 * arm + rng.normal(size=1200)}
    )
    learner = NotearsRIT(subject="who", priori_knowledge=Knowledge(exogenous=["arm"]))
    low, high = estimate_effect(learner, data, "arm", "pain").interval
    assert low < -2 < high and high - low == pytest.approx(3.92 * np.sqrt(4 * 1.05 / 60), rel=0.25)


def test_gaps_in_a_categorical_confounder_bias_no_effect(rng):
    group = rng.integers(4, size=1000)
    push = np.array([0, 3, -2, 1])[group]
    x = push + rng.normal(size=1000)
    labels = np.where(rng.random(1000) < 0.2, None, np.array(list("abcd"))[group])
    data = pd.DataFrame({"group": labels, "x": x, "y": x + 2 * push + rng.normal(size=1000)})
    assert effect_of(data).estimate == pytest.approx(1, abs=0.12)


def test_an_outcome_that_is_missing_by_its_mediator_biases_no_effect(rng):
    x, m, y = rng.normal(size=(3, 1500)).cumsum(axis=0)
    y[(m > 0.5) & (rng.random(1500) < 0.7)] = np.nan
    assert effect_of(pd.DataFrame({"x": x, "m": m, "y": y})).estimate == pytest.approx(1, abs=0.12)


def test_a_curved_effect_within_subjects_is_its_mean_slope(rng):
    x = rng.normal(3, 1, 800)
    data = pd.DataFrame({"who": np.arange(800) // 8, "x": x, "y": x**2 + rng.normal(size=800)})
    assert effect_of(data, {"subject": "who"}).estimate == pytest.approx(6, abs=0.4)


def test_ten_subjects_are_ten_and_not_their_rows(rng):
    who = np.arange(400) // 40
    y = np.linspace(-1.5, 1.5, 10)[who] + rng.normal(size=400)
    low, high = effect_of(
        pd.DataFrame({"who": who, "x": who % 2, "y": y}), {"subject": "who"}
    ).interval
    assert high - low > 2


def test_two_columns_that_are_never_seen_together_have_no_effect_and_no_picture(rng):
    data = pd.DataFrame(rng.normal(size=(200, 3)).cumsum(axis=1), columns=list("xmy"))
    data.loc[:99, "x"] = data.loc[100:, "y"] = np.nan
    with pytest.raises(ValueError, match="Only 0 rows have both"):
        effect_of(data)
    with pytest.raises(ValueError, match="no row has both"):
        learnt(data).result.plot_edge("x", "y")


@pytest.mark.parametrize("chance", [1.0, 0.5, 0.1])
def test_a_reading_misses_on_each_side_with_the_chance_of_one_tail(chance):
    low, high = Reading([Estimate(3.0, 2.0)], chance).ends(0.95)[0]
    missed = chance * norm(3, 2).cdf(low), chance * norm(3, 2).sf(high)
    np.testing.assert_allclose(missed, 0.025)
    assert Reading([Estimate(3.0, 2.0)], chance / 100).ends(0.95).tolist() == [[3.0, 3.0]]


def test_the_median_dose_against_itself_is_exactly_zero(rng):
    a, b, noise = rng.lognormal(size=(3, 400))
    data = pd.DataFrame({"a": a, "x": a + 0.1 * b, "y": a + b + noise})
    row = effect_of(data).table.query("estimate == 0").iloc[0]
    assert row["overlap"] < 1 and row[["low", "high", "standard_error"]].tolist() == [0, 0, 0]


def test_a_curve_with_gaps_is_at_recorded_doses(rng):
    x, noise = rng.normal(size=(2, 400))
    data = pd.DataFrame({"x": np.where(rng.random(400) < 0.3, np.nan, x), "y": 2 * x + noise / 20})
    table, seen = effect_of(data).table, data["x"].dropna()
    doses, median = table.index.to_numpy(), seen.quantile(0.5, "nearest")
    assert abs(doses[:, None] - seen.to_numpy()).min(axis=1).max() < 1e-9
    np.testing.assert_allclose(table["estimate"], 2 * (doses - median), atol=0.02)


@pytest.mark.parametrize(
    ("days", "labels"),
    [
        (2, ["2020-01-01", "2020-01-02"]),
        (
            20,
            [
                "up to 2020-01-05",
                "2020-01-05 to 2020-01-10",
                "2020-01-10 to 2020-01-15",
                "after 2020-01-15",
            ],
        ),
    ],
)
def test_subgroups_of_dates_are_named_by_dates(days, labels, lines, rng):
    day = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.permutation(900) % days, "D")
    effect = estimate_effect(nx.DiGraph([("x", "y")]), lines.assign(day=day), "x", "y", by="day")
    assert effect.table.index.tolist() == labels


def test_large_effects_print_in_full(lines):
    effect = effect_of(lines.assign(y=1e5 * lines["y"]))
    assert f": {effect.estimate:,.0f} (" in str(effect) and "e+" not in str(effect)


def test_a_misspelt_node_is_named(lines):
    graph = nx.DiGraph([("A", "x"), ("A", "y"), ("x", "y")])
    with pytest.warns(UserWarning, match="no column 'A'.* Did you mean 'a'"):
        estimate_effect(graph, lines, "x", "y")


@pytest.mark.filterwarnings("ignore:Identifiers")
@pytest.mark.parametrize(
    ("question", "error", "message"),
    [
        ({"weights": np.ones(900)}, TypeError, "weights takes the name of one column"),
        ({"by": ["a", "b"]}, TypeError, "by takes the name of one column"),
        ({"environment": "x"}, ValueError, "'x' is given as environment="),
        ({"time": "t", "by": "t"}, ValueError, "'t' is given as time="),
    ],
)
def test_a_column_in_the_wrong_role_is_refused_with_the_cure(question, error, message, lines):
    with pytest.raises(error, match=message):
        estimate_effect(NotearsRIT(), lines.assign(t=range(900)), "x", "y", **question)
