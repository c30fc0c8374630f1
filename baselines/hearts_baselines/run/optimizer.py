"""One gradient step, the same on every worker."""

from torch import Tensor, nn

from hearts_baselines.config import Config
from hearts_baselines.run.budget import Stopwatch
from hearts_baselines.run.model import ActorCritic
from hearts_baselines.run.soap import Soap
from hearts_baselines.run.workers import Workers

LARGEST_GRADIENT = 1.0
CRITIC_FIRST = 0.03  # the share of the budget for which a trained actor waits for its critic


class Optimizer:
    def __init__(
        self, model: ActorCritic, config: Config, workers: Workers, watch: Stopwatch
    ) -> None:
        self._model, self._config, self._workers, self._watch = model, config, workers, watch
        learning = {name: p for name, p in model.named_parameters() if p.requires_grad}
        self._parameters = list(learning.values())
        self._warmups = {name: config.warmup for name in learning if name.startswith("actor.")}
        self.soap = Soap(learning.items(), config.weight_decay, config.optimizer == "soap")

    def descend(self, loss: Tensor, progress: float) -> None:
        loss.backward()
        if self._config.start_from is not None and progress < CRITIC_FIRST:
            self._model.actor.zero_grad()
        for parameter in self._parameters:
            if parameter.grad is not None and parameter.grad.is_sparse:
                parameter.grad = parameter.grad.to_dense()
        self._workers.average_gradients(self._parameters)
        norm = nn.utils.clip_grad_norm_(self._parameters, LARGEST_GRADIENT)
        if not (loss + norm).isfinite():
            raise FloatingPointError("the loss is no longer finite")
        self._watch.charge("gradients")
        with self._model.autocast():
            self.soap.step(self.learning_rate(progress), self._warmups)
        self._watch.charge("optimizer")

    def learning_rate(self, progress: float) -> float:
        return self._config.learning_rate * (1 - progress)
