"""DAG-GNN's variational autoencoder over flattened columns."""

from dataclasses import dataclass

import numpy as np
import torch


@dataclass(frozen=True)
class GNNSettings:
    """`DAG_GNN`'s keywords of the same names."""

    encoder_type: str
    decoder_type: str
    encoder_hidden: int
    decoder_hidden: int
    latent_dim: int | None
    encoder_dropout: float
    decoder_dropout: float
    epochs: int
    batch_size: int
    lr: float
    lr_decay: int
    gamma: float
    tau_a: float
    use_a_connect_loss: bool
    use_a_positiver_loss: bool
    graph_threshold: float
    optimizer: str


class Autoencoder:
    """Z = (I - Aᵀ)·f(X) and X' = g((I - Aᵀ)⁻¹·Z), with A = sinh(3·adjacency) and f, g shared MLPs.

    All parameters are views of one vector, so that the optimiser takes a single step.
    """

    def __init__(
        self,
        free: np.ndarray,
        settings: GNNSettings,
        seed: int,
        device: torch.device,
        dtype: torch.dtype = torch.float32,
    ) -> None:
        p, latent = len(free), settings.latent_dim or 1
        rng = np.random.default_rng(seed)
        start = {"adjacency": np.zeros((p, p)), "wa": np.zeros(latent)}
        start |= {"gap": np.full(1, 0.1), "positive": np.ones((p, p))}
        for name, into, hidden, out in (
            ("encoder", 1, settings.encoder_hidden, latent),
            ("decoder", latent, settings.decoder_hidden, 1),
        ):
            for layer, (a, b) in enumerate([(into, hidden), (hidden, out)], 1):
                start[f"{name}.w{layer}"] = rng.normal(0, np.sqrt(2 / (a + b)), (b, a))
                start[f"{name}.b{layer}"] = rng.uniform(-1, 1, b) * (name == "encoder") / a**0.5
        self._shapes = {name: values.shape for name, values in start.items()}
        self._sizes = [values.size for values in start.values()]
        flat = np.concatenate([values.ravel() for values in start.values()])
        self.vector = torch.tensor(flat, dtype=dtype, device=device, requires_grad=True)
        self._free = torch.tensor(free, dtype=dtype, device=device)
        self._identity = torch.eye(p, dtype=dtype, device=device)
        self._settings = settings
        self._generator = torch.Generator(device).manual_seed(int(rng.integers(2**31)))

    def parameters(self) -> dict[str, torch.Tensor]:
        parts = self.vector.split(self._sizes)
        return {name: part.view(shape) for (name, shape), part in zip(self._shapes.items(), parts)}

    def weights(self, parameters: dict[str, torch.Tensor]) -> torch.Tensor:
        """Aᵀ: (effect, cause)."""
        return torch.sinh(3 * parameters["adjacency"]) * self._free

    def loss(
        self, parameters: dict[str, torch.Tensor], weights: torch.Tensor, batch: torch.Tensor
    ) -> torch.Tensor:
        """The negative evidence lower bound of a (p, rows) batch."""
        settings, (p, rows) = self._settings, batch.shape
        mixing, wa, x = self._identity - weights, parameters["wa"], batch[:, :, None]
        if settings.encoder_type == "mlp":
            signal = self._mlp(parameters, "encoder", x, settings.encoder_dropout) + wa
            latent = (mixing @ signal.reshape(p, -1)).view(signal.shape) - wa
        else:
            centred = batch - batch.mean(dim=1, keepdim=True)
            latent = (mixing @ centred)[:, :, None]
            shifted = (latent + wa).reshape(p, -1)
            signal = torch.linalg.solve(mixing, shifted).reshape(p, rows, -1)
        # The decoder's inverse undoes the MLP encoder's product exactly, so it is never formed.
        output = signal - wa
        if settings.decoder_type == "mlp":
            output = self._mlp(parameters, "decoder", output, settings.decoder_dropout)
        return ((output - x).square().sum() + latent.square().sum()) / (2 * rows)

    def _mlp(
        self, parameters: dict[str, torch.Tensor], name: str, x: torch.Tensor, dropout: float
    ) -> torch.Tensor:
        w1, b1, w2, b2 = (parameters[f"{name}.{part}"] for part in ("w1", "b1", "w2", "b2"))
        hidden = torch.addmm(b1[:, None], w1, x.reshape(-1, x.shape[2]).T).relu_()
        if dropout:
            kept = torch.empty_like(hidden).bernoulli_(1 - dropout, generator=self._generator)
            hidden = hidden * kept / (1 - dropout)
        return torch.addmm(b2[:, None], w2, hidden).T.reshape(*x.shape[:2], -1)
