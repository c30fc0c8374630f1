"""All that a trainer needs around its loss: budget, opponents, logs, evaluation and saving."""

import contextlib
import dataclasses
import json
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from hearts_baselines import files
from hearts_baselines.config import LEAGUE, SELF, Config, number
from hearts_baselines.curves import draw_curves
from hearts_baselines.experience import Behaviour, Experience, Rollout
from hearts_baselines.folder import STATE_KIND, Folder
from hearts_baselines.league import SNAPSHOTS, League
from hearts_baselines.logbook import LEVELS, Logbook, Row
from hearts_baselines.networks import ActorCritic
from hearts_baselines.policy import NetworkPolicy, shape_for
from hearts_baselines.process import deferring_interrupts, tuned_for_training
from hearts_baselines.soap import Soap
from hearts_baselines.workers import Workers, has_fast_bf16
from hearts_env import IllegalAction, Policy, evaluate, make_encoder, make_policy
from hearts_env.cli.console import notice
from hearts_env.engine.chance import stream
from hearts_env.errors import whole_number
from hearts_env.rules import make_rules

SAVE_SECONDS = 60
LARGEST_GRADIENT = 1.0
CURVE_SEED = 1_000_000  # far from the seeds that people report results on


class Diverged(ValueError):
    """Training produced NaN or infinity."""


@dataclasses.dataclass
class Spent:
    updates: int = 0
    steps: int = 0
    seconds: float = 0
    cpu_seconds: float = 0


class Run:
    """Every random draw follows from the seed and the update's number, so none is saved."""

    def __init__(
        self, method: str, config: Config, out: Path, resume: bool, overwrite: bool
    ) -> None:
        if resume and overwrite:
            raise ValueError("Give --resume or --overwrite, not both.")
        self.config, self.folder = config, Folder(out)
        self._spent = Spent()
        self._figures: dict[str, list[float]] = defaultdict(list)
        with contextlib.ExitStack() as stack:
            self._workers = stack.enter_context(contextlib.closing(Workers(config.device)))
            self._settings = {"method": method, "workers": self._workers.size, **config.as_json()}
            if resume:
                self.folder.check_same_run(self._settings)
            elif not overwrite:
                self.folder.check_free()
            stack.enter_context(tuned_for_training(config.threads))
            self._build()
            if resume:
                self._restore()
            else:
                self._start_round()
            self._compile()
            self._workers.gather(None)  # no file changes until every worker has made its checks
            self._interrupted = stack.enter_context(deferring_interrupts())
            if self._workers.leads:
                self._logbook = stack.enter_context(contextlib.closing(self._open_files(resume)))
            self._stack = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        self._stack.close()
        if isinstance(error, FloatingPointError):
            raise Diverged(
                f"Training stopped after {self._spent.steps:,} steps: {error}. The last good "
                f"checkpoint is {self.folder.policy}. Try a lower learning_rate."
            ) from None

    def updates(self) -> Iterator[float]:
        """Yield the share of the budget spent before each update, and do the chores after it."""
        self._save()
        self._clock = time.monotonic(), time.process_time()
        saved_at, stop = self._spent.seconds, False
        while (progress := self._progress()) < 1 and not stop:
            self._learning_rate = self.config.learning_rate * (1 - progress)
            self._rng = np.random.default_rng(self._seed(f"update {self._spent.updates}"))
            yield progress
            stop = self._count_update()
            if self._spent.updates % self.config.round_updates == 0:
                self._start_round()
            self._log(since=progress)
            if stop or self._progress() == 1 or self._spent.seconds - saved_at > SAVE_SECONDS:
                self._save()
                saved_at = self._spent.seconds
        if stop:
            if self._workers.leads:
                notice(f"Saved {self.folder.policy}. Carry on with --resume.")
            raise KeyboardInterrupt

    def collect(self, behaviour: Behaviour) -> Rollout:
        return self._experience.collect(behaviour, self._rng)

    def minibatches(self, rollout: Rollout) -> Iterator[Rollout]:
        size = len(rollout.action)
        for _ in range(self.config.epochs):
            order = self._rng.permutation(size)
            yield from map(rollout.take, np.array_split(order, -(-size // self.config.minibatch)))

    def descend(self, loss: Tensor, **figures: Tensor) -> None:
        """Take one gradient step, and note `figures` for the log."""
        loss.backward()
        self._workers.average_gradients(self.model.parameters())
        norm = torch.nn.utils.clip_grad_norm_(self.model.parameters(), LARGEST_GRADIENT)
        if not (loss + norm).isfinite():
            raise FloatingPointError("the loss is no longer finite")
        with self.model.autocast():
            self._optimizer.step(self._learning_rate)
        for name, figure in figures.items():
            self._figures[name].append(figure.item())

    def _build(self) -> None:
        config, device = self.config, self._workers.device
        encoder = make_encoder(config.encoder)
        shape = shape_for(config.network, config.width, config.depth, encoder)
        bf16 = has_fast_bf16(device) if config.precision == "auto" else config.precision == "bf16"
        self.model = ActorCritic(shape, stream(config.seed, "weights"), bf16).to(device)
        parameters = self.model.named_parameters()
        self._optimizer = Soap(parameters, config.weight_decay, config.optimizer == "soap")
        rules = make_rules(config.rules)
        self._policy = NetworkPolicy(self.model.actor, encoder, rules, config.episode)
        self._league: League | None = None
        opponents: dict[int, Policy] = {}
        if config.against == LEAGUE:
            self._league = League(self._policy, config.seed)
            opponents = dict.fromkeys((1, 3), self._league)
        elif config.against != SELF:
            opponents = dict.fromkeys((1, 2, 3), make_policy(config.against, config.seed))
        self._experience = Experience(config, self.model, encoder, opponents)

    def _seed(self, purpose: str) -> int:
        return abs(stream(self.config.seed, f"worker {self._workers.rank} {purpose}"))

    def _round(self) -> int:
        return self._spent.updates // self.config.round_updates

    def _start_round(self) -> None:
        """Fresh tables bound what a resumed run must replay, and let the league change."""
        if self._league:
            self._league.add_snapshot()
        self._experience.deal(self._seed(f"round {self._round()}"))

    def _compile(self) -> None:
        """Call each kernel once, before the clock starts."""
        self._experience.look()
        if self.config.evaluations and self._workers.leads:
            self._evaluate(deals=2)

    def _open_files(self, resume: bool) -> Logbook:
        if not resume:
            self.folder.begin()
        text = json.dumps(self._settings, indent=2) + "\n"
        files.write_atomically(self.folder.config, text.encode())
        return Logbook(self.folder, self._spent.steps)

    def _progress(self) -> float:
        by_steps = self._spent.steps / (self.config.steps or np.inf)
        by_time = self._spent.seconds / 60 / (self.config.minutes or np.inf)
        return min(max(by_steps, by_time), 1)

    def _count_update(self) -> bool:
        """Charge an update to the budget, by the first worker's clock. True if asked to stop."""
        before, self._clock = self._clock, (time.monotonic(), time.process_time())
        reports = self._workers.gather(
            (self._clock[0] - before[0], self._clock[1] - before[1], self._interrupted.is_set())
        )
        seconds, cpu_seconds, interrupted = zip(*reports, strict=True)
        self._spent.updates += 1
        self._spent.steps += self.config.tables * self.config.horizon * self._workers.size
        self._spent.seconds += seconds[0]
        self._spent.cpu_seconds += sum(cpu_seconds)
        return any(interrupted)

    def _log(self, since: float) -> None:
        row = {name: float(np.mean(values)) for name, values in self._figures.items()}
        self._figures.clear()
        if not self._workers.leads:
            return
        row |= dataclasses.asdict(self._spent) | {"learning_rate": self._learning_rate}
        del row["updates"]
        points, progress = self.config.evaluations, self._progress()
        if points and (self._spent.updates == 1 or int(progress * points) > int(since * points)):
            row |= self._evaluate(self.config.curve_deals)
        self._logbook.record(row, progress)

    def _evaluate(self, deals: int) -> Row:
        row = {}
        for level in LEVELS:
            result = evaluate(self._policy, level, deals, 2, CURVE_SEED, rules=self.config.rules)
            row[f"edge_{level}"], row[f"margin_{level}"] = result.edge, result.ci95[1] - result.edge
        return row

    def _state(self) -> dict[str, Tensor]:
        parts = {"model": self.model.state_dict(), "optimizer": self._optimizer.state}
        if self._league:
            parts["league"] = self._league.state
        return {f"{part}.{name}": t for part, state in parts.items() for name, t in state.items()}

    def _save(self) -> None:
        self._experience.look()  # raises if the last step broke the network
        played = np.array(self._experience.actions, np.int8).reshape(-1, self.config.tables)
        actions = torch.from_numpy(np.stack(self._workers.gather(played)))
        if not self._workers.leads:
            return
        metadata = {"settings": self._settings, "spent": dataclasses.asdict(self._spent)}
        state = self._state() | {"actions": actions}
        files.write_tensors(self.folder.state, STATE_KIND, state, metadata)
        # No timings here, so that equal runs give equal files.
        self._policy.save(self.folder.policy, self._settings | {"steps_taken": self._spent.steps})
        if self.config.evaluations and self._spent.updates:
            draw_curves(self.folder.curve, [self.folder.path])

    def _restore(self) -> None:
        path = self.folder.state
        metadata, shapes = files.read_header(path, STATE_KIND)
        self._spent = _read_spent(path, metadata)
        if self._league:
            for _ in range(min(self._round() + 1, SNAPSHOTS)):
                self._league.add_snapshot()
        state = self._state()
        files.check_shapes(path, shapes, state)
        for name, tensor in files.read_tensors(path, list(state)).items():
            state[name].copy_(tensor)
        self._replay(shapes.get("actions", ()))

    def _replay(self, saved_shape: tuple[int, ...]) -> None:
        """Bring the tables back to where they stood, by playing the round's cards again."""
        path, seed = self.folder.state, self._seed(f"round {self._round()}")
        if len(saved_shape) != 3 or saved_shape[::2] != (self._workers.size, self.config.tables):
            raise files.CheckpointError(path, "its record of the cards played is damaged")
        actions = files.read_tensors(path, ["actions"])["actions"][self._workers.rank]
        try:
            self._experience.deal(seed, actions.numpy())
        except IllegalAction:
            notice("The opponents do not repeat their play, so the run resumes at fresh tables.")
            self._experience.deal(seed)


def _read_spent(path: Path, metadata: dict[str, Any]) -> Spent:
    try:
        spent = Spent(**metadata["spent"])
        whole_number("updates", spent.updates, 0)
        for name, value in dataclasses.asdict(spent).items():
            number(name, value)
    except (KeyError, TypeError, ValueError):
        raise files.CheckpointError(path, "its metadata is damaged") from None
    return spent
