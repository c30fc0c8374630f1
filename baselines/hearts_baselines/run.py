"""All that a trainer needs around its loss: budget, opponents, logs, evaluation and saving."""

import contextlib
import dataclasses
import json
import math
import os
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor

from hearts_baselines import files, state
from hearts_baselines.config import BUDGETS, LEAGUE, SELF, Config
from hearts_baselines.curves import draw_curves
from hearts_baselines.experience import Behaviour, Experience, Rollout
from hearts_baselines.folder import EXPERT_NAMES, Folder, load_start
from hearts_baselines.league import SNAPSHOTS, League
from hearts_baselines.levels import against_levels
from hearts_baselines.logbook import Logbook, Row
from hearts_baselines.maths import draw_by_size
from hearts_baselines.networks import ActorCritic
from hearts_baselines.policy import NetworkPolicy, shape_for
from hearts_baselines.process import deferring_interrupts, tuned_for_training
from hearts_baselines.soap import Soap
from hearts_baselines.stopwatch import Stopwatch
from hearts_baselines.workers import Workers, has_fast_bf16
from hearts_env import IllegalAction, Policy, make_encoder, make_policy
from hearts_env.cli.console import notice
from hearts_env.engine.chance import stream
from hearts_env.rules import make_rules

SAVE_SECONDS = 60
LARGEST_GRADIENT = 1.0
CRITIC_FIRST = 0.03  # the share of the budget for which a trained actor waits for its critic
CURVE_SEED = 1_000_000  # far from the seeds that people report results on


class Diverged(ValueError):
    """Training produced NaN or infinity."""


class Run:
    """Every random draw follows from the seed and the update's number, so none is saved."""

    def __init__(
        self, method: str, config: Config, out: Path, resume: bool, overwrite: bool
    ) -> None:
        self.config, self.folder = config, Folder(out)
        self._spent, self._watch = state.Spent(), Stopwatch()
        self._figures: dict[str, list[float]] = defaultdict(list)
        with contextlib.ExitStack() as stack:
            self._workers = stack.enter_context(contextlib.closing(Workers(config.device)))
            self._settings = {"method": method, "workers": self._workers.size, **config.as_json()}
            self.folder.check(self._settings, resume, overwrite)
            stack.enter_context(tuned_for_training(config.threads))
            self._build()
            self._compile()
            if resume:
                self._restore()
            else:
                self._copy_first_weights()
                self._start_round()
            self._workers.gather(None)  # no file changes until every worker has made its checks
            self._interrupted = stack.enter_context(deferring_interrupts())
            if self._workers.leads:
                stack.enter_context(self.folder.locked())
                self.folder.check(self._settings, resume, overwrite)  # compiling takes a while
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
        self._watch.charge("chores")
        self._watch.read()  # setting up is not counted
        saved_at, stop = self._spent.seconds, False
        while (progress := self._progress()) < 1 and not stop:
            self._learning_rate = self.config.learning_rate * (1 - progress)
            waits = self.config.start_from is not None and progress < CRITIC_FIRST
            self.model.actor.requires_grad_(not waits)
            self._rng = np.random.default_rng(self._seed(f"update {self._spent.updates}"))
            self._watch.charge("chores")
            yield progress
            stop = self._count_update()
            if self._spent.updates % self.config.round_length == 0:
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

    def thin(self, rollout: Rollout, sizes: Tensor, share: float) -> Rollout:
        """A share of the rows, drawn by `sizes` and weighted to stand for them all."""
        count = math.ceil(share * len(sizes))
        rows, weights = draw_by_size(sizes.cpu().numpy(), count, self._rng)
        return rollout.take(rows)._replace(weight=torch.from_numpy(weights).to(sizes))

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
        self._watch.charge("gradients")
        with self.model.autocast():
            self._optimizer.step(self._learning_rate)
        self._watch.charge("optimizer")
        for name, figure in figures.items():
            self._figures[name].append(figure.item())

    def _build(self) -> None:
        config, device = self.config, self._workers.device
        encoder = make_encoder(config.chosen_encoder)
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
        self._experience = Experience(config, self.model, encoder, opponents, self._watch)

    def _copy_first_weights(self) -> None:
        if (source := self.config.start_from) is None:
            return
        actor = load_start(source, self._policy.encoder).actor
        if (shape := actor.shape) != self.model.actor.shape:
            raise ValueError(
                f"To start from {source}, the run needs its network={shape.network}, "
                f"width={shape.width} and depth={shape.depth}."
            )
        self.model.actor.load_state_dict(actor.state_dict())
        if source not in EXPERT_NAMES and os.path.isdir(source):
            critic = self.model.critic.state_dict(prefix="model.critic.")
            state.copy_saved(Folder(Path(source)).state, critic)

    def _seed(self, purpose: str) -> int:
        return abs(stream(self.config.seed, f"worker {self._workers.rank} {purpose}"))

    def _round(self) -> int:
        return self._spent.updates // self.config.round_length

    def _start_round(self) -> None:
        """Fresh tables bound what a resumed run must replay, and let the league change."""
        self._workers.align(self.model.parameters())
        if self._league:
            self._league.add_snapshot()
        self._experience.deal(self._seed(f"round {self._round()}"))

    def _compile(self) -> None:
        """Call each kernel once, before the clock starts."""
        self._experience.warm_up()
        if self.config.evaluations and self._workers.leads:
            self._evaluate(deals=2)

    def _open_files(self, resume: bool) -> Logbook:
        text = json.dumps(self._settings, indent=2) + "\n"
        if not resume:
            self.folder.clear()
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
        row |= dataclasses.asdict(self._spent) | self._watch.read()
        row["learning_rate"] = self._learning_rate
        del row["updates"]
        points, progress = self.config.evaluations, self._progress()
        if points and (self._spent.updates == 1 or int(progress * points) > int(since * points)):
            row |= self._evaluate(self.config.curve_deals)
        self._logbook.record(row, progress)

    def _evaluate(self, deals: int) -> Row:
        row = {}
        for level, result in against_levels(self._policy, deals, CURVE_SEED).items():
            row[f"edge_{level}"], row[f"margin_{level}"] = result.edge, result.ci95[1] - result.edge
        return row

    def _tensors(self) -> dict[str, Tensor]:
        parts = {"model": self.model.state_dict(), "optimizer": self._optimizer.state}
        if self._league:
            parts["league"] = self._league.state
        return {f"{part}.{name}": t for part, named in parts.items() for name, t in named.items()}

    def _save(self) -> None:
        self._experience.look()  # raises if the last step broke the network
        played = np.stack(self._workers.gather(self._experience.played))
        if self._workers.leads:
            self._write_files(played)
        self._workers.gather(None)  # no worker may go on to read the files before they are written

    def _write_files(self, played: np.ndarray) -> None:
        state.write_state(self.folder.state, self._settings, self._spent, self._tensors(), played)
        # No timings here, so that equal runs give equal files.
        self._policy.save(self.folder.policy, self._settings | {"steps_taken": self._spent.steps})
        if self.config.evaluations and self._spent.updates:
            draw_curves(self.folder.curve, [self.folder.path])

    def _restore(self) -> None:
        path = self.folder.state
        self._spent, saved = state.read_spent(path), state.read_settings(path)
        if self._progress() == 1 and any(saved.get(b) != self._settings[b] for b in BUDGETS):
            raise ValueError(
                f"The budget is the run's total, and it has already taken {self._spent.steps:,} "
                f"steps in {self._spent.seconds / 60:.3g} minutes. Give a larger one."
            )
        if self._league:
            for _ in range(min(self._round() + 1, SNAPSHOTS)):
                self._league.add_snapshot()
        played = state.restore(path, self._tensors(), self._workers.size, self.config.tables)
        seed = self._seed(f"round {self._round()}")
        try:
            self._experience.deal(seed, played[self._workers.rank])
        except IllegalAction:
            notice("The opponents do not repeat their play, so the run resumes at fresh tables.")
            self._experience.deal(seed)
