"""DAG-GNN's variational autoencoder over flattened columns, with gradients derived by hand.

A step is too small for autograd to pay for its bookkeeping. Nothing here waits for the device.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

Parts = dict[str, Tensor]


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


class Network:
    """One hidden layer of ReLUs, applied to each of N cells.

    Given which units are active, it is linear in (x, 1). So the only (hidden, N) array is that
    mask, and each pass is one thin product with it.
    """

    def __init__(
        self, name: str, values: Parts, slopes: Parts, dropout: float, rng: np.random.Generator
    ) -> None:
        keys = [f"{name}.{part}" for part in ("inner", "outer", "offset")]
        self._inner, self._outer, self._offset = (values[key] for key in keys)
        self._slopes, self._dropout = [slopes[key] for key in keys], dropout
        if dropout:
            self._generator = torch.Generator(self._inner.device)
            self._generator.manual_seed(int(rng.integers(2**31)))

    @staticmethod
    def start(into: int, hidden: int, out: int, biased: bool, rng: np.random.Generator) -> dict:
        """gCastle's draws. The last row of "inner" is the hidden layer's bias."""
        inner = rng.normal(0, np.sqrt(2 / (into + hidden)), (into, hidden))
        return {
            "inner": np.vstack([inner, biased * rng.uniform(-1, 1, hidden) / into**0.5]),
            "outer": rng.normal(0, np.sqrt(2 / (hidden + out)), (out, 1, hidden)),
            "offset": biased * rng.uniform(-1, 1, (out, 1)) / hidden**0.5,
        }

    def forward(self, x: Tensor) -> Tensor:
        """From (inputs, N) to (outputs, N)."""
        self._x = x = torch.constant_pad_nd(x, (0, 0, 0, 1), 1.0)
        self._active = active = torch.mm(self._inner.T, x).gt_(0)
        if self._dropout:
            draws = torch.empty_like(active).uniform_(generator=self._generator)
            active.mul_(draws.gt_(self._dropout)).div_(1 - self._dropout)
        self._jacobian = (self._outer * self._inner) @ active
        return (self._jacobian * x).sum(dim=1).add_(self._offset)

    def backward(self, delta: Tensor) -> None:
        """Write the parameters' gradient, given that of the last output."""
        inner, outer, offset = self._slopes
        sums = (delta.unsqueeze(1) * self._x) @ self._active.T
        torch.sum(sums * self._outer, dim=0, out=inner)
        torch.sum(sums * self._inner, dim=1, keepdim=True, out=outer)
        torch.sum(delta, dim=1, keepdim=True, out=offset)

    def input_gradient(self, delta: Tensor) -> Tensor:
        return (self._jacobian[:, :-1] * delta.unsqueeze(1)).sum(dim=0)


class Autoencoder:
    """Z = (I - W)·f(X) and X' = g((I - W)⁻¹·Z), with W = sinh(3·adjacency) as (effect, cause).

    f and g are networks that all columns share. `values` are views of one `vector`, and `slopes`
    of its `gradient`, so that the optimiser takes a single step. The first `constrained` entries
    are those that the constraints act on.
    """

    def __init__(
        self,
        free: np.ndarray,
        settings: GNNSettings,
        seed: int,
        device: torch.device,
        dtype: torch.dtype = torch.float32,
    ) -> None:
        p, latent, rng = len(free), settings.latent_dim or 1, np.random.default_rng(seed)
        start = {"adjacency": np.zeros((p, p)), "gap": np.array(0.1)}
        if settings.use_a_positiver_loss:
            start["positive"] = np.ones((p, p))
        self.constrained = sum(values.size for values in start.values())
        start["wa"] = np.zeros((latent, 1, 1))
        for name, sizes in (
            ("encoder", (1, settings.encoder_hidden, latent)),
            ("decoder", (latent, settings.decoder_hidden, 1)),
        ):
            layers = Network.start(*sizes, name == "encoder", rng)
            start |= {f"{name}.{part}": values for part, values in layers.items()}
        flat = np.concatenate([values.ravel() for values in start.values()])
        self.vector = torch.tensor(flat, dtype=dtype, device=device)
        self.gradient = torch.zeros_like(self.vector)
        self.values, self.slopes = _views(self.vector, start), _views(self.gradient, start)
        self._encoder, self._decoder = (
            Network(name, self.values, self.slopes, dropout, rng) if kind == "mlp" else None
            for name, kind, dropout in (
                ("encoder", settings.encoder_type, settings.encoder_dropout),
                ("decoder", settings.decoder_type, settings.decoder_dropout),
            )
        )
        self._gain = torch.tensor(3 * free, dtype=dtype, device=device)
        self._identity = torch.eye(p, dtype=dtype, device=device)

    def weights(self) -> Tensor:
        return (self._gain * self.values["adjacency"]).sinh_()

    def set_weights_gradient(self, slope: Tensor) -> None:
        cosh = (self._gain * self.values["adjacency"]).cosh_()
        torch.mul(cosh.mul_(self._gain), slope, out=self.slopes["adjacency"])

    def loss(self, weights: Tensor, batch: Tensor) -> tuple[Tensor, Tensor]:
        """The negative evidence lower bound of a (p, rows) batch, and its gradient in `weights`.

        The gradients of the networks and of wa go to `slopes`.
        """
        encode = self._sem_loss if self._encoder is None else self._mlp_loss
        return encode(self._identity - weights, batch)

    def _mlp_loss(self, mixing: Tensor, batch: Tensor) -> tuple[Tensor, Tensor]:
        assert self._encoder is not None
        (p, rows), wa = batch.shape, self.values["wa"]
        cells = self._encoder.forward(batch.view(1, -1))
        # The decoder's inverse undoes the encoder's product exactly, so it is never formed.
        misfit, delta = self._decode(cells, batch)
        signal = cells.view(-1, p, rows) + wa
        code = (mixing @ signal).sub_(wa)
        pull = code / rows
        back = mixing.T @ pull
        self._encoder.backward(delta.add_(back.view_as(delta)))
        torch.sum(back.sub_(pull), dim=(1, 2), keepdim=True, out=self.slopes["wa"])
        slope = torch.bmm(pull, signal.mT).sum(dim=0).neg_()
        return misfit.add_(code.view(-1).dot(pull.view(-1)), alpha=0.5), slope

    def _sem_loss(self, mixing: Tensor, batch: Tensor) -> tuple[Tensor, Tensor]:
        (p, rows), wa = batch.shape, self.values["wa"]
        centred = batch - batch.mean(dim=1, keepdim=True)
        inverse = torch.linalg.inv_ex(mixing).inverse
        reach = inverse.sum(dim=1, keepdim=True)
        misfit, delta = self._decode((centred + (reach - 1) * wa).view(len(wa), -1), batch)
        totals = delta.view(-1, p, rows).sum(dim=2, keepdim=True)
        torch.sum(totals * (reach - 1), dim=1, keepdim=True, out=self.slopes["wa"])
        code = mixing @ centred
        slope = inverse.T @ (totals * wa).sum(dim=0) @ reach.T - code @ centred.T / rows
        return misfit + code.square().sum() / (2 * rows), slope

    def _decode(self, cells: Tensor, batch: Tensor) -> tuple[Tensor, Tensor]:
        """The reconstruction's loss, and its gradient in the (latent, p·rows) `cells`."""
        decoder = self._decoder
        error = (cells if decoder is None else decoder.forward(cells)) - batch.view(-1)
        delta = error / batch.shape[1]
        misfit = error.view(-1).dot(delta.view(-1)).mul_(0.5)
        if decoder is None:
            return misfit, delta
        decoder.backward(delta)
        return misfit, decoder.input_gradient(delta)


def _views(vector: Tensor, like: dict[str, np.ndarray]) -> Parts:
    parts = vector.split([values.size for values in like.values()])
    return {name: part.view(like[name].shape) for name, part in zip(like, parts)}
