"""Pairs, drivers, effects, and what a result keeps."""

import json
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from graphs import learnt
from scipy.stats import linregress, norm

from castle_rit import Knowledge, NotearsRIT, datasets, estimate_effect
from castle_rit.analysis.estimation import Estimate
from castle_rit.analysis.readings import Reading


def test_a_pair_that_is_joined_has_its_edges_slope_and_a_true_interval(diamond):
    result, line = (
        learnt(diamond.assign(b=1000 * diamond["b"])).result,
        linregress(diamond["a"], diamond["b"]),
    )
    pair = result.pair("b", "a")
    assert (pair.cause, pair.effect, pair.separated_by) == ("a", "b", None) and pair.backward > 0.95
    assert pair.forward + pair.backward + pair.no_edge == pytest.approx(1)
    np.testing.assert_allclose(
        pair.interval, 1000 * (line.slope + np.array([-1.96, 1.96]) * line.stderr), rtol=0.002
    )


def test_a_pair_that_is_apart_says_what_separates_it(diamond, rng):
    result = learnt(diamond.assign(e=rng.normal(size=800))).result
    assert [result.pair(*ends).separated_by for ends in ("bc", "ad", "ae")] == [
        ("a",),
        ("b", "c"),
        (),
    ]
    pair = result.pair("a", "d")
    assert (
        pair.no_edge > 0.9
        and pair.interval[0] < 0 < pair.interval[1]
        and "Separated by 'b', 'c'" in str(pair)
    )
    with pytest.raises(ValueError, match="two different"):
        result.pair("a", "a")


def test_an_edge_just_under_the_penalty_is_told_from_an_absent_one(rng):
    x, y, z = np.linalg.qr(rng.normal(size=(1000, 3)))[0].T
    result = learnt(pd.DataFrame({"x": x, "y": y + 0.092 * x, "z": z})).result
    faint, absent = (1 - result.pair("x", other).no_edge for other in "yz")
    assert result.edges.empty and faint > 4 * absent


def test_drivers_have_their_total_effects_and_paths(diamond, rng):
    drivers = learnt(diamond.assign(after=diamond["d"] + rng.uniform(-1, 1, 800))).result.drivers(
        "d"
    )
    assert drivers["cause"].tolist() == ["c", "b", "a"] and drivers["direct"].tolist() == [
        True,
        True,
        False,
    ]
    np.testing.assert_allclose(
        drivers["total_effect"], [1.5, 0.8, 1.2 * 0.8 - 0.9 * 1.5], atol=0.12
    )
    assert (
        set(drivers["paths"][2]) == {("a", "b", "d"), ("a", "c", "d")}
        and drivers["probability"].min() > 0.95
    )


def test_a_total_effect_follows_the_curves_row_by_row(rng):
    x, one, other = rng.uniform(-1, 1, (3, 3000))
    middle = 2 * x**2 + 2 * x + one / 2
    data = pd.DataFrame({"x": x, "middle": middle, "y": middle**2 / 2 + other})
    drivers = learnt(data).result.drivers("y").set_index("cause")
    # The product of the two mean slopes would be 1.33.
    assert drivers.loc["x", "total_effect"] == pytest.approx(
        np.mean(middle * (4 * x + 2)), rel=0.12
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
    learner = NotearsRIT()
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


def test_an_effect_needs_one_number_or_two_levels(survey):
    with pytest.raises(ValueError, match="'region' is constant or has more"):
        estimate_effect(NotearsRIT(), survey, "region", "income")


def test_a_stored_result_and_its_page_hold_no_rows(rng, tmp_path):
    sizes = []
    for n in 300, 6000:
        result = learnt(datasets.simulate_lawn(n)[0]).result
        result.to_html(tmp_path / "page.html")
        sizes.append([len(pickle.dumps(result)), (tmp_path / "page.html").stat().st_size])
    np.testing.assert_allclose(*sizes, rtol=0.02)
    assert all(view.counts.dtype.kind == "u" for view in result.views.values())


def test_the_page_is_whole_in_itself_and_names_stay_text(diamond, tmp_path):
    names = ["</script><b>", "$x$ /*data*/", "R&D", "<!--"]
    learnt(diamond.set_axis(names, axis=1), edge_penalty=1.5).result.to_html(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert page.count("</script>") == 2 and "<b>" not in page and "<!--" not in page
    assert not re.search("https?:|innerHTML", page)
    data = json.loads(re.search('application/json">(.*?)</script>', page)[1])
    tables = {table["title"]: table["rows"] for table in data["tables"]}
    assert [node["name"] for node in data["graph"]["nodes"]] == names
    assert len(data["graph"]["arrows"]) == len(tables["Edges"]) == 4
    assert ["edge_penalty", "1.5"] in tables["Settings"]


def effect_of(data, **keywords):
    tiers = [[name] for name in data if name != "who"]
    learner = NotearsRIT(priori_knowledge=Knowledge(tiers=tiers), **keywords)
    return estimate_effect(learner, data, "x", "y")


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
    assert effect_of(data, subject="who").estimate == pytest.approx(6, abs=0.4)


def test_ten_subjects_are_ten_and_not_their_rows(rng):
    who = np.arange(400) // 40
    y = np.linspace(-1.5, 1.5, 10)[who] + rng.normal(size=400)
    low, high = effect_of(pd.DataFrame({"who": who, "x": who % 2, "y": y}), subject="who").interval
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
    low, high = Reading(Estimate(3.0, 2.0), chance=chance).ends(0.95)
    missed = chance * norm(3, 2).cdf(low), chance * norm(3, 2).sf(high)
    np.testing.assert_allclose(missed, 0.025)
    assert Reading(Estimate(3.0, 2.0), chance=chance / 100).ends(0.95) == (3.0, 3.0)
