"""`fit_model` and `check_graph`, against equations that are known."""

import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from graphs import DIAMOND, learnt
from scipy import stats
from scipy.special import expit
from sklearn.decomposition import PCA

from castle_rit import DataWarning, NotearsRIT, UndecidedWarning, check_graph, datasets, fit_model

pytestmark = pytest.mark.filterwarnings("ignore:Outside the range")
SHOP = [("city", "price"), ("price", "sold"), ("city", "sold"), ("sold", "restock")]
SHOP += [("price", "revenue"), ("sold", "revenue")]


def graph(*edges):
    return nx.DiGraph([tuple(edge.split(">")) if isinstance(edge, str) else edge for edge in edges])


@pytest.fixture(scope="module")
def shop():
    rng, n = np.random.default_rng(0), 3000
    city = rng.choice(["Oslo", "Rome", "Lima"], n)
    price = (3 + 0.5 * (city == "Oslo") + rng.uniform(-0.5, 0.5, n)).round(2)
    sold = (200 - 30 * price + 20 * (city == "Rome") + rng.normal(0, 8, n)).round().astype(int)
    columns = {"city": pd.Categorical(city), "price": price, "sold": sold, "revenue": price * sold}
    return pd.DataFrame(columns | {"restock": rng.random(n) < expit((sold - 110) / 10), "vat": 0.2})


@pytest.fixture(scope="module")
def model(shop):
    return fit_model(graph(*SHOP), shop)


def test_a_sample_is_like_the_data_in_its_own_units_and_labels(model, shop):
    drawn = model.sample(20_000)
    assert drawn.dtypes.equals(shop.dtypes) and (drawn["vat"] == 0.2).all()
    assert (drawn["price"] == drawn["price"].round(2)).all()
    for name in "price", "sold", "revenue":
        assert stats.ks_2samp(drawn[name], shop[name]).statistic < 0.04
    assert drawn["restock"].mean() == pytest.approx(shop["restock"].mean(), abs=0.02)
    np.testing.assert_allclose(drawn["revenue"], drawn["price"] * drawn["sold"])
    assert drawn.equals(model.sample(20_000)) and not drawn.equals(model.sample(20_000, seed=1))


def test_do_takes_a_value_an_array_and_a_function(model):
    usual = model.sample(5000)
    cheaper = model.sample(5000, {"price": lambda price: price - 0.2})
    assert (cheaper["sold"] - usual["sold"]).mean() == pytest.approx(6, abs=0.4)
    assert cheaper["city"].equals(usual["city"])
    prices = np.tile([2.8, 3.3], 2500)
    drawn = model.sample(5000, {"price": prices, "city": "rome"})
    assert (drawn["city"] == "Rome").all() and (drawn["price"] == prices).all()
    np.testing.assert_allclose(drawn.groupby("price")["sold"].mean(), [136, 121], atol=1)


def test_a_counterfactual_keeps_each_rows_noise_and_leaves_the_rest_alone(model, shop):
    rows = shop[100:600].assign(note="kept")
    before = rows.copy()
    other = model.counterfactual(rows, {"price": 3.0})
    assert abs(other["sold"] - (rows["sold"] - 30 * (3 - rows["price"]))).max() < 2
    assert other["sold"].dtype == int and rows.equals(before)
    assert other[["city", "note"]].equals(rows[["city", "note"]])
    np.testing.assert_allclose(other["revenue"], 3 * other["sold"])
    assert (other["restock"] >= rows["restock"])[other["sold"] > rows["sold"]].all()
    assert pd.DataFrame(model.counterfactual(rows, {"price": lambda price: price})).equals(rows)
    assert len(model.counterfactual(shop.iloc[7], {"city": "Lima"})) == 1


def test_an_effect_under_one_rounding_step_is_not_rounded_away(model, shop):
    other = model.counterfactual(shop, {"price": lambda price: price - 0.01})
    assert (other["sold"] - shop["sold"]).mean() == pytest.approx(0.3, abs=0.05)


def test_log_likelihood_is_the_true_one_in_the_datas_units(model, shop):
    logs = model.log_likelihood(shop)
    means = 200 - 30 * shop["price"] + 20 * (shop["city"] == "Rome")
    assert abs(logs["sold"] - stats.norm.logpdf(shop["sold"], means, 8)).mean() < 0.05
    assert logs["city"].mean() == pytest.approx(-np.log(3), abs=0.01)
    odd = model.log_likelihood(shop[:2].assign(city=["Bern", None]))
    assert odd["city"][0] == -np.inf and odd.loc[1, ["city", "price"]].isna().all()


def test_a_pickle_holds_no_rows_and_gives_the_same_answers(model, shop):
    longer = fit_model(graph(*SHOP), pd.DataFrame(model.sample(30_000)))
    stored = pickle.dumps(longer)
    assert len(stored) < min(2 * len(pickle.dumps(model)), 30_000 * 8 / 2)
    assert pickle.loads(stored).sample(50).equals(longer.sample(50))


def test_a_line_and_an_interaction_go_on_outside_the_range_and_say_so(rng):
    a, b, noise = rng.uniform(1, 2, (3, 2000))
    fitted = fit_model(graph("a>y", "b>y"), pd.DataFrame({"a": a, "b": b, "y": a * b**3 + noise}))
    with pytest.warns(DataWarning, match="Outside the range.*'a' .1.* to .* in 100%"):
        drawn = fitted.sample(2000, {"a": 4, "b": 1.8})
    assert drawn["y"].mean() == pytest.approx(4 * 1.8**3 + 1.5, rel=0.06)
    assert "extrapolated" in repr(drawn) and fitted.sample(10, {"a": 1.5}).notes == ()


def test_an_undecided_direction_is_named(rng):
    x, noise = rng.normal(size=(2, 500))
    fitted = fit_model(NotearsRIT(), pd.DataFrame({"x": x, "y": x + 3 * noise}))
    with pytest.warns(UndecidedWarning, match="did not settle: '. -> .'"):
        fitted.sample(10, {"x": 0})


def test_a_hidden_cause_keeps_its_association_and_is_named(rng):
    hidden, a, b = rng.normal(size=(3, 2000))
    data = pd.DataFrame({"a": hidden + a, "b": hidden + b})
    with pytest.warns(UserWarning, match="no column 'u'"):
        fitted = fit_model(graph("u>a", "u>b"), data)
    assert fitted.sample(5000).corr().loc["a", "b"] == pytest.approx(0.5, abs=0.05)
    with pytest.warns(DataWarning, match="hidden common cause of 'a and b'"):
        assert fitted.sample(5000, {"a": 2})["b"].mean() == pytest.approx(0, abs=0.1)


ERRORS = {
    "has a cycle": lambda m, t: fit_model(graph("price>sold", "sold>price"), t),
    "unknown concept, 'prise'.*'price'": lambda m, t: fit_model(graph("prise>sold"), t),
    "do names an unknown concept": lambda m, t: m.sample(5, {"prise": 1}),
    "target names an unknown concept": lambda m, t: m.root_causes(t, "sol"),
    "no column 'sold'": lambda m, t: m.counterfactual(t.drop(columns="sold"), {"price": 3}),
    "'Bern', which the data never had.*'Oslo'": lambda m, t: m.sample(5, {"city": "Bern"}),
    "3 values, for 5 rows": lambda m, t: m.sample(5, {"price": [1, 2, 3]}),
    "a gap": lambda m, t: m.sample(5, {"price": np.nan}),
    "must give 'price' finite numbers, not 'cheap'": lambda m, t: m.sample(5, {"price": "cheap"}),
    "one number or have two levels": lambda m, t: m.root_causes(t, "city"),
    "n must be": lambda m, t: m.sample(0),
    "the limit is": lambda m, t: m.sample(10**9),
    "need time=": lambda m, t: fit_model(
        pd.DataFrame([{"cause": "sold", "effect": "sold", "lag": 1}]), t
    ),
}


@pytest.mark.parametrize("message", ERRORS)
def test_a_bad_question_is_refused_with_its_cause(message, model, shop):
    with pytest.raises(ValueError, match=message):
        ERRORS[message](model, shop)


def test_a_product_of_typed_columns_is_the_one_that_is_computed(shop):
    typed = shop[["price", "sold", "revenue"]].round(2)
    assert {("price", "revenue"), ("sold", "revenue")} <= {
        *fit_model(NotearsRIT(), typed).graph.edges
    }


def test_gaps_are_no_obstacle(diamond):
    gappy = datasets.with_gaps(diamond, 0.25)
    fitted = fit_model(graph(*DIAMOND), gappy)
    np.testing.assert_allclose(fitted.sample(20_000).cov(), diamond.cov(), atol=0.1)
    other = fitted.counterfactual(gappy, {"b": 0.0})
    assert (other["b"] == 0).all() and other["d"].isna().equals(gappy["d"].isna())


def test_dates_words_in_order_and_vectors_come_back_as_they_were(rng):
    x, n = rng.normal(size=600), 600
    size = pd.cut(x + rng.normal(size=n), [-9, -1, 1, 9], labels=["S", "M", "L"])
    day = pd.Timestamp("2024-01-01", tz="UTC") + pd.to_timedelta((30 * x).round(), "D")
    data = pd.DataFrame(
        {"x": x, "size": size, "day": day + pd.to_timedelta(rng.integers(9, size=n), "D")}
    )
    data["v"] = list(np.column_stack([5 + x, -2 * x]) + rng.normal(0, 0.1, (n, 2)))
    data["tags"] = [
        ["a"] * int(one > 0) + ["b"] * int(other > 0.5) for one, other in zip(x, rng.random(n))
    ]
    drawn = fit_model(graph("x>size", "x>day", "x>v", "x>tags"), data).sample(500, {"x": 1.0})
    assert drawn["size"].dtype == size.dtype and drawn["size"].mode()[0] in ("M", "L")
    assert abs(drawn["day"].mean() - pd.Timestamp("2024-02-04", tz="UTC")).days < 2
    np.testing.assert_allclose(np.mean([*drawn["v"]], axis=0), [6, -2], atol=0.05)
    assert np.mean(["a" in tags for tags in drawn["tags"]]) > 0.95


@pytest.mark.parametrize("encoders", [None, {"text": PCA(2)}])
def test_a_compressed_concept_is_a_cause_but_cannot_be_set(encoders, rng):
    factors = rng.uniform(-1, 1, (800, 2))
    text = factors @ rng.normal(size=(2, 60)) + rng.normal(0, 0.1, (800, 60))
    data = pd.DataFrame({"text": list(text), "y": 3 * factors[:, 0] + rng.uniform(-1, 1, 800)})
    fitted = fit_model(NotearsRIT(encoders=encoders), data)
    assert fitted.log_likelihood(data[:200])["y"].mean() == pytest.approx(-np.log(2), abs=0.15)
    with pytest.warns(DataWarning, match="given as its components"):
        assert "text" not in fitted.sample(5)
    with pytest.raises(ValueError, match="it is compressed"):
        fitted.sample(5, {"text": text[0]})


@pytest.fixture
def weeks(rng):
    ads, sales = rng.uniform(-1, 1, (2, 1500))
    days = pd.date_range("2021-03-01", periods=1500)
    for t in range(1, 1500):
        sales[t] += 0.5 * sales[t - 1] + 2 * ads[t - 1]
    return pd.DataFrame(
        {
            "day": days,
            "ads": ads,
            "sales": sales,
            "calls": 3.0 * (days.day_of_week == 5) + rng.normal(size=1500),
        }
    )


def test_a_series_runs_forwards_with_its_season(weeks):
    fitted = fit_model(NotearsRIT(time="day"), weeks.sample(frac=1, random_state=0))
    pulse = fitted.sample(6, {"ads": [0.8, 0, 0, 0, 0, 0]}) - fitted.sample(6, {"ads": 0})
    np.testing.assert_allclose(pulse["sales"], [0, 1.6, 0.8, 0.4, 0.2, 0.1], atol=0.08)
    drawn = fitted.sample(700)
    assert drawn["day"].tolist() == weeks["day"][:700].tolist()
    assert drawn.groupby(drawn["day"].dt.day_of_week)["calls"].mean().idxmax() == 5
    rows = weeks[903:930]
    other = fitted.counterfactual(rows, {"ads": rows["ads"] + 0.1 * (np.arange(27) == 0)})
    np.testing.assert_allclose((other - rows)["sales"][:3], [0, 0.2, 0.1], atol=0.01)
    assert fitted.log_likelihood(rows)["calls"].mean() > -1.8
    assert fitted.log_likelihood(rows)["sales"].isna().tolist() == [True] + [False] * 26


def test_subjects_keep_their_levels_and_traits_and_confound_nothing(rng):
    who = np.arange(2000) // 10
    level, is_old = rng.normal(size=200)[who], (rng.random(200) < 0.5)[who]
    x = level + rng.normal(size=2000)
    y = 0.5 * x - 3 * level + 2 * is_old + rng.normal(size=2000)
    data = pd.DataFrame({"who": who, "old": is_old, "x": x, "y": y})
    fitted = fit_model(graph("x>y", "old>y"), data, subject="who")
    drawn = fitted.sample(20_000)
    more = fitted.sample(20_000, {"x": lambda x: x + 0.5})
    assert (more["y"] - drawn["y"]).mean() == pytest.approx(0.25, abs=0.04)
    assert (drawn.groupby("who")["old"].nunique() == 1).all() and drawn["who"].nunique() == 2000
    assert drawn["x"].corr(drawn["y"]) == pytest.approx(data["x"].corr(data["y"]), abs=0.06)
    assert fitted.log_likelihood(data)["y"].mean() > -1.5
    with pytest.warns(DataWarning, match="new subjects"):
        fitted.log_likelihood(data[:5].assign(who=-1))


def test_an_environment_can_be_set_like_a_concept(diamond):
    site = np.array(["usual", "dosed", "knocked"])[diamond.index % 3]
    b = np.where(site == "knocked", 0, diamond["b"] + 2 * (site == "dosed"))
    data = diamond.assign(site=site, b=b, d=diamond["d"] + 0.8 * (b - diamond["b"]))
    fitted = fit_model(graph(*DIAMOND), data, environment="site")
    usual, dosed, knocked = (fitted.sample(4000, {"site": name}) for name in site[:3])
    assert (dosed["d"] - usual["d"]).mean() == pytest.approx(1.6, abs=0.2)
    assert (knocked["b"] == 0).all()


def broken(diamond, rows, size=4.0):
    """b's own mechanism breaks, and d passes that on."""
    return diamond[:rows].assign(b=diamond["b"] + size, d=diamond["d"] + 0.8 * size)


@pytest.mark.parametrize(("rows", "size"), [(1, 4), (1, 400), (30, 2), (800, 0.3)])
def test_a_broken_mechanism_is_told_from_one_that_passes_it_on(rows, size, diamond):
    incident = broken(diamond, rows, size)
    causes = fit_model(graph(*DIAMOND), diamond).root_causes(incident, "d")
    assert causes["concept"][0] == "b" and list(causes) == ["concept", "score", "contribution"]
    change = incident["d"].mean() - diamond["d"].mean()
    assert causes["contribution"].sum() == pytest.approx(change)
    own = (incident["b"] - 1.2 * incident["a"]).mean()
    assert causes["contribution"][0] == pytest.approx(0.8 * own, rel=0.1, abs=0.05)


def test_a_target_lists_only_its_causes_and_has_a_picture(diamond):
    causes = fit_model(graph(*DIAMOND), diamond).root_causes(broken(diamond, 5), "c")
    assert sorted(causes["concept"]) == ["a", "c"] and "change of" in repr(causes)
    assert [label.get_text() for label in causes.plot().get_yticklabels()] == [*causes["concept"]]


def test_spikes_gaps_and_steady_columns_hide_no_fault(diamond, rng):
    spiky = rng.normal(size=800) + 40 * (np.arange(800) % 50 == 0)
    normal = diamond.assign(spiky=spiky, memory=rng.normal(500, 0.01, 800), errors=0)
    fitted = fit_model(graph(*DIAMOND), normal)
    incident = broken(normal, 10, 20).assign(memory=503.0, a=np.nan)
    assert fitted.root_causes(incident)["concept"][0] == "b"
    assert fitted.root_causes(normal[1:4].assign(errors=2))["concept"][0] == "errors"
    assert fitted.root_causes(normal[1:4].assign(memory=520.0))["concept"][0] == "memory"


def test_a_level_never_seen_is_blamed_before_what_follows_from_it(model, shop):
    incident = shop[:5].assign(city="Bern", price=shop["price"] + 2)
    assert model.root_causes(incident, "price")["concept"][0] == "city"


def test_a_chances_change_is_shared_out(model, shop):
    incident = model.sample(400, {"price": lambda price: price + 0.4})
    causes = model.root_causes(incident, "restock").set_index("concept")["contribution"]
    assert causes.idxmin() == "price"
    assert causes.sum() == pytest.approx(incident["restock"].mean() - shop["restock"].mean())


@pytest.mark.parametrize("size", [54, 2000])
def test_shifts_blame_a_short_incident_and_not_the_normal_period(size, diamond):
    incident = broken(diamond, 5, size * np.array([0, 0.2, 1, 1, 0.7] + [0] * 795))
    data = pd.concat([diamond.assign(period="normal"), incident.assign(period="incident")])
    shifts = learnt(data.reset_index(drop=True), environment="period").result.shifts
    assert shifts.iloc[0, :2].tolist() == ["incident", "b"]
    assert (shifts["environment"] == "incident").all() and shifts["evidence"].max() < 1e5


def test_true_graphs_are_rejected_at_about_the_level():
    p_values = []
    for seed in range(40):
        data, truth = datasets.simulate_nonlinear(datasets.random_dag(5, 5, seed=seed), 300, seed)
        true = nx.from_pandas_adjacency(pd.DataFrame(truth, truth.index, truth.columns), nx.DiGraph)
        p_values.append(check_graph(true, data).p_value)
    assert np.less(p_values, 0.05).sum() <= 4 and 6 <= np.less(p_values, 0.5).sum() <= 24


def test_a_missing_edge_is_named_alone(diamond):
    check = check_graph(graph(*DIAMOND - {("c", "d")}, "b>c"), diamond)
    assert check.rejected and "rejects" in repr(check)
    assert [{*pair} for pair in check.missing.iloc[:, :2].to_numpy()] == [{"c", "d"}]
    true = pickle.loads(pickle.dumps(check_graph(graph(*DIAMOND), diamond)))
    assert not true.rejected and true.missing.empty and true.tests == 2 and true.shuffled < 0.4


def test_a_count_stays_at_zero_or_more_whatever_its_cause(rng):
    x = rng.uniform(0, 10, 600)
    data = pd.DataFrame({"x": x, "y": rng.poisson(2 * x), "z": 5 + x + rng.normal(0, 0.3, 600)})
    drawn = fit_model(graph("x>y", "x>z"), data).sample(500, {"x": -10})
    assert drawn["y"].min() == 0 and drawn["z"].mean() == pytest.approx(-5, abs=1)


def test_a_plain_sample_makes_nothing_negative_that_never_was(rng):
    a, b, noise = rng.normal(size=(3, 100))
    y = a + b + noise / 10
    data = pd.DataFrame({"a": a, "x": a + b, "y": y - y.min() + 0.01})
    assert fit_model(graph("a>x", "x>y"), data).sample(20_000)["y"].min() >= 0


def test_a_series_of_values_goes_to_the_rows_by_label(model, shop):
    rows, dearer = shop.iloc[[2, 0, 1]], shop["price"] + 0.1
    for values in dearer, dearer[:3], dearer.to_frame(), dearer.to_numpy()[[2, 0, 1]]:
        changed = model.counterfactual(rows, {"price": values})
        np.testing.assert_allclose(changed["price"], rows["price"] + 0.1)


def test_a_sample_past_the_last_time_names_the_trend(rng):
    x, noise = rng.normal(size=(2, 200))
    data = pd.DataFrame({"t": range(200), "x": x, "y": x + np.arange(200) / 20 + noise})
    fitted = fit_model(graph("x>y"), data, time="t", lags=0)
    assert fitted.sample(200).notes == ()
    with pytest.warns(DataWarning, match="extrapolates a trend in 'y'"):
        fitted.sample(201)


def test_a_counterfactual_names_a_level_that_it_takes_for_a_gap(model, shop):
    with pytest.warns(DataWarning, match="never had is taken for a gap, in 'city'"):
        changed = model.counterfactual(shop[:5].assign(city="Bern"), {"price": 3.0})
    unknown = model.counterfactual(shop[:5].assign(city=None), {"price": 3.0})
    assert changed["sold"].equals(unknown["sold"]) and unknown.notes == ()


def test_an_effect_passes_through_a_code_for_a_gap(rng):
    x = rng.uniform(-2, 2, 1500)
    m = 2 * x + rng.uniform(-1, 1, 1500)
    data = pd.DataFrame({"x": x, "m": m, "y": m + rng.uniform(-1, 1, 1500)})
    data.loc[rng.random(1500) < 0.2, "m"] = -999
    with pytest.warns(DataWarning, match="read as gaps"):
        model = fit_model(graph("x>m", "m>y"), data)
    raised = {"x": lambda x: x + 1}
    assert (model.sample(3000, do=raised) - model.sample(3000)).mean().tolist() == pytest.approx(
        [1, 2, 2], abs=0.1
    )
    row = data[data["m"] == -999][:1]
    assert (model.counterfactual(row, raised) - row).iloc[0].tolist() == pytest.approx(
        [1, 0, 2], abs=0.1
    )
