"""From gradients to new weights, by AdamW, SOAP or Muon.

SOAP is Adam in the eigenbasis of each weight matrix's gradient covariance (Vyas et al., 2024).
Finding those bases stalls a GPU. Muon (Jordan et al., 2024) needs only matrix products: it steps
along the orthogonal matrix nearest to the momentum.
"""

import functools
from collections.abc import Iterable, Mapping

import torch
from torch import Tensor, nn

from hearts_baselines.run.compiling import Compiler

MOMENTUM = 0.9
VARIANCE_DECAY = 0.99
EPSILON = 1e-8
REFRESH_STEPS = 64
LONGEST_ROTATED_SIDE = 1024

MUON_MOMENTUM = 0.95
MUON_SHORTEST_SIDE = 17  # thinner matrices are output layers and embeddings, which Adam suits
NEWTON_SCHULZ_STEPS = 5
NEWTON_SCHULZ = 3.4445, -4.775, 2.0315  # a quintic that takes every singular value towards 1
ADAM_SIZE = 0.2  # the usual root mean square of Adam's direction, which Muon's is scaled to

Slots = dict[str, Tensor]


class Descent:
    """Vectors, and the matrices that the `optimizer` does not suit, get plain AdamW."""

    def __init__(
        self,
        parameters: Iterable[tuple[str, nn.Parameter]],
        optimizer: str,
        weight_decay: float,
        compiler: Compiler,
    ) -> None:
        self._weight_decay, self._compiler = weight_decay, compiler
        self._parameters = dict(parameters)
        self._slots = {name: _new_slots(p, optimizer) for name, p in self._parameters.items()}
        # On the host. Each has its own, since one that sat out some steps has seen fewer gradients.
        self._counts = {name: torch.zeros((), dtype=torch.int64) for name in self._parameters}
        compiler.keep_in_place(each for slots in self._slots.values() for each in slots.values())
        # Each set of parameters that learn together is compiled apart.
        self._apply = functools.cache(
            lambda _names: _apply if optimizer == "soap" else compiler.compile(_apply)
        )

    @property
    def state(self) -> dict[str, Tensor]:
        """The live tensors: copy into them to restore a run."""
        return {
            f"{name}.{slot}": tensor
            for name, slots in self._slots.items()
            for slot, tensor in (slots | {"count": self._counts[name]}).items()
        }

    @torch.no_grad()
    def step(
        self, learning_rate: float, warmups: Mapping[str, int], used: Tensor | None = None
    ) -> None:
        """Apply the parameters' gradients, and clear them.

        The rate of a parameter in `warmups` rises from 0 over that many of its own steps. `used`
        has a flag for each parameter with a gradient, and those without the flag do not move.
        """
        learning = {name: p for name, p in self._parameters.items() if p.grad is not None}
        rates, slots, refreshes = [], [], []
        for name in learning:
            count = int(self._counts[name].add_(1))
            rate = learning_rate * min(count / (warmups.get(name) or 1), 1)
            slots.append(self._slots[name])
            unbias = (1 - VARIANCE_DECAY**count) ** 0.5 / (1 - MOMENTUM**count)
            size = rate * unbias if "variance" in slots[-1] else rate
            rates.append((rate * self._weight_decay, size))
            # The covariances move fast at first, so refresh at powers of two as well.
            is_due = count % REFRESH_STEPS == 0 or count.bit_count() == 1
            refreshes.append(is_due and "rows" in slots[-1])
        on_device = self._compiler.upload(rates)
        if used is not None:
            on_device *= used[:, None]
        parameters = list(learning.values())
        gradients = [each.grad for each in parameters if each.grad is not None]
        self._apply(tuple(learning))(parameters, gradients, slots, on_device, refreshes)
        for parameter in parameters:
            parameter.grad = None


def _new_slots(parameter: Tensor, optimizer: str) -> Slots:
    slots = {"mean": torch.zeros_like(parameter)}
    is_matrix = parameter.ndim == 2
    if optimizer == "muon" and is_matrix and min(parameter.shape) >= MUON_SHORTEST_SIDE:
        return slots
    slots["variance"] = torch.zeros_like(parameter)
    if optimizer == "soap" and is_matrix and max(parameter.shape) <= LONGEST_ROTATED_SIDE:
        for side, size in zip(("rows", "columns"), parameter.shape, strict=True):
            slots[side] = torch.eye(size, device=parameter.device)
            slots[f"{side}_covariance"] = parameter.new_zeros(size, size)
    return slots


def _apply(
    parameters: list[nn.Parameter],
    gradients: list[Tensor],
    slots: list[Slots],
    rates: Tensor,
    refreshes: list[bool],
) -> None:
    """`rates` has each parameter's decay and step size, as a tensor so that they may change.

    Under autocast the matrix products are in bf16. What accumulates is always in fp32.
    """
    for index, parameter in enumerate(parameters):
        if "rows" in slots[index]:
            direction = _soap(slots[index], gradients[index], refreshes[index])
        elif "variance" in slots[index]:
            direction = _adam(slots[index], gradients[index])
        else:
            direction = _muon(slots[index], gradients[index])
        if parameter.ndim > 1:
            parameter.mul_(1 - rates[index, 0])
        parameter.sub_(direction.float() * rates[index, 1])


def _adam(slots: Slots, gradient: Tensor) -> Tensor:
    slots["mean"].lerp_(gradient, 1 - MOMENTUM)
    slots["variance"].lerp_(gradient * gradient, 1 - VARIANCE_DECAY)
    return slots["mean"] / slots["variance"].sqrt().add_(EPSILON)


def _muon(slots: Slots, gradient: Tensor) -> Tensor:
    slots["mean"].lerp_(gradient, 1 - MUON_MOMENTUM)
    ahead = gradient.lerp(slots["mean"], MUON_MOMENTUM)  # Nesterov's momentum
    is_tall = gradient.shape[0] > gradient.shape[1]
    wide = (ahead.T if is_tall else ahead) / (ahead.norm() + EPSILON)
    linear, cubic, quintic = NEWTON_SCHULZ
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = wide @ wide.T
        higher = torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic)
        wide = torch.addmm(wide, higher, wide, beta=linear)
    return (wide.T if is_tall else wide) * (ADAM_SIZE * max(gradient.shape) ** 0.5)


def _soap(slots: Slots, gradient: Tensor, refresh: bool) -> Tensor:
    slots["rows_covariance"].addmm_(gradient, gradient.T, beta=VARIANCE_DECAY)
    slots["columns_covariance"].addmm_(gradient.T, gradient, beta=VARIANCE_DECAY)
    if refresh:
        with torch.autocast(gradient.device.type, enabled=False):
            _refresh_bases(slots)
    rows, columns = slots["rows"], slots["columns"]
    return rows @ _adam(slots, (rows.T @ gradient @ columns).float()) @ columns.T


def _refresh_bases(slots: Slots) -> None:
    """Recompute both eigenbases, and carry Adam's moments over to them."""
    turns = []
    for side in ("rows", "columns"):
        # Single precision fails to converge on the many repeated zero eigenvalues. So does NaN,
        # which is reported when the update ends.
        covariance = slots[f"{side}_covariance"].nan_to_num().double()
        basis = torch.linalg.eigh(covariance).eigenvectors.float()
        turns.append(slots[side].T @ basis)
        slots[side].copy_(basis)
    rows, columns = turns
    slots["mean"].copy_(rows.T @ slots["mean"] @ columns)
    slots["variance"].copy_(rows.T.square() @ slots["variance"] @ columns.square())
