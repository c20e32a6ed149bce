"""`DAG_GNN_RIT`: the variational autoencoder."""

from dataclasses import fields
from inspect import signature
from typing import Any, ClassVar

from castle.algorithms import DAG_GNN

from castle_rit._runtime.notices import warn
from castle_rit._runtime.progress import Tick
from castle_rit.gradient.dual_ascent import Schedule
from castle_rit.gradient.gnn import GNNSettings
from castle_rit.gradient.gnn_training import train
from castle_rit.gradient.problem import Problem, Solution
from castle_rit.host.devices import check_neural_size, device_for
from castle_rit.host.learner import ConceptLearner
from castle_rit.host.options import DEFAULTS, Options, check_choice, check_count, check_number
from castle_rit.values.blocks import EncodedTable

PARENT_KEYWORDS = signature(DAG_GNN).parameters.keys() - DEFAULTS.keys()


class DAG_GNN_RIT(ConceptLearner, DAG_GNN):
    """DAG-GNN with acyclicity on concepts, followed by an orientation step.

    Takes every keyword of gCastle's `DAG_GNN`, and the shared ones in `Options`. An (n, d, k)
    array is d concepts of k columns.
    """

    _start_only: ClassVar = {"tau_a": 0.0, "graph_threshold": 0.3}

    def __init__(self, *, device_type: str = "cpu", **keywords: Any) -> None:
        # The parent is not told of the device, since it would set CUDA_VISIBLE_DEVICES.
        super().__init__(**{name: keywords.pop(name) for name in PARENT_KEYWORDS & keywords.keys()})
        self.device_type = device_type
        self._configure(Options(**keywords))  # type: ignore[typeddict-item]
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
        return train(problem, self._settings(), schedule, seed, self.device, tick)

    def _settings(self) -> GNNSettings:
        return GNNSettings(*(getattr(self, field.name) for field in fields(GNNSettings)))

    def _check(self) -> None:
        super()._check()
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
        for keyword in ("lr", "gamma", "init_c_a", "c_a_thresh", "multiply_h"):
            check_number(keyword, getattr(self, keyword), strict=True)
        check_number("eta", self.eta, least=1, strict=True)
        self.device = device_for(self.device_type, self.device_ids)
