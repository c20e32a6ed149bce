"""The pieces of phase 2, each against a plain formula."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from castle_rit.phase2.additive import Additive
from castle_rit.phase2.categorical import Logit
from castle_rit.phase2.charges import edge_charge
from castle_rit.phase2.entropy import shape_gains
from castle_rit.phase2.features import Features
from castle_rit.phase2.indicators import Indicators
from castle_rit.phase2.masks import mask_of, parent_masks
from castle_rit.phase2.ordinal import Ordinal
from castle_rit.phase2.score import LocalScore
from castle_rit.phase2.verdicts import break_ties
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from castle_rit import datasets
from castle_rit.evidence.hsic import bandwidth, hsic
from castle_rit.inputs.table import TableOptions, read_table
from castle_rit.values.graphs import cpdag, is_dag


def additive_on(data, **keywords):
    table = read_table(data, **keywords)
    at = {block.name: j for j, block in enumerate(table.blocks)}
    return Additive(Features(table.blocks), 1.0, 0), at


@pytest.mark.parametrize("width", [1, 3])
@pytest.mark.parametrize("link", [0, 0.5])
def test_low_rank_hsic_is_within_a_percent_of_the_dense_formula(width, link, rng):
    x = rng.normal(size=(400, width))
    y = link * x[:, :1] ** 2 + rng.standard_t(4, (400, 1))
    centring = np.eye(400) - 1 / 400
    k, l = (centring @ np.exp(-cdist(v, v, "sqeuclidean") / bandwidth(v)) for v in (x, y))  # noqa: E741
    assert hsic(x, y).hsic == pytest.approx(np.trace(k @ l) / 400**2, rel=0.01)


def test_hsic_keeps_its_level_and_sees_uncorrelated_dependence(rng):
    p_values = [hsic(rng.normal(size=200), rng.exponential(size=200)).p_value for _ in range(1000)]
    assert 0.03 <= np.mean(np.array(p_values) < 0.05) <= 0.07
    x = rng.normal(size=300)
    assert hsic(x, x * rng.normal(size=300)).p_value < 1e-4
    assert hsic(x, np.ones(300)).p_value == 1


@pytest.mark.parametrize("law", [stats.norm(), stats.uniform(), stats.laplace(), stats.expon()])
def test_the_shape_gain_is_the_negentropy(law, rng):
    expected = stats.norm(scale=law.std()).entropy() - law.entropy()
    assert shape_gains(law.rvs(50_000, rng)).mean() == pytest.approx(expected, abs=0.025)


@pytest.mark.parametrize("q", [2, 5, 20, 100])
def test_wide_false_edges_pass_no_more_often_than_single_ones(q):
    single, wide = stats.chi2.sf(2 * 7.0, 1), stats.chi2.sf(2 * edge_charge(7.0, q), q)
    assert single / 1000 < wide < 1.2 * single


def test_a_regression_from_the_gram_matrix_is_least_squares(diamond):
    additive, at = additive_on(diamond.assign(d=diamond["d"] + 3 * diamond["b"] ** 2))
    regression = additive.regression(at["d"], mask_of([at["b"], at["c"]]))
    design, target = additive.features.matrix[regression.terms].T, additive.features.own(at["d"])[0]
    residual = target - design @ np.linalg.lstsq(design, target)[0]
    np.testing.assert_allclose(additive.residual(regression)[0], residual, atol=1e-6)
    assert regression.gaussian_cost - regression.charge == pytest.approx(
        400 * np.log(residual.var())
    )
    assert len(regression.terms) > 2
    assert len(additive.regression(at["b"], 1 << at["a"]).terms) == 1


def test_the_logit_reaches_scikit_learns_likelihood(survey):
    additive, at = additive_on(survey)
    fit = Logit(additive).fit(additive.regression(at["owner"], 1 << at["income"]))
    model = LogisticRegression(C=1e6).fit(survey[["income"]], survey["owner"])
    expected = log_loss(survey["owner"], model.predict_proba(survey[["income"]]), normalize=False)
    assert fit.losses.sum() == pytest.approx(expected, abs=0.1)


def test_indicators_as_a_root_cost_their_joint_entropy_and_a_parent_no_more_than_that(rng):
    x = rng.normal(size=1000)
    first, second = x > 0, x + rng.normal(size=1000) > 0.5
    labels = [["a"] * int(a) + ["b"] * int(b) for a, b in zip(first, second)]
    additive, at = additive_on(pd.DataFrame({"x": x, "labels": labels}))
    root, child = (
        Indicators(additive).fit(additive.regression(at["labels"], parents)).losses.sum()
        for parents in (0, 1 << at["x"])
    )
    assert root == pytest.approx(1000 * stats.entropy(np.bincount(2 * first + second)), abs=0.5)
    assert 0 < child < root - 600


def test_the_ordered_probit_gains_what_a_general_optimiser_does(rng):
    x = rng.normal(size=800)
    steps = np.digitize(0.5 * x + rng.normal(size=800), [-0.5, 0.4, 1])

    def loss(parameters):
        cuts = np.array([-np.inf, *np.sort(parameters[1:]), np.inf])
        low, high = (stats.norm.cdf(cuts[steps + side] - parameters[0] * x) for side in (0, 1))
        return -np.log(high - low).sum()

    best = optimize.minimize(loss, [0, -1, 0, 1], method="Nelder-Mead").fun
    options = TableOptions(column_types={"y": "numeric"})
    additive, at = additive_on(pd.DataFrame({"x": x, "y": steps}), options=options)
    root = additive.fit(additive.regression(at["y"], 0))
    fit = Ordinal(additive).fit(additive.regression(at["y"], 1 << at["x"]))
    gain = 800 * stats.entropy(np.bincount(steps)) - best
    assert (root.losses - fit.losses).sum() == pytest.approx(gain, abs=0.05)


def test_equivalent_categorical_graphs_tie():
    data, _ = datasets.simulate_mixed(np.eye(3, k=1), 2000, categorical=1)
    additive, at = additive_on(data)
    score = LocalScore(additive, flexible=0b111)
    a, b, c = at[0], at[1], at[2]
    chain = score.cost(a, 0) + score.cost(b, 1 << a) + score.cost(c, 1 << b)
    assert chain == pytest.approx(score.cost(b, 0) + score.cost(a, 1 << b) + score.cost(c, 1 << b))


def colliders(dag):
    pairs = [(i, j) for i, j in permutations(range(len(dag)), 2) if not dag[i, j] | dag[j, i]]
    return {(i, j, k) for i, j in pairs for k in np.flatnonzero(dag[i] & dag[j])}


@given(st.integers(0, 10), st.integers(0, 1000))
def test_the_cpdag_is_the_union_of_the_equivalent_dags(edges, seed):
    dag = np.asarray(datasets.random_dag(5, edges, seed=seed)) != 0
    union = np.zeros_like(dag)
    for rank in map(np.array, permutations(range(5))):
        other = (dag | dag.T) & (rank[:, None] < rank)
        union |= other & (colliders(other) == colliders(dag))
    np.testing.assert_array_equal(cpdag(dag), union)


@given(st.integers(1, 15), st.integers(0, 1000))
def test_a_tie_break_adds_no_collider_and_keeps_every_decided_edge(edges, seed):
    rng = np.random.default_rng(seed)
    dag = np.asarray(datasets.random_dag(6, edges, seed=seed)) != 0
    doubtful = dag & (rng.random((6, 6)) < 0.8)
    result = break_ties(dag, doubtful, read_table(rng.normal(size=(50, 6))).blocks)
    assert is_dag(result) and colliders(result) <= colliders(dag)
    assert result[dag & ~doubtful].all()
    assert parent_masks(result | result.T) == parent_masks(dag | dag.T)
