"""SOAP: Adam, run in the eigenbasis of each weight matrix's gradient covariance.

The method is from Vyas et al., "SOAP: Improving and Stabilizing Shampoo using Adam" (2024).
"""

from collections.abc import Iterable, Mapping

import torch
from torch import Tensor, nn

MOMENTUM = 0.9
VARIANCE_DECAY = 0.99
EPSILON = 1e-8
REFRESH_STEPS = 64
LONGEST_ROTATED_SIDE = 1024


class Soap:
    """Vectors, very large matrices and, with `rotate=False`, all parameters get plain AdamW.

    `state` is a flat dict of tensors, so that it goes into a safetensors file as it is.
    """

    def __init__(
        self, parameters: Iterable[tuple[str, nn.Parameter]], weight_decay: float, rotate: bool
    ) -> None:
        self._weight_decay = weight_decay
        self._parameters = dict(parameters)
        self._slots = {name: _new_slots(p, rotate) for name, p in self._parameters.items()}

    @property
    def state(self) -> dict[str, Tensor]:
        """The live tensors: copy into them to restore a run."""
        return {
            f"{name}.{slot}": tensor
            for name, slots in self._slots.items()
            for slot, tensor in slots.items()
        }

    @torch.no_grad()
    def step(self, learning_rate: float, warmups: Mapping[str, int]) -> None:
        """Apply the parameters' gradients, and clear them.

        The rate of a parameter in `warmups` rises from 0 over that many of its own steps.
        """
        for name, parameter in self._parameters.items():
            if parameter.grad is None:
                continue
            slots, gradient = self._slots[name], parameter.grad
            # Each has its own count, since one that sat out some steps has seen fewer gradients.
            count = int(slots["count"].add_(1))
            unbias = (1 - VARIANCE_DECAY**count) ** 0.5 / (1 - MOMENTUM**count)
            if "rows" in slots:
                # The covariances move fast at first, so refresh at powers of two as well.
                refresh = count % REFRESH_STEPS == 0 or count.bit_count() == 1
                direction = _rotated_adam(slots, gradient, refresh)
            else:
                direction = _adam(slots, gradient)
            rate = learning_rate * min(count / (warmups.get(name) or 1), 1)
            if parameter.ndim > 1:
                parameter.mul_(1 - rate * self._weight_decay)
            parameter.sub_(direction, alpha=rate * unbias)
            parameter.grad = None


def _new_slots(parameter: Tensor, rotate: bool) -> dict[str, Tensor]:
    slots = {"mean": torch.zeros_like(parameter), "variance": torch.zeros_like(parameter)}
    slots["count"] = torch.zeros((), dtype=torch.int64)
    if rotate and parameter.ndim == 2 and max(parameter.shape) <= LONGEST_ROTATED_SIDE:
        for side, size in zip(("rows", "columns"), parameter.shape, strict=True):
            slots[side] = torch.eye(size, device=parameter.device)
            slots[f"{side}_covariance"] = parameter.new_zeros(size, size)
    return slots


def _adam(slots: dict[str, Tensor], gradient: Tensor) -> Tensor:
    slots["mean"].lerp_(gradient, 1 - MOMENTUM)
    slots["variance"].lerp_(gradient * gradient, 1 - VARIANCE_DECAY)
    spread = slots["variance"].sqrt().add_(EPSILON)
    return torch.div(slots["mean"], spread, out=spread)


def _rotated_adam(slots: dict[str, Tensor], gradient: Tensor, refresh: bool) -> Tensor:
    """Under autocast the rotations are in bf16. What accumulates is always in fp32."""
    slots["rows_covariance"].addmm_(gradient, gradient.T, beta=VARIANCE_DECAY)
    slots["columns_covariance"].addmm_(gradient.T, gradient, beta=VARIANCE_DECAY)
    if refresh:
        with torch.autocast(gradient.device.type, enabled=False):
            _refresh_bases(slots)
    rows, columns = slots["rows"], slots["columns"]
    return rows @ _adam(slots, (rows.T @ gradient @ columns).float()) @ columns.T


def _refresh_bases(slots: dict[str, Tensor]) -> None:
    """Recompute both eigenbases, and carry Adam's moments over to them."""
    turns = []
    for side in ("rows", "columns"):
        # Single precision fails to converge on the many repeated zero eigenvalues.
        basis = torch.linalg.eigh(slots[f"{side}_covariance"].double()).eigenvectors.float()
        turns.append(slots[side].T @ basis)
        slots[side].copy_(basis)
    rows, columns = turns
    slots["mean"].copy_(rows.T @ slots["mean"] @ columns)
    slots["variance"].copy_(rows.T.square() @ slots["variance"] @ columns.square())
