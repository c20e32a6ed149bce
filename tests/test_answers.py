"""Pairs, drivers, and what a result keeps."""

import pickle

import numpy as np
import pandas as pd
import pytest
from graphs import learnt
from scipy.stats import linregress

from castle_rit import datasets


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


def test_a_stored_result_and_its_page_hold_no_rows(rng, tmp_path):
    sizes = []
    for n in 300, 6000:
        result = learnt(datasets.simulate_lawn(n)[0]).result
        result.to_html(tmp_path / "page.html")
        sizes.append([len(pickle.dumps(result)), (tmp_path / "page.html").stat().st_size])
    np.testing.assert_allclose(*sizes, rtol=0.02)
    assert all(view.counts.dtype.kind == "u" for view in result.views.values())


def test_a_block_of_slopes_is_never_printed_as_one(survey):
    result = learnt(survey).result
    pair = result.pair("region", "income")
    assert np.isnan(pair.slope) and "no one slope" in str(pair) and "Direct slope" not in str(pair)
    (line,) = (line for line in str(result).splitlines() if "region" in line)
    assert "several slopes" in line


def test_pairs_and_drivers_say_what_they_are_and_what_to_quote(diamond):
    result = learnt(diamond).result
    for text in (
        str(result.pair("a", "b")),
        repr(result.drivers("d")),
        result.drivers("d")._repr_html_(),
    ):
        assert "to quote, use estimate_effect" in text
    assert "quote" not in repr(result.drivers("d")[["cause"]])


def test_a_faint_link_is_not_called_unrelated(rng):
    x, y = np.linalg.qr(rng.normal(size=(1000, 2)))[0].T
    faint, none = (
        learnt(pd.DataFrame({"x": x, "y": y + slope * x})).result.pair("x", "y")
        for slope in (0.08, 0)
    )
    assert faint.interval[0] > 0 and faint.separated_by == ()
    assert "Unrelated" not in str(faint) and "Unrelated" in str(none)
