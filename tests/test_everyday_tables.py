"""Ordinary tables whose effects are no curve plus one noise. None may give a wrong graph."""

import numpy as np
import pandas as pd
import pytest
from graphs import arrows, learnt, skeleton, with_direction

TABLES = {}


def table(*edges):
    def keep(make):
        TABLES[make.__name__] = make, {tuple(edge.split(">")) for edge in edges}
        return make

    return keep


@table("arm>pain")
def three_arms_of_three_spreads(rng, n=1200):
    arm = rng.integers(3, size=n)
    return {"arm": np.array(list("pqr"))[arm], "pain": (1 + arm) * rng.laplace(size=n) - arm}


@table("dose>wait")
def a_treatment_that_scales_a_waiting_time(rng, n=3000):
    dose = rng.random(n) < 0.4
    return {"dose": dose, "wait": rng.exponential(1 + 1.5 * dose)}


@table("diet>gain", "size>gain")
def a_group_with_skewed_noise(rng, n=1500):
    diet, size = rng.random(n) < 0.4, rng.normal(size=n)
    noise = np.where(diet, rng.exponential(2, n), rng.normal(size=n))
    return {"diet": diet, "size": size, "gain": size + noise}


@table("species>length")
def groups_that_do_not_overlap(rng, n=600):
    species = rng.integers(3, size=n)
    return {"species": np.array(list("xyz"))[species], "length": 12 * species + rng.normal(size=n)}


@table("dose>level")
def a_detection_limit(rng, n=1300):
    dose = rng.normal(size=n)
    return {"dose": dose, "level": np.maximum(dose + rng.normal(size=n), -0.6)}


@table("size>rent")
def gaps_filled_with_zero(rng, n=1500):
    size = rng.normal(70, 15, n)
    return {"size": size, "rent": (10 * size + rng.normal(0, 120, n)) * (rng.random(n) > 0.1)}


@table("age>pressure", "pressure>risk")
def a_code_for_unknown(rng, n=1500):
    age, pressure, risk = rng.uniform(-1, 1, (3, n)).cumsum(axis=0)
    return {"age": age, "pressure": np.where(rng.random(n) < 0.05, 9999, pressure), "risk": risk}


@table("traffic>crashes")
def small_counts(rng, n=1500):
    traffic = rng.normal(size=n)
    return {"traffic": traffic, "crashes": rng.poisson(np.exp(0.5 + 0.4 * traffic))}


@table("wait>stars", "taste>stars")
def a_rating(rng, n=1500):
    wait, taste = rng.normal(size=(2, n))
    stars = np.digitize(taste - 0.7 * wait + rng.normal(size=n), [-2, -1, 0, 1.2]) + 1
    return {"wait": wait, "taste": taste, "stars": stars}


@table("wind>outages")
def extremes_that_are_the_effect(rng, n=3000):
    wind = rng.weibull(2, n) * 10 + (rng.random(n) < 0.015) * rng.uniform(50, 90, n)
    return {"wind": wind, "outages": 5 * np.maximum(wind - 45, 0) + rng.normal(5, 2, n)}


@table("a>b", "b>c")
def extremes_that_are_typing_errors(rng, n=1000):
    values = 5 + rng.uniform(-1, 1, (3, n)).cumsum(axis=0)
    return dict(zip("abc", values * np.where(rng.random((3, n)) < 0.006, 100, 1)))


@table("store>sales", "store>staff")
def a_hundred_and_twenty_levels(rng, n=6000):
    store, size = rng.integers(120, size=n), rng.normal(size=120)
    noise = rng.uniform(-1, 1, (2, n))
    return {
        "store": [f"n{k}" for k in store],
        "sales": size[store] + noise[0],
        "staff": size[store] + noise[1],
    }


@table("price>bill", "count>bill", "price>returns")
def a_rounded_product(rng, n=900):
    price, count = rng.gamma(8, 3, n).round(2), rng.gamma(20, 2, n).round(1)
    returns = price / 8 + rng.uniform(-1, 1, n)
    return {"price": price, "count": count, "bill": (price * count).round(2), "returns": returns}


@table("slope>km", "km>miles", "km>fuel")
def one_quantity_twice(rng, n=800):
    slope, km, fuel = 50 + 10 * rng.uniform(-1, 1, (3, n)).cumsum(axis=0)
    return {"slope": slope, "km": km.round(2), "miles": (km / 1.609).round(2), "fuel": fuel}


@table(*(f"s{k}>s{k + 1}" for k in range(9)))
def a_steep_chain(rng, n=1500):
    columns = [rng.uniform(-1, 1, n)]
    for _ in range(9):
        columns.append(-12 * columns[-1] + rng.uniform(-1, 1, n))
    return {f"s{k}": column for k, column in enumerate(columns)}


@table("x>y", "treated>y")
def groups_that_two_numbers_just_separate(rng, n=1500):
    rng = np.random.default_rng(6)  # a logit on x and y once won here, by the luck of a few rows
    x, treated = rng.normal(size=n), rng.random(n) < 0.5
    return {"x": x, "treated": treated, "y": -3 * x - 2 * treated + rng.uniform(-1, 1, n)}


@table("exposed>ill")
def a_rare_outcome_in_a_long_table(rng, n=120_000):
    exposed = rng.random(n) < 0.1
    ill = rng.random(n) < np.where(exposed, 0.008, 0.002)
    return {"exposed": exposed, "ill": ill, "height": rng.normal(size=n)}


@pytest.mark.parametrize("name", TABLES)
def test_the_adjacencies_are_right_and_nothing_is_decided_backwards(name, rng):
    make, truth = TABLES[name]
    model = learnt(pd.DataFrame(make(rng)))
    assert skeleton(arrows(model.causal_matrix)) == skeleton(truth)
    assert with_direction(model, "decided") <= truth


def test_the_result_says_which_columns_are_computed_and_on_which_scale(rng):
    data = pd.DataFrame(a_rounded_product(rng))
    data["claims"] = np.exp(data["returns"] + rng.uniform(-1, 1, len(data)))
    columns = learnt(data).result.columns.set_index("column")
    assert columns.loc["bill", "detail"] == "computed from 'price', 'count': a product of powers"
    assert columns.loc["claims", "scale"].startswith("log")


def test_an_unrelated_column_changes_no_other_edge(diamond, rng):
    wild = rng.standard_cauchy(len(diamond)) ** 2
    alone, beside = (learnt(data).result.edges for data in (diamond, diamond.assign(wild=wild)))
    sizes = ["strength", "coefficient"]
    assert alone[["cause", "effect", "direction"]].equals(beside[["cause", "effect", "direction"]])
    np.testing.assert_allclose(alone[sizes], beside[sizes], rtol=1e-3)


@pytest.mark.parametrize("errors", [0, 8])
def test_weights_are_signed_slopes_whatever_a_few_rows_hold(errors, rng):
    x, treated = rng.uniform(-1, 1, 1500), rng.choice(["no", "yes"], 1500, p=[0.3, 0.7])
    y = -3 * x - 2 * (treated == "yes") + rng.normal(0, 0.7, 1500)
    x[:errors] = rng.uniform(1e3, 1e4, errors)
    model = learnt(pd.DataFrame({"x": x, "treated": treated, "y": y}))
    np.testing.assert_allclose(np.asarray(model.weight_causal_matrix)[:2, 2], [-3, -2], rtol=0.05)
    np.testing.assert_allclose(model.result.edges["coefficient"], [-3, -2], rtol=0.05)


def test_either_of_two_rare_events_is_not_their_sum():
    a, b = np.zeros((2, 2000), int)
    a[:250], b[249:400] = 1, 1
    data = pd.DataFrame({"a": a, "b": b, "either": a | b})
    data = data.sample(frac=1, random_state=0)
    assert "sum" not in learnt(data).result.columns["detail"].iloc[-1]
    assert (
        "sum" in learnt(data.assign(either=data["a"] + data["b"])).result.columns["detail"].iloc[-1]
    )
