"""DAG-GNN's objective against gCastle's, its optimiser against torch's, and its use of a device."""

import numpy as np
import pandas as pd
import pytest
import torch
from castle.algorithms.gradient.dag_gnn.torch.models.modules import Decoder, Encoder
from castle.algorithms.gradient.dag_gnn.torch.utils import functions
from graphs import arrows, learnt
from torch.overrides import TorchFunctionMode

from castle_rit import DAG_GNN_RIT, datasets
from castle_rit.gradient import gnn_training
from castle_rit.gradient.acyclicity import Acyclicity
from castle_rit.gradient.gnn import Autoencoder
from castle_rit.gradient.gnn_objective import DeviceAcyclicity, Lagrangian
from castle_rit.gradient.gnn_training import Optimiser
from castle_rit.gradient.problem import Problem

pytestmark = pytest.mark.filterwarnings("ignore::castle_rit.ConvergenceWarning")

CPU = torch.device("cpu")
PENALTIES = {"tau_a": 0.2, "use_a_connect_loss": True, "use_a_positiver_loss": True}
TYPES = [{"encoder_type": e, "decoder_type": d} for e in ("mlp", "sem") for d in ("mlp", "sem")]
RHO, ALPHA = 3.0, 0.7


def problem_of(groups, aggregation="sum", required=()):
    groups = np.array(groups)
    known = np.zeros((groups.max() + 1,) * 2, dtype=bool)
    for edge in required:
        known[edge] = True
    acyclicity = Acyclicity(groups, aggregation, known)
    columns, labels = np.zeros((0, len(groups))), tuple(range(len(groups)))
    return Problem(columns, labels, groups, groups[:, None] != groups, acyclicity)


def perturbed(rng, problem=None, device=CPU, **keywords):
    """A model away from its start, in float64, with its Lagrangian and its settings."""
    problem = problem or problem_of(range(4))
    settings = DAG_GNN_RIT(orientation=None, **keywords)._settings()
    model = Autoencoder(problem.free, settings, 0, device, torch.float64)
    model.vector += torch.tensor(rng.normal(size=len(model.vector)) / 10, device=device)
    return model, Lagrangian(model, problem, settings), settings


@pytest.mark.parametrize("types", TYPES, ids=str)
@pytest.mark.parametrize("latent", [1, 3])
@pytest.mark.parametrize("penalties", [False, True])
def test_the_lagrangian_and_its_gradient_are_gcastles(types, latent, penalties, rng):
    keywords = types | (PENALTIES if penalties else {})
    model, lagrangian, settings = perturbed(rng, latent_dim=latent, **keywords)
    leaves = {name: value.clone().requires_grad_() for name, value in model.values.items()}

    def assign(module, name, value):
        delattr(module, name)
        setattr(module, name, value)

    encoder = Encoder(1, 64, latent, torch.zeros(4, 4), CPU, settings.encoder_type)
    decoder = Decoder(latent, 64, 1, CPU, settings.decoder_type)
    assign(encoder, "adj_A", leaves["adjacency"].T * (1 - torch.eye(4)))
    assign(encoder, "wa", leaves["wa"].view(-1))
    for name, part in ("encoder", encoder), ("decoder", decoder):
        if hasattr(part, "mlp"):
            assign(part.mlp.w1, "weight", leaves[f"{name}.inner"][:-1].T)
            assign(part.mlp.w1, "bias", leaves[f"{name}.inner"][-1])
            assign(part.mlp.w2, "weight", leaves[f"{name}.outer"][:, 0])
            assign(part.mlp.w2, "bias", leaves[f"{name}.offset"][:, 0])
    x = torch.tensor(rng.normal(1, 1, size=(30, 4, 1)))
    code, graph = encoder(x)
    expected = functions.nll_gaussian(decoder(code, graph, encoder.wa), x)
    expected += functions.kl_gaussian_sem(code) + settings.tau_a * graph.abs().sum()
    gaps = [(1, functions._h_A(graph, 4))]
    if penalties:
        gaps.append((1, functions.a_connect_loss(graph, 0.3, leaves["gap"])))
        gaps.append((0.1, functions.a_positive_loss(graph, leaves["positive"])))
    expected += sum(share * (ALPHA * gap + RHO / 2 * gap**2) for share, gap in gaps)
    slopes = torch.autograd.grad(expected, list(leaves.values()), materialize_grads=True)

    for _ in range(2):  # nothing may carry over from one batch to the next
        value = lagrangian(x[:, :, 0].T.contiguous(), RHO, ALPHA)
        assert value.item() == pytest.approx(expected.item(), rel=1e-10)
        for name, slope in zip(leaves, slopes):
            np.testing.assert_allclose(model.slopes[name], slope, atol=1e-9, err_msg=name)


def test_the_gradient_follows_dropouts_mask(rng):
    def at(shift):
        keywords = {"encoder_dropout": 0.3, "decoder_dropout": 0.4, "latent_dim": 2}
        model, lagrangian, _ = perturbed(np.random.default_rng(1), **keywords)
        direction = torch.tensor(np.random.default_rng(2).normal(size=len(model.vector)))
        model.vector += shift * direction
        return lagrangian(batch, RHO, ALPHA).item(), (model.gradient @ direction).item()

    batch = torch.tensor(rng.normal(size=(4, 20)))
    assert at(0)[1] == pytest.approx((at(1e-8)[0] - at(-1e-8)[0]) / 2e-8, rel=1e-5)


def test_dropout_keeps_the_mean():
    def output(dropout):
        model = perturbed(np.random.default_rng(1), encoder_dropout=dropout)[0]
        model.values["encoder.outer"].abs_()
        return model._encoder.forward(torch.ones(1, 5000, dtype=torch.float64))

    plain, dropped = output(0.0), output(0.3)
    assert dropped.std() > 0.1
    assert dropped.mean().item() == pytest.approx(plain.mean().item(), rel=0.02)


@pytest.mark.parametrize("groups", [[0, 1], range(7), [0, 0, 1, 2, 2, 2]], ids=str)
@pytest.mark.parametrize("aggregation", ["sum", "mean"])
@pytest.mark.parametrize("required", [[], [(0, 1)]], ids=str)
def test_h_on_the_device_is_the_hosts(groups, aggregation, required, rng):
    problem = problem_of(groups, aggregation, required)
    weights = rng.normal(size=problem.free.shape) * problem.free
    h, slope = problem.acyclicity(weights**2)
    found, half_slope = DeviceAcyclicity(problem, CPU)(torch.tensor(weights))
    assert found.item() == pytest.approx(h)
    np.testing.assert_allclose(half_slope, slope * weights)


@pytest.mark.parametrize("name", ["adam", "sgd"])
def test_the_optimiser_is_torchs_and_only_the_graph_slows_down(name, rng):
    model, _, settings = perturbed(rng, optimizer=name, lr=0.002)
    sizes = [model.constrained, len(model.vector) - model.constrained]
    parts = [part.clone() for part in model.vector.split(sizes)]
    rates = 0.002 / 4, 0.002 / np.log10(gnn_training.NETWORK_RHO)
    groups = [{"params": [part], "lr": 0.5 * rate} for part, rate in zip(parts, rates)]
    betas = gnn_training.BETA1, gnn_training.BETA2
    theirs = torch.optim.Adam(groups, betas=betas) if name == "adam" else torch.optim.SGD(groups)
    ours = Optimiser(model, settings)
    ours.set_rates(1e4)
    for _ in range(5):
        model.gradient[:] = torch.tensor(rng.normal(size=sum(sizes)))
        for part, slope in zip(parts, model.gradient.split(sizes)):
            part.grad = slope.clone()
        theirs.step()
        ours.step(0.5)
    np.testing.assert_allclose(model.vector, torch.cat(parts), atol=1e-10)


@pytest.mark.parametrize("types", TYPES, ids=str)
def test_a_step_stays_on_its_device(types, rng):
    """A tensor on "meta" has no values to read, and does not mix with the host's."""
    meta, problem = torch.device("meta"), problem_of([0, 0, 1, 2], "mean", [(0, 1)])
    model, lagrangian, settings = perturbed(rng, problem, meta, **types, **PENALTIES)
    optimiser = Optimiser(model, settings)
    optimiser.set_rates(RHO)
    value = lagrangian(torch.empty(4, 10, dtype=torch.float64, device=meta), RHO, ALPHA)
    optimiser.step(1.0)
    assert value.device == meta


class Transfers(TorchFunctionMode):
    """Counts the calls that would move a value between the host and a device."""

    NAMES = ("item", "cpu", "tolist", "__bool__", "__float__", "__int__", "tensor", "new_tensor")
    count = 0

    def __torch_function__(self, function, types, args=(), kwargs=None):
        self.count += function.__name__ in self.NAMES
        return function(*args, **(kwargs or {}))


def test_more_minibatches_do_not_mean_more_waits(diamond):
    counts = []
    for epochs in 2, 20:
        with Transfers() as transfers:
            keywords = {"epochs": epochs, "k_max_iter": 1, "decoder_dropout": 0.1}
            learnt(diamond, DAG_GNN_RIT, orientation=None, **keywords)
        counts.append(transfers.count)
    assert counts[0] == counts[1] > 0


@pytest.mark.parametrize(
    "keywords",
    [
        {"encoder_type": "sem"},
        {"decoder_type": "sem"},
        {"encoder_hidden": 8},
        {"decoder_hidden": 8},
        {"epochs": 4},
        {"k_max_iter": 2},
        {"batch_size": 64},
        {"lr": 1e-3},
        {"lr_decay": 2},
        {"gamma": 0.8},
        {"init_lambda_a": 1.0},
        {"init_c_a": 5.0},
        {"encoder_dropout": 0.3},
        {"decoder_dropout": 0.3},
        {"gamma": 0.5, "lr_decay": 1},
        {"optimizer": "sgd"},
        {"tau_a": 0.1},
        {"use_a_connect_loss": True},
        {"use_a_positiver_loss": True},
        {"latent_dim": 2},
        {"encoder_type": "sem", "decoder_type": "sem"},
        {"c_a_thresh": 5.0},
        {"eta": 3},
        {"multiply_h": 0.9},
        {"h_tolerance": 10.0},
    ],
    ids=str,
)
def test_each_keyword_has_an_effect(keywords, diamond):
    short = {"epochs": 3, "k_max_iter": 3, "gamma": 0.99, "lr_decay": 1, "orientation": None}
    plain, changed = (learnt(diamond, DAG_GNN_RIT, **short | extra) for extra in ({}, keywords))
    assert not plain.result.column_weights.equals(changed.result.column_weights)


def test_a_diverging_run_says_so_even_in_a_short_round(diamond):
    keywords = {"optimizer": "sgd", "standardize": False, "epochs": 2, "orientation": None}
    with pytest.raises(ValueError, match="diverged"):
        learnt(diamond * 1e4, DAG_GNN_RIT, **keywords)


def test_phase_1_alone_finds_a_linear_graph_with_equal_noises(rng):
    truth = datasets.random_dag(6, 8, seed=3)
    weights = np.asarray(truth) * rng.uniform(0.8, 1.5, (6, 6)) * rng.choice([-1, 1], (6, 6))
    data = rng.normal(size=(1000, 6)) @ np.linalg.inv(np.eye(6) - weights)
    frame = pd.DataFrame(data, columns=truth.columns)
    model = learnt(frame, DAG_GNN_RIT, orientation=None, standardize=False)
    assert len(arrows(model.causal_matrix) ^ arrows(truth)) <= 2
