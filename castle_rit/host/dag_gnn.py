"""`DAG_GNN_RIT`: the variational autoencoder."""

from dataclasses import dataclass, fields, replace
from math import inf
from typing import ClassVar

from castle.algorithms import DAG_GNN

from castle_rit._runtime.notices import warn
from castle_rit._runtime.progress import Tick
from castle_rit.gradient.dual_ascent import Schedule
from castle_rit.gradient.gnn import GNNSettings
from castle_rit.gradient.gnn_training import train
from castle_rit.gradient.problem import Problem, Solution
from castle_rit.host.devices import check_neural_size, device_for
from castle_rit.host.learner import ConceptLearner
from castle_rit.host.options import check_choice, check_count, check_number
from castle_rit.values.blocks import EncodedTable


@dataclass(kw_only=True, eq=False, repr=False)
class DAG_GNN_RIT(ConceptLearner, DAG_GNN):
    """DAG-GNN with acyclicity on concepts, followed by an orientation step.

    An (n, d, k) array is d concepts of k columns.

    Parameters
    ----------
    encoder_type, decoder_type, encoder_hidden, decoder_hidden, latent_dim
        The networks, as in gCastle's `DAG_GNN`; also `encoder_dropout` and `decoder_dropout`.
    epochs, batch_size, lr, lr_decay, gamma, optimizer, device_type, device_ids
        The training.
    k_max_iter, init_lambda_a, init_c_a, c_a_thresh, eta, multiply_h, h_tolerance
        The dual ascent.
    tau_a, use_a_connect_loss, use_a_positiver_loss, graph_threshold
        The penalties, and the least weight of an edge.
    **shared
        The keywords of `ConceptLearner`: `concepts`, `orientation`, `edge_penalty`, `alpha`,
        `regressor`, `aggregation`, `standardize`, `column_types`, `encoders`, `priori_knowledge`,
        `time`, `subject`, `lags`, `season`, `environment`, `interventions`, `seed`, `progress` and
        `n_jobs`.

    Examples
    --------
    >>> from castle.algorithms import DAG_GNN_RIT
    >>> from castle_rit.datasets import simulate_lawn
    >>> model = DAG_GNN_RIT(epochs=20)
    >>> model.learn(simulate_lawn()[0])
    >>> model.causal_matrix.shape
    (4, 4)
    """

    encoder_type: str = "mlp"
    decoder_type: str = "mlp"
    encoder_hidden: int = 64
    latent_dim: int | None = None
    decoder_hidden: int = 64
    encoder_dropout: float = 0.0
    decoder_dropout: float = 0.0
    epochs: int = 300
    k_max_iter: int = 100
    tau_a: float = 0.0
    batch_size: int = 100
    lr: float = 3e-3
    lr_decay: int = 200
    gamma: float = 1.0
    init_lambda_a: float = 0.0
    init_c_a: float = 1.0
    c_a_thresh: float = 1e20
    eta: float = 10
    multiply_h: float = 0.25
    h_tolerance: float = 1e-8
    use_a_connect_loss: bool = False
    use_a_positiver_loss: bool = False
    graph_threshold: float = 0.3
    optimizer: str = "adam"
    device_type: str = "cpu"
    device_ids: int | str | None = "0"

    _parent: ClassVar = DAG_GNN
    _start_only: ClassVar = "tau_a", "graph_threshold"

    def __post_init__(self) -> None:
        super().__post_init__()
        for part in ("encoder", "decoder"):
            if getattr(self, f"{part}_type") == "sem" and getattr(self, f"{part}_dropout"):
                warn(f"{part}_dropout has no effect with {part}_type='sem'.")

    @property
    def _threshold(self) -> float:
        return self.graph_threshold

    def _phase1(self, table: EncodedTable, problem: Problem, seed: int, tick: Tick) -> Solution:
        check_neural_size(problem)
        schedule = Schedule(
            self.k_max_iter,
            self.h_tolerance,
            self.c_a_thresh,
            rho=self.init_c_a,
            alpha=self.init_lambda_a,
            growth=self.eta,
            shrinkage=self.multiply_h,
        )
        solution = train(problem, self._settings(), schedule, seed, self.device, tick)
        return replace(solution, nonlinear=True)

    def _settings(self) -> GNNSettings:
        return GNNSettings(*(getattr(self, field.name) for field in fields(GNNSettings)))

    def _check(self) -> None:
        super()._check()
        check_number("graph_threshold", self.graph_threshold)
        for part in ("encoder", "decoder"):
            check_choice(f"{part}_type", getattr(self, f"{part}_type"), ["mlp", "sem"])
            check_count(f"{part}_hidden", getattr(self, f"{part}_hidden"))
            check_number(f"{part}_dropout", getattr(self, f"{part}_dropout"), below=1)
        check_choice("optimizer", self.optimizer, ["adam", "sgd"])
        check_count("latent_dim", 1 if self.latent_dim is None else self.latent_dim)
        for keyword in ("epochs", "k_max_iter", "batch_size", "lr_decay"):
            check_count(keyword, getattr(self, keyword))
        for keyword in ("tau_a", "init_lambda_a", "h_tolerance"):
            check_number(keyword, getattr(self, keyword))
        for keyword in ("lr", "gamma", "init_c_a", "multiply_h"):
            check_number(keyword, getattr(self, keyword), strict=True)
        if self.c_a_thresh != inf:
            check_number("c_a_thresh", self.c_a_thresh, strict=True)
        check_number("eta", self.eta, least=1)
        self.device = device_for(self.device_type, self.device_ids)
