"""One contract for every kind of conditional."""

import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
from graphs import learnt
from scipy.special import expit

from castle_rit import Knowledge
from castle_rit.features.design import Design, Regimes
from castle_rit.fitting.family import Family, cheaper_fits
from castle_rit.fitting.joint import Joint
from castle_rit.inputs.table import read_table
from castle_rit.search.full import MECHANISMS, FullScore


def labels(values):
    return np.array(list("pqrstuvw"))[np.asarray(values, int)]


# By name: the fit that it must get, and its effect from numbers a and b, labels g and h, and noise.
KINDS = {
    "a line": ("Additive", "a", lambda a, e, **_: 2 * a + e),
    "a curve, with flat noise": ("Additive", "a b", lambda a, b, u, **_: np.sin(2 * a) + b + u),
    "logs": ("Additive", "a", lambda a, u, **_: np.exp(0.3 * a + u)),
    "a spread that grows": ("Products", "a", lambda a, e, **_: 3 * a + np.exp(0.6 * a) * e),
    "a ceiling": (
        "Additive",
        "a",
        lambda a, u, **_: np.where(u + a / 4 > 0.8, 9, a + np.sin(99 * u)),
    ),
    "a product": ("Products", "a b", lambda a, b, e, **_: a + a * b + 0.5 * e),
    "a surface": ("Joint", "a b", lambda a, b, e, **_: np.sin(2 * a * b) + np.cos(a + b) + 0.2 * e),
    "noise by group": (
        "Grouped",
        "a g",
        lambda a, g, e, u, **_: a + np.where(g == 1, 3 * e, 0.3 * u),
    ),
    "shifts": (
        "Shifted",
        "a site",
        lambda a, site, e, **_: a + (2 + e) * (site == 2) + e,
    ),
    "a product that shifts": (
        "ShiftedInteractions",
        "a b site",
        lambda a, b, site, e, **_: a + a * b + 2 * (site == 2) + 0.5 * e,
    ),
    "a vector": ("Additive", "a", lambda a, e, u, **_: list(np.column_stack([a + e, a - e + u]))),
    "ratings": ("Probit", "a", lambda a, e, **_: np.digitize(a + e, [-1.5, -0.5, 0.2, 1.5])),
    "a table": ("Table", "g h", lambda g, h, u, **_: labels((g + h + (u > 0.6)) % 3)),
    "factors": ("Table", "g h", lambda g, h, u, **_: labels((u + 1) / 2 < expit(g - 1.5 * h))),
    "a logit": ("Logit", "a b", lambda a, b, u, **_: labels((u + 1) / 2 < expit(a + 2 * a * b))),
    "flags": (
        "Flags",
        "a",
        lambda a, e, u, **_: list(np.column_stack([a + e > 0, u + e > 0, a + u])),
    ),
}
each_kind = pytest.mark.parametrize("kind", KINDS)


@cache
def fitted(kind, n=2000):
    """The fit, its inputs and its cells."""
    rng, (_, parents, effect) = np.random.default_rng(1), KINDS[kind]
    drawn = dict(zip("abu", rng.uniform(-1, 1, (3, n)) * [[2], [2], [1]]), e=rng.normal(size=n))
    drawn |= dict(zip("gh", rng.integers(3, size=(2, n))), site=rng.integers(8, size=n))
    columns = {
        name: drawn[name] if name in "ab" else labels(drawn[name]) for name in parents.split()
    }
    blocks = {b.name: b for b in read_table(pd.DataFrame(columns | {"y": effect(**drawn)})).blocks}
    regimes = (
        Regimes(len(columns), np.zeros((len(blocks), 8), np.int8)) if "site" in blocks else None
    )
    design = Design([blocks[name] for name in ("y", *columns)], 1.0, regimes=regimes)
    parents = tuple(range(1, len(blocks)))
    return (
        FullScore(design).fit(0, parents),
        {j: design.blocks[j].cells for j in parents},
        blocks["y"].cells,
    )


def test_the_kinds_cover_the_mechanisms():
    assert {kind: type(fitted(kind)[0]).__name__ for kind in KINDS} == {
        k: v[0] for k, v in KINDS.items()
    }
    assert {own.__name__ for own in MECHANISMS} == {v[0] for v in KINDS.values()}


@each_kind
def test_log_prob_is_the_likelihood_that_the_search_scored(kind):
    fit, inputs, cells = fitted(kind)
    losses = fit.margin().log_prob({}, cells) - fit.conditional().log_prob(inputs, cells)
    # The search leaves each row out of its own kernel density, and a conditional holds them all.
    assert losses.sum() == pytest.approx(fit.losses().sum(), rel=0.03) and losses.sum() < -100
    assert np.median(abs(losses - fit.losses())) < 0.03


@each_kind
@pytest.mark.parametrize("part", ["conditional", "margin"])
def test_noise_is_normal_and_makes_a_round_trip(part, kind, rng):
    fit, inputs, cells = fitted(kind)
    model = getattr(fit, part)()
    noise = model.to_noise(inputs, cells, rng)
    np.testing.assert_allclose(model.from_noise(inputs, noise), cells, atol=1e-6)
    np.testing.assert_allclose([noise.mean(axis=0), noise.std(axis=0) - 1], 0, atol=0.08)


@each_kind
def test_samples_have_the_mean_and_the_spread_of_the_data(kind, rng):
    fit, inputs, cells = fitted(kind)
    model, n = fit.conditional(), len(cells)
    samples, means = (
        np.array([model.sample(inputs, n, rng) for _ in range(20)]),
        model.mean(inputs, n),
    )
    if fit.family.block.kind == "categorical":
        samples, cells = (1.0 * (own == np.arange(means.shape[1])) for own in (samples, cells))
    np.testing.assert_allclose(
        (samples - means).std(axis=(0, 1)), (cells - means).std(axis=0), rtol=0.12
    )
    assert (abs((samples - means).mean(axis=(0, 1))) < 0.05 * cells.std(axis=0)).all()


@each_kind
def test_far_inputs_give_finite_answers_that_grow_no_faster_than_the_model(kind, rng):
    fit, inputs, cells = fitted(kind)
    far = {j: own * (3 if own.dtype.kind == "f" else 1) for j, own in inputs.items()}
    model = fit.conditional()
    assert np.isfinite(model.log_prob(far, cells)).all()
    assert (
        abs(model.sample(far, len(cells), rng)).max()
        < (200 if kind == "logs" else 10) * abs(cells).max()
    )


@each_kind
def test_a_pickle_holds_no_rows_and_gives_the_same_answers(kind):
    fit, inputs, cells = fitted(kind)
    short, long = (pickle.dumps(one.conditional()) for one in (fit, fitted(kind, 8000)[0]))
    assert len(long) < 2 * len(short) + 5000 and len(long) < 8000 * 8
    assert (
        pickle.loads(short).log_prob(inputs, cells) == fit.conditional().log_prob(inputs, cells)
    ).all()


def test_a_line_goes_on_past_a_causes_typos(rng):
    x = rng.uniform(-1, 1, 1000)
    data = pd.DataFrame(
        {"x": np.where(np.arange(1000) < 6, 100 * x, x), "y": 2 * x + rng.normal(0, 0.1, 1000)}
    )
    blocks = {block.name: block for block in read_table(data).blocks}
    model = FullScore(Design([blocks["x"], blocks["y"]], 1.0)).fit(1, (0,)).conditional()
    asked = np.array([[1.0], [4.4], [5.0]])
    np.testing.assert_allclose(
        model.mean({0: asked / blocks["x"].units}, 3) * blocks["y"].units, 2 * asked, rtol=0.03
    )


def test_gaps_are_filled_with_their_own_groups_spread(rng):
    wide, noise = rng.random(3000) < 0.5, rng.normal(size=3000)
    data = pd.DataFrame(
        {"wide": wide, "y": np.where(rng.random(3000) < 0.3, np.nan, noise * (1 + 2 * wide))}
    )
    model = learnt(data[:100], priori_knowledge=Knowledge([("wide", "y")]))
    blocks = {block.name: block for block in model.learn_encoded(model.read(data)).sample.blocks}
    filled = blocks["y"].gaps[:, 0] & (blocks["wide"].raw[:, 0] == 0)
    assert blocks["y"].raw[filled].std() == pytest.approx(1, abs=0.15)


def test_a_mechanism_that_fails_leaves_the_fit_to_the_others(monkeypatch):
    def fail(family, best):
        raise np.linalg.LinAlgError

    fit = fitted("a surface")[0]
    monkeypatch.setattr(Joint, "fits", fail)
    *_, best = cheaper_fits(Family(fit.family.design, 0, (1, 2)), MECHANISMS)
    assert fit.cost < best.cost < 0
