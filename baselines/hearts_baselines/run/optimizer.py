"""One gradient step, the same on every worker."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from hearts_baselines.config import Config
from hearts_baselines.run.budget import Stopwatch
from hearts_baselines.run.compiling import Compiler
from hearts_baselines.run.descent import Descent
from hearts_baselines.run.model import ActorCritic
from hearts_baselines.run.workers import Workers

LARGEST_GRADIENT = 1.0
CRITIC_FIRST = 0.03  # the share of the budget for which a trained actor waits for its critic

Figures = dict[str, Tensor]  # scalars for the log


class Optimizer:
    def __init__(
        self,
        model: ActorCritic,
        config: Config,
        workers: Workers,
        watch: Stopwatch,
        compiler: Compiler,
    ) -> None:
        self._model, self._config, self._workers = model, config, workers
        self._watch, self._compiler = watch, compiler
        learning = {name: p for name, p in model.named_parameters() if p.requires_grad}
        self._parameters = list(learning.values())
        self._warmups = {name: config.warmup for name in learning if name.startswith("actor.")}
        self._checksum = torch.zeros((), device=model.device)  # of every loss and gradient
        self.descent = Descent(learning.items(), config.optimizer, config.weight_decay, compiler)

    def minimising(self, loss: Callable[..., tuple[Tensor, Figures]]) -> Callable[..., Figures]:
        """A function of `(progress, *arguments)` that takes one step down `loss(*arguments)`.

        On a GPU `loss` is compiled, so a number that changes must be given to it as a tensor.
        """
        find_gradients = self._compiler.compile(loss, then=self._backward)

        def descend(progress: float, *arguments: Any) -> Figures:
            self._compiler.begin_step()
            figures = find_gradients(*arguments)
            self._step(progress)
            return figures

        return descend

    def learning_rate(self, progress: float) -> float:
        return self._config.learning_rate * (1 - progress)

    def check(self) -> None:
        """Raise if any step so far has diverged. It waits for the device."""
        if not self._checksum.isfinite():
            raise FloatingPointError("the loss is no longer finite")

    def _backward(self, result: tuple[Tensor, Figures]) -> Figures:
        loss, figures = result
        for parameter in self._parameters:
            parameter.grad = None
        loss.backward()
        self._checksum += loss.detach().sum()
        # Copies, which outlive a CUDA graph's next replay.
        return {name: figure.detach().sum(dtype=torch.float32) for name, figure in figures.items()}

    def _step(self, progress: float) -> None:
        parameters = self._parameters
        if self._config.start_from is not None and progress < CRITIC_FIRST:
            self._model.actor.zero_grad()
            parameters = list(self._model.critic.parameters())
        for parameter in parameters:
            if parameter.grad is not None and parameter.grad.is_sparse:
                parameter.grad = parameter.grad.to_dense()
        used = self._workers.average_gradients(parameters)
        self._checksum += nn.utils.clip_grad_norm_(parameters, LARGEST_GRADIENT)
        self._watch.charge("gradients")
        with self._model.autocast():
            self.descent.step(self.learning_rate(progress), self._warmups, used)
        self._watch.charge("optimizer")
