"""The pieces of phase 2, each against a plain formula or another library."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from castle_rit import datasets
from castle_rit.evidence.hsic import bandwidth, hsic
from castle_rit.features.design import NO_ROWS, Design
from castle_rit.fitting.additive import Additive
from castle_rit.fitting.family import Family
from castle_rit.fitting.logit import Logit
from castle_rit.fitting.probit import Probit
from castle_rit.inputs.structure import RowOptions
from castle_rit.inputs.table import TableOptions, read_table
from castle_rit.kernels.arrays import GIVEN, RANKS
from castle_rit.kernels.charges import edge_charge
from castle_rit.kernels.descent import PRECISION
from castle_rit.kernels.entropy import entropy
from castle_rit.search.full import FullScore
from castle_rit.values.graphs import cpdag, reversible_edges
from castle_rit.values.series import autocorrelations, bartlett_excess, likeness


def design_of(data):
    table = read_table(data, options=TableOptions(rows=RowOptions(lags=1)))  # keeps their order
    return Design(table.blocks, 1.0), {block.name: j for j, block in enumerate(table.blocks)}


@pytest.mark.parametrize("width", [1, 3])
@pytest.mark.parametrize("link", [0, 0.5])
def test_hsic_at_the_products_rank_is_within_a_percent_of_the_dense_formula(width, link, rng):
    x = rng.normal(size=(400, width))
    y = link * x[:, :1] ** 2 + rng.standard_t(4, (400, 1))
    centring = np.eye(400) - 1 / 400
    one, other = (centring @ np.exp(-cdist(v, v, "sqeuclidean") / bandwidth(v)) for v in (x, y))
    assert hsic(x, y).hsic == pytest.approx(np.trace(one @ other) / 400**2, rel=0.01)


def test_hsic_keeps_its_level_and_sees_uncorrelated_dependence(rng):
    p_values = [hsic(rng.normal(size=200), rng.exponential(size=200)).p_value for _ in range(1000)]
    assert 0.03 <= np.mean(np.array(p_values) < 0.05) <= 0.07
    x = rng.normal(size=300)
    assert hsic(x, x * rng.normal(size=300)).p_value < 1e-4
    assert hsic(x, np.ones(300)).p_value == 1


@pytest.mark.parametrize("law", [stats.norm(), stats.uniform(), stats.laplace(), stats.expon()])
def test_the_entropy_is_the_laws(law, rng):
    found = entropy(law.rvs(50_000, rng), 0.0, 1.0, NO_ROWS, NO_ROWS) / 50_000
    assert found == pytest.approx(law.entropy(), abs=0.025)


@pytest.mark.parametrize("q", [2, 5, 20, 100])
def test_wide_false_edges_pass_no_more_often_than_single_ones(q):
    single, wide = stats.chi2.sf(2 * 7.0, 1), stats.chi2.sf(2 * edge_charge(7.0, q, 1.0), q)
    assert single / 1000 < wide < 1.2 * single


def test_a_regression_from_the_gram_matrix_is_least_squares(diamond):
    design, at = design_of(diamond.assign(d=diamond["d"] + 3 * diamond["b"] ** 2))
    family = Family(design, at["d"], (at["b"], at["c"]))
    fit = Additive.of(family, family.regression(GIVEN))
    inputs = np.column_stack([design.expand(fit.fitted.terms).T, np.ones(800)])
    residual = fit.own[0] - inputs @ np.linalg.lstsq(inputs, fit.own[0])[0]
    np.testing.assert_allclose(fit.errors[0], residual, atol=1e-6)
    assert fit.regression.gain == pytest.approx(-400 * np.log(residual.var()))
    assert fit.regression.sizes[0] > 1 == fit.regression.sizes[1]


def test_one_far_row_bends_no_line(rng):
    x, noise = rng.lognormal(size=(2, 600))
    noise[np.argsort(x)[-4]] += 25
    design, at = design_of(pd.DataFrame({"x": x, "y": x + noise}))
    assert Family(design, at["y"], (at["x"],)).regression(GIVEN).sizes[0] > 1
    assert FullScore(design).fit(at["y"], (at["x"],)).regression.sizes[0] == 1


def test_heavy_tailed_noise_is_recovered_better_than_by_least_squares(rng):
    errors = np.zeros(2)
    for x, noise in rng.lognormal(size=(10, 2, 1000)):
        design, at = design_of(pd.DataFrame({"x": np.log(x), "y": 3 * np.log(x) + noise}))
        family = Family(design, at["y"], (at["x"],))
        regression = family.regression(GIVEN)
        fit = Additive.of(family, family.straightened(regression) or regression)
        errors += [1 - np.corrcoef(left[0], noise)[0, 1] for left in (fit.noise(), fit.residual())]
    assert errors[0] < errors[1] / 2


def test_a_rare_ceiling_promises_no_more_than_its_entropy(rng):
    x = np.where(np.arange(1000) < 30, 9, rng.uniform(size=1000))
    design, at = design_of(pd.DataFrame({"x": x, "y": np.minimum(x + rng.uniform(size=1000), 3)}))
    family = Family(design, at["y"], (at["x"],))
    hurdle = Additive.of(family, family.regression(GIVEN)).hurdle
    assert -1000 * stats.entropy([30, 970]) < hurdle.lower_bound <= hurdle.cost < -100


def test_the_logit_reaches_scikit_learns_likelihood(survey):
    design, at = design_of(survey)
    family = Family(design, at["owner"], (at["income"],))
    regression = family.regression(GIVEN)
    *_, straight = family.term_sets(regression)
    fit = Logit(family, regression, design.codes(regression.target), *straight)
    model = LogisticRegression(alpha=0).fit(survey[["income"]], survey["owner"])
    expected = log_loss(survey["owner"], model.predict_proba(survey[["income"]]), normalize=False)
    root = 600 * stats.entropy(survey["owner"].value_counts())
    gain = family.straight_charge(1) - fit.cost
    assert root - gain == pytest.approx(expected, abs=0.1)
    # Newton's last step is taken on trust, so the rows' losses are those of the point before it.
    assert -fit.losses().sum() == pytest.approx(gain, abs=PRECISION)


def test_flags_gain_no_more_than_their_joint_entropy(rng):
    x = rng.normal(size=1000)
    first, second = x > 0, x + rng.normal(size=1000) > 0.5
    labels = [["a"] * int(a) + ["b"] * int(b) for a, b in zip(first, second)]
    design, at = design_of(pd.DataFrame({"x": x, "labels": labels}))
    gain = -FullScore(design).fit(at["labels"], (at["x"],)).losses().sum()
    assert 600 < gain < 1000 * stats.entropy(np.bincount(2 * first + second))


def test_the_ordered_probit_gains_what_a_general_optimiser_does(rng):
    x = rng.normal(size=800)
    steps = np.digitize(0.5 * x + rng.normal(size=800), [-0.5, 0.4, 1])

    def loss(parameters):
        cuts = np.array([-np.inf, *np.sort(parameters[1:]), np.inf])
        low, high = (stats.norm.cdf(cuts[steps + side] - parameters[0] * x) for side in (0, 1))
        return -np.log(high - low).sum()

    best = optimize.minimize(loss, [0, -1, 0, 1], method="Nelder-Mead").fun
    design, at = design_of(pd.DataFrame({"x": x, "y": steps}))
    family = Family(design, at["y"], (at["x"],))
    regression = family.regression(GIVEN, design.views[RANKS, at["y"]])
    terms, charge = next(family.term_sets(regression))
    fit, gain = (
        Probit(family, regression, terms, charge),
        800 * stats.entropy(np.bincount(steps)) - best,
    )
    # The floor under each step's chance adds a tenth of a nat, whatever the parents.
    assert charge - fit.cost == pytest.approx(gain + 0.1, abs=0.05)
    assert -fit.losses().sum() == pytest.approx(charge - fit.cost, abs=PRECISION)


def test_equivalent_categorical_graphs_tie():
    design, at = design_of(datasets.simulate_mixed(np.eye(3, k=1), 2000, categorical=1)[0])
    cost, (a, b, c) = FullScore(design).cost, (at[0], at[1], at[2])
    assert cost(b, (a,)) + cost(c, (b,)) == pytest.approx(cost(a, (b,)) + cost(c, (b,)))
    assert cost(b, (a,)) < 0


def test_dependent_rows_inflate_a_correlation_as_theory_says(rng):
    series = rng.normal(size=(20_000, 2))
    for t in range(1, len(series)):
        series[t] += 0.7 * series[t - 1]
    inflation = 1 + bartlett_excess(*[autocorrelations(series)] * 2)[0, 1]
    assert inflation == pytest.approx((1 + 0.49) / (1 - 0.49), rel=0.08)
    groups = np.arange(20_000) // 10
    grouped = rng.normal(size=(2000, 1))[groups] + 2 * rng.normal(size=(20_000, 1))
    assert likeness(grouped, groups) == pytest.approx(0.2, abs=0.02)


def colliders(dag):
    pairs = [(i, j) for i, j in permutations(range(len(dag)), 2) if not dag[i, j] | dag[j, i]]
    return {(i, j, k) for i, j in pairs for k in np.flatnonzero(dag[i] & dag[j])}


@given(st.integers(0, 10), st.integers(0, 1000))
def test_the_cpdag_is_the_union_of_the_equivalent_dags(edges, seed):
    dag = np.asarray(datasets.random_dag(5, edges, seed=seed)) != 0
    uncaused = np.arange(5) == np.argmin(dag.any(axis=0))
    union, informed = np.zeros((2, 5, 5), dtype=bool)
    for rank in map(np.array, permutations(range(5))):
        other = (dag | dag.T) & (rank[:, None] < rank)
        if colliders(other) == colliders(dag):
            union |= other
            informed |= other & ~other[:, uncaused].any()
    np.testing.assert_array_equal(cpdag(dag), union)
    np.testing.assert_array_equal(reversible_edges(dag, given=uncaused), informed & informed.T)
