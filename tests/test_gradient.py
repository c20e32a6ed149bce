import numpy as np
import pytest
import torch
from castle.algorithms import Notears
from castle.algorithms.gradient.dag_gnn.torch.utils import functions
from castle.algorithms.gradient.notears.torch.models import MLPModel, SobolevModel, squared_loss
from graphs import arrows, learnt
from scipy.optimize import approx_fprime
from sklearn.linear_model import Lasso

from castle_rit import ConvergenceWarning, datasets
from castle_rit.gradient import acyclicity
from castle_rit.gradient.acyclicity import Acyclicity, trace_power
from castle_rit.gradient.glm import GeneralisedLinear
from castle_rit.gradient.lbfgs import minimise
from castle_rit.gradient.least_squares import LeastSquares, sobolev_basis
from castle_rit.gradient.mlp import MLP
from castle_rit.gradient.problem import Problem
from castle_rit.inputs.table import read_table
from castle_rit.values.graphs import is_dag
from castle_rit.values.knowledge import Constraints

CPU = torch.device("cpu")


@pytest.mark.parametrize("d", [2, 9, acyclicity.DENSE_SIZE + 30])
def test_h_equals_gcastles_with_its_gradient(d, rng):
    weights = torch.tensor(
        rng.normal(size=(d, d)) * (rng.random((d, d)) < 4 / d), requires_grad=True
    )
    expected = functions._h_A(weights, d)
    expected.backward()
    w = weights.detach().numpy()
    h, slope = trace_power(w**2)
    assert h == pytest.approx(expected.item(), rel=1e-9) and h > 0
    np.testing.assert_allclose(2 * slope * w, weights.grad, rtol=1e-7, atol=1e-10)


@pytest.mark.parametrize("aggregation", ["sum", "mean"])
def test_a_cycle_between_concepts_counts_though_the_columns_have_none(aggregation, rng):
    constraint = Acyclicity(np.array([0, 0, 1]), aggregation, np.zeros((2, 2), bool))
    squares = np.array([[0, 0, 1.0], [0, 0, 0], [0, 1, 0]])
    assert trace_power(squares)[0] == 0
    assert constraint(squares)[0] == pytest.approx(0.5 if aggregation == "sum" else 0.125)
    point = rng.random(9)
    numeric = approx_fprime(point, lambda x: constraint(x.reshape(3, 3))[0])
    np.testing.assert_allclose(constraint(point.reshape(3, 3))[1].ravel(), numeric, atol=1e-6)


def test_the_solver_finds_the_lasso_solution(rng):
    x = rng.normal(size=(200, 15)) * rng.uniform(0.2, 5, 15)
    y = x[:, :4].sum(axis=1) + rng.normal(size=200)

    def smooth(w):
        return 0.5 * np.mean((y - x @ w) ** 2), x.T @ (x @ w - y) / 200, np.mean(x**2, axis=0)

    expected = Lasso(0.2, fit_intercept=False, tol=1e-12).fit(x, y).coef_
    result = minimise(smooth, np.zeros(15), np.full(15, 0.2), 1e-13)
    np.testing.assert_allclose(result, expected, atol=1e-5)
    assert ((result == 0) == (expected == 0)).all()


@pytest.mark.parametrize("seed", range(2))
def test_unscaled_phase_1_is_gcastles_notears(seed):
    data, _ = datasets.simulate_linear(datasets.random_dag(6, 8, seed=seed), 500, seed)
    theirs, ours = learnt(data, Notears), learnt(data, orientation=None, standardize=False)
    x = (data - data.mean()).to_numpy()
    weights = [np.asarray(model.weight_causal_matrix) for model in (ours, theirs)]
    objectives = [np.sum((x - x @ w) ** 2) / 1000 + 0.1 * np.abs(w).sum() for w in weights]
    assert objectives[0] == pytest.approx(objectives[1], rel=0.01)
    assert arrows(ours.causal_matrix) == arrows(theirs.causal_matrix)


def test_a_standardised_pair_does_not_stall_at_the_saddle(rng):
    pair = rng.multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 1000)
    assert learnt(pair, orientation=None).causal_matrix.sum() == 1


def test_an_unfinished_run_warns_and_still_gives_a_dag(diamond):
    with pytest.warns(ConvergenceWarning, match="did not converge"):
        model = learnt(diamond, orientation=None, max_iter=1, w_threshold=0.01)
    assert is_dag(model.causal_matrix) and model.causal_matrix.sum() >= 3


@pytest.mark.parametrize("family", ["logistic", "poisson"])
def test_glm_gradients_match_finite_differences(family, rng):
    table = read_table(rng.integers(0, 2, (60, 3)))
    model = GeneralisedLinear(
        Problem.of(table.blocks, Constraints.none(3), "sum", True), family, True
    )
    point = rng.normal(size=12) / 3
    numeric = approx_fprime(point, lambda x: model.loss(x)[0])
    np.testing.assert_allclose(model.loss(point)[1], numeric, atol=1e-6)


def test_the_logistic_loss_has_an_intercept(rng):
    data = rng.random((1000, 4)) < 0.9
    assert not learnt(data, loss_type="logistic", orientation=None).causal_matrix.any()


def test_the_poisson_loss_finds_a_dependence_between_counts(rng):
    cause, other = rng.poisson(2, (2, 1000))
    data = np.column_stack([cause, rng.poisson(np.exp(0.5 * cause)), other])
    graph = learnt(data, loss_type="poisson", orientation=None).causal_matrix
    assert graph[0, 1] + graph[1, 0] == graph.sum() == 1


def test_a_loss_refuses_values_outside_its_range(diamond):
    with pytest.raises(ValueError, match="from 0 to 1"):
        learnt(diamond, loss_type="logistic")


@pytest.mark.parametrize("widths", [(4, 1), (4, 3, 1), (1,)])
@pytest.mark.parametrize("bias", [True, False])
def test_the_mlp_has_gcastles_loss_h_and_gradient(widths, bias, rng):
    data = rng.normal(size=(50, 3))
    data -= data.mean(axis=0)
    ours = MLP(data, widths, bias, 0.03, 0, CPU, torch.float64)
    point = torch.tensor(rng.normal(size=len(ours.start)) * (ours.start != 0), requires_grad=True)
    shapes = [part.shape for part in ours.split(ours.start)]
    parts = [p.view(s) for p, s in zip(point.split([int(np.prod(s)) for s in shapes]), shapes)]
    weights, biases = parts[: len(widths)], parts[len(widths) :]

    theirs = MLPModel([3, *widths], bias)

    def assign(module, name, value):
        delattr(module, name)
        setattr(module, name, value)

    for module, share in (theirs.fc1_pos, 1), (theirs.fc1_neg, 0):
        assign(module, "weight", share * weights[0].reshape(-1, 3))
        assign(module, "bias", share * biases[0].reshape(-1) if bias else None)
    for module, weight, offset in zip(theirs.fc2, weights[1:], biases[1:]):
        assign(module, "weight", weight.transpose(1, 2))
        assign(module, "bias", offset[:, :, 0] - weight.sum(dim=2) / 2 if bias else None)
    x = torch.tensor(data)
    expected = squared_loss(theirs(x), x) + 0.015 * theirs.l2_reg()
    expected.backward()

    value, gradient, curvature = ours.loss(point.detach().numpy())
    assert value == pytest.approx(expected.item())
    np.testing.assert_allclose(gradient, point.grad, atol=1e-10)
    assert (curvature > 0).all()
    h, _ = trace_power((weights[0].detach().numpy() ** 2).sum(axis=1))
    assert h == pytest.approx(theirs.h_func().item())


@pytest.mark.parametrize("bias", [True, False])
def test_the_sobolev_model_has_gcastles_loss_and_gradient(bias, rng):
    data, weights = rng.normal(1, 1, (60, 3)), rng.normal(size=(3, 4, 3))
    theirs, x = SobolevModel(3, 4, bias=True), torch.tensor(data)
    theirs.fc1_pos.weight.data = torch.tensor(weights.transpose(0, 2, 1).reshape(3, 12))
    theirs.fc1_pos.bias.data *= 0
    theirs.fc1_neg.bias.data *= 0
    if bias:  # ours has the best intercept built in
        theirs.fc1_pos.bias.data = x.mean(dim=0) / 1.2 - theirs(x).mean(dim=0).detach()
    expected = squared_loss(theirs(x), x) + 0.1 * theirs.l2_reg()
    expected.backward()
    value, gradient, _ = LeastSquares(data, sobolev_basis(4), 0.2, bias).loss(weights.ravel())
    assert value == pytest.approx(expected.item())
    np.testing.assert_allclose(gradient, theirs.fc1_pos.weight.grad.view(3, 3, 4).mT.reshape(-1))
